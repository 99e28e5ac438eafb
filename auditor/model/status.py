"""How the monitor itself is doing."""

from auditor.model.base import Data


class Status(Data):
    faults: list[str] = []
    """Why sweeps have stopped."""
    notices: list[str] = []
    """What needs attention while sweeps go on."""
    sweeping: list[str] = []
    behind: int = 0
