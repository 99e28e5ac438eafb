"""Monitor faults. Each sends one alert when it opens, and one when it ends."""

from sqlite_utils import Database

from auditor.alerts.publish import publish
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.state import SiteState
from auditor.store import sites, writes
from auditor.store.state import findings_of
from auditor.tracking import monitor


def suspects_own_network(db: Database, site: str, state: SiteState) -> bool:
    """Whether this site is down together with all others, so that its outage is probably our fault."""
    return state.health == "down" and sites.others_are_down(db, site, monitor.FEWEST_SITES)


def note_sweep(db: Database, config: Config, site: str, state: SiteState) -> None:
    """Records what a finished sweep shows about the monitor itself."""
    note_fault(db, config, "network", monitor.ALL_SITES_DOWN if suspects_own_network(db, site, state) else None)
    note_fault(db, config, "collector", None)


def note_fault(db: Database, config: Config, part: monitor.Part, fault: str | None) -> None:
    findings, events = monitor.note_fault(findings_of(db, None), part, fault, utcnow())
    if events:
        writes.save_findings(db, None, findings)
        publish(db, config, events)
