"""The Retry-After header, which watched sites and receivers both send."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

LONGEST_WAIT = 24 * 3600


def retry_after(header: str | None, now: datetime) -> float | None:
    """Seconds to wait, a day at most."""
    text = (header or "").strip()
    try:
        if text.replace(".", "", 1).isdecimal():
            return min(float(text), LONGEST_WAIT)
        until = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return min(max((until.replace(tzinfo=until.tzinfo or UTC) - now).total_seconds(), 0), LONGEST_WAIT)
