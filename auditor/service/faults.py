"""Keeps track of the monitor's own faults. Each sends one alert when it opens, and one when it is resolved."""

import logging
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import get_args

from sqlite_utils import Database

from auditor.alerts.publish import publish
from auditor.config import Config
from auditor.model.base import AuditorError, utcnow
from auditor.model.state import SiteState
from auditor.store import Store, StoreError, sites, writes
from auditor.store.state import findings_of
from auditor.tracking.monitor import MIN_SITES_FOR_NETWORK_FAULT, Fault, Kind, update_findings

log = logging.getLogger(__name__)

NETWORK = "our network"
_MAX_MESSAGES_PER_KIND = 5


def suspects_own_network(db: Database, site: str, state: SiteState) -> bool:
    """Whether this site is down together with all others, so that its outage is probably our fault."""
    return state.health == "down" and sites.others_are_down(db, site, MIN_SITES_FOR_NETWORK_FAULT)


def describe(error: Exception, activity: str) -> tuple[Kind, str]:
    if isinstance(error, StoreError):
        return "database", str(error)
    if isinstance(error, AuditorError | OSError):
        return "collector", str(error) or type(error).__name__
    # The text of an unexpected exception may quote a secret.
    return "crash", f"{activity} crashed with {type(error).__name__}. The log has the traceback."


class Faults:
    """Failures are recorded in memory by their source, which is usually a site's key. `save` sends the alerts."""

    def __init__(self, store: Store, quiet_period: timedelta = timedelta(0)) -> None:
        self._store = store
        self._quiet_period = quiet_period
        self._faults: dict[Kind, Fault] = {}

    async def load(self, due_sites: Collection[str]) -> None:
        """A fault that an earlier process left open stays open until these sites have been swept."""
        stored = {finding.subject: finding.message for finding in await self._store.read(findings_of, None)}
        for kind in (kind for kind in get_args(Kind) if kind in stored):
            waiting_for = [NETWORK] if kind == "network" else due_sites
            self._faults[kind] = Fault(
                self._quiet_period,
                failures=dict.fromkeys(waiting_for, stored[kind]),
                last_message=stored[kind],
                recovered_at=None if waiting_for else utcnow(),
            )

    def fail(self, kind: Kind, source: str, message: str, traceback: Exception | None = None) -> None:
        now = utcnow()
        if kind not in self._faults or self._faults[kind].is_forgotten(now):
            self._faults[kind] = Fault(self._quiet_period)
        if message not in self._faults[kind].failures.values():
            log.error("%s", message, exc_info=traceback)
        self._faults[kind].fail(source, message, now)

    def fail_with(self, error: Exception, source: str, activity: str) -> None:
        kind, message = describe(error, activity)
        self.fail(kind, source, message, error if kind == "crash" else None)

    def succeed(self, source: str) -> None:
        for fault in self._faults.values():
            fault.succeed(source, utcnow())

    def shorten_quiet_periods(self) -> None:
        """For when a person has acted, and may have fixed the fault."""
        for fault in self._faults.values():
            fault.quiet_period = self._quiet_period

    def messages(self) -> list[str]:
        """Why the monitor is not healthy. A schedule that is behind still sweeps, so it is not among these."""
        found: list[str] = []
        for kind, fault in self._open().items():
            if kind == "schedule":
                continue
            found += list(dict.fromkeys(fault.failures.values()))[:_MAX_MESSAGES_PER_KIND]
            if fault.resolves_at:
                found.append(
                    f"{fault.last_message} It works again now, and is resolved at "
                    f"{fault.resolves_at:%H:%M:%S} UTC unless it fails again."
                )
        return found

    async def save(self, config: Config) -> None:
        """Writes only when a fault has opened or been resolved."""
        stored = {finding.subject for finding in await self._store.read(findings_of, None)}
        open_faults: dict[str, str] = {kind: fault.last_message for kind, fault in self._open().items()}
        if stored != open_faults.keys():
            await self._store.write(_save, config, open_faults)

    def _open(self) -> dict[Kind, Fault]:
        now = utcnow()
        return {kind: fault for kind, fault in self._faults.items() if fault.is_open(now)}


def _save(db: Database, config: Config, open_faults: Mapping[str, str]) -> None:
    findings, events = update_findings(findings_of(db, None), open_faults, utcnow())
    writes.save_findings(db, None, findings)
    publish(db, config, events)
