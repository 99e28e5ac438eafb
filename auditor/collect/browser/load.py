"""Whether this machine has far more work than its processors can do."""

import os

_OVERLOAD_PER_CORE = 2


def is_overloaded() -> bool:
    return os.getloadavg()[0] > _OVERLOAD_PER_CORE * (os.cpu_count() or 1)
