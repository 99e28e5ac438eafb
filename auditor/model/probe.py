"""What the probe asks of a collector, what it gets back, and what it remembers about a site."""

from datetime import datetime

from auditor.model.base import Data, digest

Fingerprint = dict[str, str]
"""A digest for each part of a response that can affect tools, by the name of the part. It holds no text of the site."""

STATUS_PART = "status"
SCRIPT_TAG_PREFIX = "script tag "
"""Starts the name of a part that counts only if that script registered a tool."""


def script_tag_part(url_without_query: str) -> str:
    return SCRIPT_TAG_PREFIX + digest(url_without_query, 12)


class Validators(Data):
    """What identifies one version of a response."""

    etag: str | None = None
    last_modified: str | None = None
    body_digest: str | None = None


class ProbeJob(Data):
    """One page, frame or script to fetch by plain HTTP."""

    site: str
    url: str
    known: Validators = Validators()


class Reading(Data):
    """The answer to a probe job."""

    parts: Fingerprint = {}
    whole: bool = False
    """Whether these are all the parts. If not, as after a 304 or an error, the others keep their last values."""
    validators: Validators | None = None
    is_document: bool = False
    problem: str | None = None
    """Why the content could not be read."""
    retry_after: float | None = None


class ProbeState(Data):
    """It is stored with each sweep, so that a deploy is also noticed across a restart."""

    swept_at: datetime | None = None
    """When the last sweep started."""
    baseline: dict[str, Fingerprint] = {}
    """By URL, as it was when that sweep started."""
    changes: dict[str, dict[str, list[datetime]]] = {}
    """By URL and part, when it recently changed without any alert."""
