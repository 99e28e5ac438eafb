"""When a site is next due. Pure."""

from datetime import UTC, datetime, timedelta

from cronsim import CronSim
from tzlocal import get_localzone

from auditor.config import Site
from auditor.model.base import digest
from auditor.store.writes import Timing

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LEAST_GRACE, _MAX_GRACE = timedelta(seconds=30), timedelta(minutes=30)


def next_due(site: Site, after: datetime) -> datetime:
    """Each site has its own fixed place within its interval, so that sweeps spread out and survive a restart."""
    if site.cron:
        # cronsim, because APScheduler's own parser counts weekdays unlike cron.
        moments = CronSim(site.cron, after.astimezone(site.timezone or get_localzone()))
        return next(moment for moment in (each.astimezone(UTC) for each in moments) if moment > after)
    start = _EPOCH + site.every * (int(digest(site.key, 8), 16) / 16**8)
    return start + ((after - start) // site.every + 1) * site.every


def timing(site: Site, swept_at: datetime | None, now: datetime, not_before: datetime | None = None) -> Timing:
    """A site is stale once it is late by half its interval, within bounds."""
    due = max(next_due(site, swept_at) if swept_at else now, not_before or _EPOCH)
    following = next_due(site, due)
    interval = next_due(site, following) - following
    return Timing(due, due + min(max(interval / 2, _LEAST_GRACE), _MAX_GRACE))
