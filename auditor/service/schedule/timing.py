"""When a site is next due. Pure."""

from datetime import UTC, datetime, timedelta

from cronsim import CronSim
from tzlocal import get_localzone

from auditor.config import Site
from auditor.model.base import digest
from auditor.store.writes import Timing

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MIN_GRACE = timedelta(seconds=30)
_MAX_GRACE = timedelta(minutes=30)


def next_due(site: Site, after: datetime) -> datetime:
    if site.cron:
        # cronsim, because APScheduler's own parser counts weekdays unlike cron.
        moments = CronSim(site.cron, after.astimezone(site.timezone or get_localzone()))
        return next(moment for moment in (each.astimezone(UTC) for each in moments) if moment > after)
    return next_repetition(site, site.every, after)


def next_repetition(site: Site, every: timedelta, after: datetime) -> datetime:
    """Each site has a fixed place within the interval, so that the work is spread out and survives a restart."""
    start = _EPOCH + every * (int(digest(site.key, 8), 16) / 16**8)
    return start + ((after - start) // every + 1) * every


def interval(site: Site, after: datetime) -> timedelta:
    """The time between the site's next two sweeps."""
    due = next_due(site, after)
    return next_due(site, due) - due


def timing(site: Site, swept_at: datetime | None, now: datetime, not_before: datetime | None = None) -> Timing:
    """A site is stale once it is late by half its interval, but by at least 30 s and at most 30 minutes."""
    due = max(next_due(site, swept_at) if swept_at else now, not_before or _EPOCH)
    return Timing(due, due + min(max(interval(site, due) / 2, _MIN_GRACE), _MAX_GRACE))
