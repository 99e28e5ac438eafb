"""How far the first sweep of many new sites has come."""

import logging
from collections.abc import Collection, Mapping
from datetime import timedelta

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.status import Progress
from auditor.text.sentences import count

log = logging.getLogger(__name__)

LOG_EVERY = timedelta(seconds=30)


class FirstSweep:
    def __init__(self) -> None:
        self._pages_left: dict[str, int] = {}
        self._sites_done = self._pages_done = 0
        self._started_at = self._logged_at = self._advanced_at = utcnow()

    def expect(self, sites: Mapping[str, Site], never_swept: Collection[str]) -> None:
        if not self._pages_left:
            self._sites_done = self._pages_done = 0
            self._started_at = self._logged_at = utcnow()
        self._pages_left = {key: len(sites[key].targets) + sites[key].discover for key in never_swept}

    def note_sweep(self, site: str) -> None:
        if site not in self._pages_left:
            return
        self._sites_done += 1
        self._pages_done += self._pages_left.pop(site)
        now = self._advanced_at = utcnow()
        if now - self._logged_at >= LOG_EVERY and (progress := self.progress()):
            self._logged_at = now
            done = f"{progress.done} of {count(progress.total, 'site')}"
            log.info("The first sweep has done %s, and should end at %s UTC.", done, f"{progress.expected_end:%H:%M}")

    def progress(self) -> Progress | None:
        """None once every site has been swept. The pages that are left are expected to take as long as the others."""
        if not self._pages_left:
            return None
        end = None
        if self._pages_done:
            per_page = (self._advanced_at - self._started_at) / self._pages_done
            end = max(self._advanced_at + per_page * sum(self._pages_left.values()), utcnow())
        return Progress(done=self._sites_done, total=self._sites_done + len(self._pages_left), expected_end=end)
