"""Who got the openings that the first release sent."""

from sqlite_utils import Database

from auditor.alerts.routing import receivers_of
from auditor.config import Config
from auditor.store import openings

_FIRST_FORMATS = ("json", "slack", "discord", "teams")


def assign_old_openings(db: Database, config: Config) -> None:
    """That release deleted old deliveries, so we assume the receivers that match at the time of the upgrade."""
    for opening, event in openings.unassigned(db).items():
        hooks = receivers_of(event, config)
        openings.assign(db, opening, [hook.receiver for hook in hooks if hook.format in _FIRST_FORMATS])
