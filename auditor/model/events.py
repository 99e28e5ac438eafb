"""What is told to receivers. The JSON form of each payload is public."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import ConfigDict, Field

from auditor.model.base import Data, Json
from auditor.model.report import Finding, Outcome, Severity

EventType = Literal["tools.changed", "finding.opened", "finding.resolved", "ratio.changed"]


class Impact(StrEnum):
    """The class of a change."""

    INFO = "info"
    REVIEW = "review"
    BREAKING = "breaking"

    @property
    def rank(self) -> int:
        return list(Impact).index(self)


class Graded(Data):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    impact: Impact = Field(validation_alias="class", serialization_alias="class")


class Difference(Graded):
    """One way in which two versions of a tool differ."""

    path: str = ""
    """The parameter, such as `filters.tags[]`. Empty for the tool as a whole."""
    keyword: str
    summary: str


class ToolChange(Graded):
    tool: str
    kind: Literal["added", "removed", "changed"]
    pages: list[str] = []
    summary: str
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
    browser_changed: BrowserChange | None = None


class FindingNews(Finding):
    site: str | None
    """None for a fault of the monitor itself."""
    pages: list[str] = []
    reminder_days: int | None = None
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
    page: str
    before: Ratio
    after: Ratio
    audits: list[AuditChange]


class RatioChanged(Data):
    site: str
    severity: Severity
    before: Ratio
    after: Ratio
    """Of the first page listed."""
    pages: list[PageRatio]
    browser_changed: BrowserChange | None = None


class Event(Data):
    id: str = Field(default_factory=lambda: f"evt_{uuid.uuid4().hex}")
    type: EventType
    timestamp: datetime
    data: Json

    @classmethod
    def of(cls, kind: EventType, at: datetime, payload: ToolsChanged | FindingNews | RatioChanged) -> "Event":
        return cls(type=kind, timestamp=at, data=payload.model_dump(mode="json"))

    @property
    def site(self) -> str | None:
        return self.data.get("site")

    @property
    def path(self) -> str:
        """Its page on the dashboard. A test event is not stored, so it has none of its own."""
        return "changes" if self.data.get("test") else f"changes/{self.id}"

    @property
    def level(self) -> Impact | Severity:
        if self.type == "tools.changed":
            return max((Impact(change["class"]) for change in self.data["changes"]), key=lambda impact: impact.rank)
        return Severity(self.data["severity"])
