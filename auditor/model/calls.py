"""The outcome of calling a tool."""

from typing import Literal

from auditor.model.base import Data, Json

CallOutcome = Literal["ok", "missing", "refused", "failed", "unexpected", "slow", "blocked"]
WORKING_OUTCOMES: tuple[CallOutcome, ...] = ("ok", "slow")
CallFault = Literal[
    "not-read-only", "input", "needs-person", "not-registered", "page", "request", "output", "unclear",
    "changed", "result", "limit", "preview", "secret", "selector", "wrote",
]  # fmt: skip


class CallResult(Data):
    """It never holds what a successful call returned, since that may be private."""

    tool: str
    outcome: CallOutcome
    """`blocked` means that a read-only tool tried to write. With `missing` and `refused`, nothing ran."""
    detail: str = ""
    seconds: float | None = None
    fault: CallFault | None = None
    """Where the fault lies, if not simply in the tool's code. It decides the finding's fix.

    `unclear` is a failure of a smoke call that may only mean that the tool needs something.
    `changed` is an input that once fitted the tool's schema, and no longer does.
    """
    number: int = 1
    """Its position among the page's calls of this tool, in the order of the config."""
    smoke: bool = False
    input: Json | None = None
    """The input of a smoke call. A configured call's input may be private, and stays in the config."""
    call_id: str = ""
    """The same in each sweep that calls this tool with this input."""
    has_fitted: bool = False
    """The input fitted the schema, in this sweep or an earlier one."""
    has_worked: bool = False
    """In this sweep or an earlier one."""

    @property
    def works(self) -> bool:
        return self.outcome in WORKING_OUTCOMES


class SkippedCall(Data):
    """A tool that `smoke` did not call, or that declined the call. It is untested."""

    tool: str
    reason: str
    config: str = ""
    """The `[[sites.calls]]` block that would call it."""
