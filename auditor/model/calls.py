"""The outcome of calling a tool."""

from typing import Literal

from auditor.model.base import Data


class CallResult(Data):
    tool: str
    outcome: Literal["ok", "missing", "refused", "failed", "unexpected", "slow"]
    detail: str = ""
    seconds: float | None = None


class SkippedCall(Data):
    """A tool that `smoke` did not call."""

    tool: str
    reason: str
    config: str = ""
    """The `[[sites.calls]]` block that would call it."""
