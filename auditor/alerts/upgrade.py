"""Matching the end of a finding or a loss to an opening that the first release sent."""

from sqlite_utils import Database

from auditor.alerts.routing import receivers_of
from auditor.config import Config
from auditor.model.report import Finding
from auditor.parsing.urls import origin_of
from auditor.store import openings

_FIRST_FORMATS = ("json", "slack", "discord", "teams")


def assign_old_openings(db: Database, config: Config) -> None:
    """That release thinned its record of who got an opening. The best evidence left is the config at the upgrade."""
    for opening, event in openings.unassigned(db).items():
        hooks = receivers_of(event, config)
        openings.assign(db, opening, [hook.receiver for hook in hooks if hook.format in _FIRST_FORMATS])


def keys_of(finding: Finding) -> list[str]:
    """The finding's key, and the one that it had in that release, which named a frame by its origin."""
    if finding.rule != "frame-not-delegated":
        return [finding.key]
    frame, _, rest = finding.subject.partition(" ")
    blocked_by = rest.partition(" ")[0]
    return [finding.key, finding.model_copy(update={"subject": f"{origin_of(frame)} {blocked_by}"}).key]
