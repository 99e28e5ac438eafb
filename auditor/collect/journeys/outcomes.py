"""A call's outcome: first by the tool's response, and at the end by its requests, since those may come later."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from auditor.collect.journeys.outputs import first_absent, schema_fault
from auditor.collect.journeys.plan import PlannedCall
from auditor.collect.journeys.requests import Request, failures
from auditor.model.calls import CallResult
from auditor.text.sentences import clip, listing

_ERROR_CHARACTERS = 200
_MAX_REQUESTS_NAMED = 3


@dataclass(frozen=True)
class ToolError:
    text: str
    """Already without secrets, because one that is cut in half would no longer be recognized."""
    was_thrown: bool


@dataclass(frozen=True)
class Response:
    seconds: float
    output: object = None
    error: ToolError | None = None
    left_page: bool = False
    """The call loaded another document, so the output is the browser's and not the tool's."""


def judge_response(call: PlannedCall, response: Response) -> CallResult:
    seconds, schema = response.seconds, call.tool.output_schema
    if response.error:
        return call.result("failed", _quote(response.error), seconds=seconds)
    if schema and not response.left_page and (fault := schema_fault(response.output, schema)):
        return call.result("unexpected", f"its result does not fit its outputSchema: {fault}", "output", seconds)
    if (absent := first_absent(response.output, call.entry.contains)) is not None:
        return call.result("unexpected", f"its result lacks {absent!r}", seconds=seconds)
    allowed = call.entry.within.total_seconds()
    if seconds > allowed and not call.smoke:
        return call.result("slow", f"more than the {allowed:g} s allowed", seconds=seconds)
    return call.result("ok", seconds=seconds)


def judge_requests(
    call: PlannedCall, result: CallResult, requests: Sequence[Request], domains: Collection[str]
) -> CallResult | None:
    """The outcome that replaces `result`, if the call wrote or one of its requests to these domains failed."""
    writes = [str(request) for request in requests if request.is_write]
    if writes and not call.entry.allow_writes:
        return call.result("blocked", f"it tried {listing(writes, _MAX_REQUESTS_NAMED)}", seconds=result.seconds)
    if failed := failures(requests, domains):
        tool_error = f", and {result.detail}" if result.outcome == "failed" else ""
        return call.result("failed", listing(failed, _MAX_REQUESTS_NAMED) + tool_error, "request", result.seconds)
    return None


def _quote(error: ToolError) -> str:
    verb = "threw" if error.was_thrown else "returned"
    text = clip(" ".join(error.text.split()), _ERROR_CHARACTERS)
    return f'it {verb} "{text}"' if text else f"it {verb} an error with no text"
