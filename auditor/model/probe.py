"""What the probe asks of a collector, what it gets back, and what it remembers about a site."""

from datetime import datetime
from typing import Literal, NamedTuple

from auditor.model.base import Data, digest
from auditor.model.tools import Screen

Digests = dict[str, str]
"""A digest for each part of a response that can affect tools, by the name of the part. It holds no text of the site."""

STATUS_PART = "status"
UNAVAILABLE = "unavailable"
"""The status part of a server that does not answer, or whose proxy says so."""
SCRIPT_TAG_PREFIX = "script tag "
"""Starts the name of a part that counts only if that script is on the way to a tool."""
OTHER_INLINE_PART = "other inline code"
"""It counts only if one of the page's inline scripts is on the way to a tool."""


def script_tag_part(url_without_query: str) -> str:
    return SCRIPT_TAG_PREFIX + digest(url_without_query, 12)


class Resource(NamedTuple):
    """A page, frame or script, as one screen gets it."""

    url: str
    kind: Literal["document", "script"]
    screen: Screen
    scenario: str | None = None
    """The scenario whose pins the request has."""


class Validators(Data):
    """What identifies one version of a response."""

    etag: str | None = None
    last_modified: str | None = None
    content_digest: str | None = None


class ProbeJob(Data):
    site: str
    resource: Resource
    known: Validators = Validators()


class Reading(Data):
    """The answer to a probe job."""

    parts: Digests = {}
    whole: bool = False
    """Whether these are all the parts. If not, as after a 304 or an error, the others keep their last values."""
    validators: Validators | None = None
    problem: str | None = None
    """Why the content could not be read."""
    answered: bool = True
    """Whether there was an HTTP answer, of any status."""
    retry_after: float | None = None


class PartHistory(Data):
    """The recent values of a part that has changed. None means that it was missing."""

    values: list[str | None]
    """One for each reading, the latest last."""
    unswept: int = 0
    """How many of them were read since the last sweep."""
    known: list[str | None]
    """The value at the start of the last sweep, or the versions that came in turn then."""
    new_at: list[datetime] = []
    """When it took a value that it had not had, and no alert followed."""
    changed_at: datetime
    read_at: datetime


class ResourceState(Data):
    resource: Resource
    digests: Digests
    histories: dict[str, PartHistory] = {}


class ProbeState(Data):
    """It is stored with each sweep, so that a deploy is also noticed across a restart."""

    swept_at: datetime | None = None
    """When the last sweep started."""
    resources: list[ResourceState] = []
