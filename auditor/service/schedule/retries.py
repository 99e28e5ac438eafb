"""When a sweep that failed on our side is tried again. Pure."""

from datetime import timedelta

from auditor.model.base import AuditorError

FIRST_RETRY = timedelta(seconds=5)
_LONGEST = timedelta(minutes=1)
# A crash is likely to repeat, and each attempt visits the site.
_LONGEST_AFTER_CRASH = timedelta(minutes=15)


def retry_delay(failure: Exception, failures_in_a_row: int) -> timedelta:
    """The fault is ours, so the site does not wait a whole interval because of it."""
    longest = _LONGEST if isinstance(failure, AuditorError | OSError) else _LONGEST_AFTER_CRASH
    return min(FIRST_RETRY * (1 << min(failures_in_a_row - 1, 20)), longest)
