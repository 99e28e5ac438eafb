"""Whether a call worked, from evidence that means the same in every language. Pure.

The evidence is the requests that the call made, the type of its error, and whether the same call has worked before.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from auditor.collect.journeys.invocation import ToolError
from auditor.collect.journeys.privacy import Mask
from auditor.collect.journeys.requests import GONE_STATUSES, Request, failures
from auditor.model.base import Json
from auditor.model.calls import WORKING_OUTCOMES, CallFault, CallOutcome
from auditor.text.sentences import clip, listing

_ERROR_CHARACTERS, _URL_CHARACTERS = 200, 150
_MAX_REQUESTS_NAMED = 3
_LOGIN_STATUSES = (401, 403)
_INPUT_STATUSES = (400, 409, 422, *GONE_STATUSES)
# JavaScript's own errors, by their type. A tool that catches one may pass on only its message, and the engine writes
# that in the same words on every page.
_BUG = re.compile(
    r"\b(?:Type|Reference|Syntax|URI|Eval)Error\b"
    r"|(?:^|: )[\w$]+ is not defined$|\S is not (?:a function|a constructor|iterable)\b|Maximum call stack size"
    r"|Cannot (?:read|set) properties of (?:undefined|null)|is not valid JSON|Unexpected end of JSON input"
    r"|in JSON at position|Cannot destructure property|Cannot convert undefined or null|' before initialization"
    r"|Assignment to constant variable|Invalid time value|Failed to (?:fetch(?: dynamically.*)?$|execute '|construct ')"
)


@dataclass(frozen=True)
class Verdict:
    outcome: CallOutcome = "ok"
    detail: str = ""
    fault: CallFault | None = None

    @property
    def works(self) -> bool:
        return self.outcome in WORKING_OUTCOMES


@dataclass(frozen=True)
class CallEvidence:
    by_response: Verdict = Verdict()
    """What the answer alone says, if it is no error."""
    error: ToolError | None = None
    arguments: Json = field(default_factory=dict)
    requests: Sequence[Request] = ()
    domains: Collection[str] = ()
    """The site's and the tool's. Another party's requests fail no call."""
    may_write: bool = False
    is_smoke: bool = False
    has_worked: bool = False
    is_logged_in: bool = False


def judge_call(call: CallEvidence, mask: Mask, redact: Callable[[str], str]) -> Verdict:
    """A smoke call that the tool has only declined is `refused`."""

    def named(request: Request) -> str:
        return f"{request.method} {clip(mask.url(request.url), _URL_CHARACTERS)}"

    if not call.may_write and (writes := [named(each) for each in call.requests if each.is_write]):
        return Verdict("blocked", f"it tried {listing(writes, _MAX_REQUESTS_NAMED)}")
    verdict = Verdict("failed", _quote(call.error, mask, redact)) if call.error else call.by_response
    also = f", and {verdict.detail}" if verdict.outcome == "failed" else ""
    if failed := [f"{named(each)} {how}" for each, how in failures(call.requests, call.domains, call.arguments)]:
        return Verdict("failed", listing(failed, _MAX_REQUESTS_NAMED) + also, "request")
    dead_ends = [each for each in call.requests if each.is_navigation and each.status in GONE_STATUSES]
    if dead_ends:
        verdict = Verdict("failed", f"{named(dead_ends[0])} answered HTTP {dead_ends[0].status}{also}", "request")
    return _of_smoke_call(call, verdict) if call.is_smoke and (call.error or dead_ends) else verdict


def _of_smoke_call(call: CallEvidence, failure: Verdict) -> Verdict:
    """Nobody promised that a smoke call would succeed. A healthy tool may answer "Open a notebook first"."""
    statuses = {request.status for request in call.requests if request.is_for(call.domains)}
    if call.has_worked:
        return replace(failure, detail=f"{failure.detail}, though the same call has worked before")
    if statuses.intersection(_LOGIN_STATUSES):
        return failure if call.is_logged_in else Verdict("refused", f"it needs a login; when tried, {failure.detail}")
    # An example in a schema, such as an order's ID, need not exist.
    if call.arguments and statuses.intersection(_INPUT_STATUSES):
        return Verdict("refused", f"its server rejects the example in its own schema; {failure.detail}", "input")
    if call.error is None or _BUG.search(call.error.text[: 10 * _ERROR_CHARACTERS]):
        return failure
    if (call.error.was_thrown or call.error.is_mcp_error) and not call.arguments:
        return Verdict("refused", f"it declined the call, and has not worked before; {failure.detail}")
    return replace(failure, fault="unclear")


def _quote(error: ToolError, mask: Mask, redact: Callable[[str], str]) -> str:
    verb = "threw" if error.was_thrown else "returned"
    # Secrets go first, because one that is cut in half would no longer be recognized.
    text = clip(" ".join(mask.text(redact(error.text[: 100 * _ERROR_CHARACTERS])).split()), _ERROR_CHARACTERS)
    return f'it {verb} "{text}"' if text else f"it {verb} an error with no text"
