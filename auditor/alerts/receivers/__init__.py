"""The formats in which alerts are sent. Each is one object, and no other code asks which format a receiver has."""

from auditor.alerts.receivers.apprise_services import AppriseServices
from auditor.alerts.receivers.base import Batch, Format
from auditor.alerts.receivers.discord import Discord
from auditor.alerts.receivers.pagerduty import PagerDuty
from auditor.alerts.receivers.slack import Slack
from auditor.alerts.receivers.standard import Standard
from auditor.alerts.receivers.teams import Teams

__all__ = ["FORMATS", "Batch", "Format"]

FORMATS: dict[str, Format] = {
    "json": Standard(),
    "slack": Slack(),
    "discord": Discord(),
    "teams": Teams(),
    "apprise": AppriseServices(),
    "pagerduty": PagerDuty(),
}
