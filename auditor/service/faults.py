"""Keeps track of the monitor's own faults. Each sends one alert when it opens, and one when it is resolved."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import get_args

from sqlite_utils import Database

from auditor.alerts.publish import publish
from auditor.config import Config
from auditor.model.base import AuditorError, utcnow
from auditor.model.state import SiteState
from auditor.service.fault_findings import MIN_SITES_FOR_NETWORK_FAULT, Fault, Kind, update_findings
from auditor.store import Store, StoreError, sites, writes
from auditor.store.state import findings_of, load_state

log = logging.getLogger(__name__)

NETWORK = "our network"
NO_SITE_ANSWERS = "No site gave any answer, so the fault is probably in our own network or browser."
_MAX_MESSAGES_PER_KIND = 5
_SITES_COMPARED = 20
_SERVICE_LOCK = "service"


def suspects_own_network(db: Database, site: str, state: SiteState) -> bool:
    """Whether neither this site nor the others gave an HTTP answer. One of any status shows that our network works."""
    if not (_gave_no_answer(state) and sites.others_are_down(db, site, MIN_SITES_FOR_NETWORK_FAULT)):
        return False
    others = sites.latest_swept(db, _SITES_COMPARED)
    return all(_gave_no_answer(load_state(db, other)) for other in others if other != site)


def _gave_no_answer(state: SiteState) -> bool:
    outages = [page.outage for page in state.pages.values() if page.outage]
    return state.health == "down" and all(each.status == "unreachable" and not each.http_status for each in outages)


def describe(error: Exception, activity: str) -> tuple[Kind, str]:
    if isinstance(error, StoreError):
        return "database", str(error)
    if isinstance(error, AuditorError | OSError):
        return "collector", str(error) or type(error).__name__
    # The text of an unexpected exception may quote a secret.
    return "crash", f"{activity} crashed with {type(error).__name__}. The log has the traceback."


class Faults:
    """Failures are recorded in memory by what failed, which is usually a site's key. `save` sends the alerts.

    Several processes may share a database. A fault belongs to the one that holds its lock, and no other opens or
    resolves it. A single run leaves all faults to a service that is running, which would resolve them when it exits.
    """

    def __init__(self, store: Store, quiet_period: timedelta = timedelta(0), *, is_service: bool = False) -> None:
        self._store = store
        self._quiet_period, self._is_service = quiet_period, is_service
        self._faults: dict[Kind, Fault] = {}
        self._locks = store.locks.claims()
        self._saving = asyncio.Lock()

    async def load(self, due_sites: Collection[str]) -> None:
        """A fault that an earlier process left open stays open until these sites have been swept."""
        await self._claim(due_sites)

    def release(self) -> None:
        self._locks.release_all()

    def fail(self, kind: Kind, what: str, message: str, traceback: Exception | None = None) -> None:
        now = utcnow()
        if kind not in self._faults or self._faults[kind].is_forgotten(now):
            self._faults[kind] = Fault(self._quiet_period)
        if message not in self._faults[kind].failures.values():
            log.error("%s", message, exc_info=traceback)
        self._faults[kind].fail(what, message, now)

    def fail_with(self, error: Exception, what: str, activity: str) -> None:
        kind, message = describe(error, activity)
        self.fail(kind, what, message, error if kind == "crash" else None)

    def succeed(self, what: str) -> None:
        for fault in self._faults.values():
            fault.succeed(what, utcnow())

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
        async with self._saving:
            owned, stored = await self._claim(())
            open_faults: dict[str, str] = {
                kind: fault.last_message for kind, fault in self._open().items() if kind in owned
            }
            if stored.keys() & owned != open_faults.keys():
                await self._store.write(_save, config, owned, open_faults)
            for kind in owned - open_faults.keys():
                self._locks.release(f"fault {kind}")

    async def _claim(self, due_sites: Collection[str]) -> tuple[set[Kind], dict[str, str]]:
        """Takes the faults that no other process owns. Returns the kinds that are ours, and all stored messages."""
        is_only_process = self._locks.claim(_SERVICE_LOCK)
        if not self._is_service:
            self._locks.release(_SERVICE_LOCK)
            if not is_only_process:
                return set(), {}
        stored = await self._stored()
        wanted = [kind for kind in get_args(Kind) if kind in stored or kind in self._open()]
        new = [kind for kind in wanted if not self._locks.holds(f"fault {kind}") and self._locks.claim(f"fault {kind}")]
        if new:
            # Its last owner may have resolved it since we looked.
            stored = await self._stored()
        for kind in (kind for kind in new if kind in stored and kind not in self._open()):
            waiting_for = [NETWORK] if kind == "network" else due_sites
            self._faults[kind] = Fault(
                self._quiet_period,
                failures=dict.fromkeys(waiting_for, stored[kind]),
                last_message=stored[kind],
                recovered_at=None if waiting_for else utcnow(),
            )
        return {kind for kind in get_args(Kind) if self._locks.holds(f"fault {kind}")}, stored

    async def _stored(self) -> dict[str, str]:
        return {finding.subject: finding.message for finding in await self._store.read(findings_of, None)}

    def _open(self) -> dict[Kind, Fault]:
        now = utcnow()
        return {kind: fault for kind, fault in self._faults.items() if fault.is_open(now)}


def _save(db: Database, config: Config, owned: Collection[str], open_faults: Mapping[str, str]) -> None:
    stored = findings_of(db, None)
    ours, events = update_findings([each for each in stored if each.subject in owned], open_faults, utcnow())
    writes.save_findings(db, None, [*(each for each in stored if each.subject not in owned), *ours])
    publish(db, config, events)
