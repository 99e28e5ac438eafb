"""Makes the probe's requests: conditional where that is safe, and one for all the sites that would send the same."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from auditor.collect.network.addresses import may_use_loopback
from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.probe import Digests, ProbeJob, Reading, Resource, Validators
from auditor.service.inspector import Inspector
from auditor.tracking.backoff import LONGEST_PAUSE
from auditor.tracking.probe.detector import interned
from auditor.web.urls import host_of

# An ETag does not cover the headers, and a document's tokens and policy are often there.
_CONDITIONAL_DOCUMENT_EVERY = 3
# A rollback can bring back an older date, for which many servers answer 304.
_WHOLE_SCRIPT_EVERY = 19
# Both numbers are odd, so that the two screens take turns at it.


@dataclass(eq=False)
class Response:
    """What the latest requests for one resource have shown. Several sites may hold the same."""

    resource: Resource
    digests: Digests = field(default_factory=dict)
    reading_failed: bool = False
    was_refused: bool = False
    """The latest request said nothing about the content or the status, as with a 429."""
    answered: bool = True
    problem: str | None = None
    """Why it cannot be read. One failed request does not count."""
    validators: Validators = field(default_factory=Validators)
    asked_at: float = -math.inf
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def note(self, reading: Reading) -> None:
        self.problem = reading.problem if self.reading_failed or reading.retry_after else None
        self.reading_failed, self.answered = reading.problem is not None, reading.answered
        self.was_refused = not reading.parts
        self.validators = reading.validators or self.validators
        digests = reading.parts if reading.whole else self.digests | reading.parts
        if digests != self.digests:
            self.digests = interned(digests)


class Fetcher:
    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._responses: WeakValueDictionary[tuple[object, Resource], Response] = WeakValueDictionary()
        self._paused_hosts: dict[str, datetime] = {}

    @property
    def per_host(self) -> int:
        return self._inspector.config.network.per_host

    def response_for(self, site: Site, resource: Resource) -> Response:
        """It is kept for as long as any site holds it."""
        if site.has_credentials or site.cookies or site.locale or resource.scenario:
            return Response(resource)
        # A site on loopback may reach addresses that others may not.
        return self._responses.setdefault((may_use_loopback(site), resource), Response(resource))

    async def refresh(self, site: str, response: Response, since: float, probe_number: int | None) -> bool:
        """Asks again, unless that was done after `since` on the monotonic clock. Returns whether there is a reading.

        Without the number of a regular probe, the request is not conditional.
        """
        resource, host = response.resource, host_of(response.resource.url)
        async with response.lock:
            if host in self._paused_hosts and self._paused_hosts[host] > utcnow():
                return False
            if response.asked_at < since:
                known = response.validators
                if probe_number is None or not _is_conditional(resource, probe_number):
                    known = Validators(content_digest=known.content_digest)
                asked_at = time.monotonic()
                reading = await self._inspector.probe(ProbeJob(site=site, resource=resource, known=known))
                response.asked_at = asked_at
                response.note(reading)
                if reading.retry_after:
                    self._paused_hosts[host] = utcnow() + min(timedelta(seconds=reading.retry_after), LONGEST_PAUSE)
        return not response.was_refused


def _is_conditional(resource: Resource, probe_number: int) -> bool:
    if resource.kind == "document":
        return probe_number % _CONDITIONAL_DOCUMENT_EVERY == 0
    return probe_number % _WHOLE_SCRIPT_EVERY != 0
