"""The events that receivers are sent. The JSON form of each payload is public."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from auditor.model.base import Data
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Outcome, Severity
from auditor.model.tools import Screen

EventType = Literal["tools.changed", "finding.opened", "finding.resolved", "ratio.changed"]
Resolution = Literal["fixed", "accepted", "ignored", "replaced", "page-left", "site-removed"]
"""How a finding ended."""
Suppression = Literal["noise", "flapping", "baseline", "unused"]
"""Why an event is kept as history and is not sent."""


class Impact(StrEnum):
    """The class of a change."""

    INFO = "info"
    REVIEW = "review"
    BREAKING = "breaking"

    @property
    def rank(self) -> int:
        return list(Impact).index(self)


class WithImpact(Data):
    """In JSON the field is named `class`, which Python reserves."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    impact: Impact = Field(validation_alias="class", serialization_alias="class")


class Difference(WithImpact):
    """One way in which two versions of a tool differ."""

    path: str = ""
    """The parameter, such as `filters.tags[]`. Empty for the tool as a whole."""
    keyword: str
    summary: str
    pages: list[PageKey] = []
    values: tuple[str, str] | None = Field(default=None, exclude=True, repr=False)
    """The whole old and new value as text, from which noise is learned. An enum has one value on each line."""
    screen: Screen | None = Field(default=None, exclude=True, repr=False)
    """The screen that has it, if the other has not."""


class ToolChange(WithImpact):
    tool: str
    kind: Literal["added", "removed", "changed"]
    pages: list[PageKey] = []
    summary: str
    cause: str | None = None
    """The ID of the rule that explains it."""
    source: str | None = None
    """The address, without its version, of the script or frame in which the cause lies."""
    differences: list[Difference] = []
    renamed_to: str | None = None
    renamed_from: str | None = None
    before: str | None = None
    after: str | None = None


class BrowserChange(Data):
    before: str
    after: str


class ToolsChanged(Data):
    site: str
    cause: str | None
    changes: list[ToolChange]
    group: str | None = None
    """A key that is equal for the events of several sites that have one cause."""
    browser_changed: BrowserChange | None = None


class FindingEvent(Finding):
    site: str | None
    """None for a fault of the monitor itself."""
    pages: list[PageKey] = []
    group: str | None = None
    """As in `ToolsChanged`. A finding's end has the key of its opening."""
    reminder_days: int | None = None
    resolution: Resolution | None = None
    """Only in `finding.resolved`."""
    browser_changed: BrowserChange | None = None


class Ratio(Data):
    passed: int
    total: int


class AuditChange(Data):
    audit: str
    before: Outcome
    after: Outcome
    details: list[str] = []


class PageRatio(Data):
    page: PageKey
    before: Ratio
    after: Ratio
    audits: list[AuditChange]


class RatioChanged(Data):
    site: str
    severity: Severity
    before: Ratio
    after: Ratio
    """`before` and `after` are those of the first page listed."""
    pages: list[PageRatio]
    group: None = None
    browser_changed: BrowserChange | None = None


Payload = ToolsChanged | FindingEvent | RatioChanged
_PAYLOAD_TYPES: dict[EventType, type[Payload]] = {
    "tools.changed": ToolsChanged,
    "finding.opened": FindingEvent,
    "finding.resolved": FindingEvent,
    "ratio.changed": RatioChanged,
}


class Event(Data):
    id: str = Field(default_factory=lambda: f"evt_{uuid.uuid4().hex}")
    type: EventType
    timestamp: datetime
    data: Payload
    test: bool = Field(default=False, exclude=True)
    """It was made by `auditor webhooks test`, and is not stored."""
    suppressed: Suppression | None = Field(default=None, exclude=True)

    @field_validator("data", mode="before")
    @classmethod
    def _payload_of_type(cls, data: object, info: ValidationInfo) -> Payload:
        return _PAYLOAD_TYPES[info.data["type"]].model_validate(data)

    @classmethod
    def of(cls, kind: EventType, at: datetime, payload: Payload, suppressed: Suppression | None = None) -> "Event":
        return cls(type=kind, timestamp=at, data=payload, suppressed=suppressed)

    @property
    def site(self) -> str | None:
        return self.data.site

    @property
    def group(self) -> str | None:
        return self.data.group

    @property
    def sources(self) -> list[str]:
        """The scripts, frames or third parties in which its causes lie. Empty if one of them is unknown."""
        found: set[str | None] = set()
        if isinstance(self.data, ToolsChanged):
            found = {change.source for change in self.data.changes}
        elif isinstance(self.data, FindingEvent):
            found = {self.data.source or self.data.party}
        return [] if None in found else sorted(filter(None, found))

    def with_data(self, **fields: object) -> "Event":
        return self.model_copy(update={"data": self.data.model_copy(update=fields)})

    @property
    def path(self) -> str:
        """Its page on the dashboard. A test event has none of its own."""
        return "changes" if self.test else f"changes/{self.id}"

    @property
    def level(self) -> Impact | Severity:
        if isinstance(self.data, ToolsChanged):
            return max((change.impact for change in self.data.changes), key=lambda impact: impact.rank)
        return self.data.severity
