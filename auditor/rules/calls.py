"""Whether tools work when they are called."""

import json
from collections.abc import Iterator

from auditor.model.calls import CallFault, CallResult
from auditor.model.report import Severity
from auditor.rules.contract import is_unexplained
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.safety import CHECK_LIBRARY
from auditor.text.sentences import clip

_ENTRY = "its entry in [[sites.calls]]"
# {place} is where the config asks for the call.
_FIXES: dict[CallFault | None, str] = {
    None: "Repair the tool's execute function, or change {place}.",
    "not-read-only": f"If the tool only reads, give it `readOnlyHint`. {CHECK_LIBRARY} "
    "To call it as it is, write `allow_writes = true` in {place}.",
    "input": "If the site has changed the tool, adapt your agent and {place}. Otherwise correct the input there.",
    "changed": "Adapt your agent and {place} to the new schema, or have the site restore the old one.",
    "needs-person": "Remove {place}. We never submit a form in a person's place.",
    "not-registered": "Register the tool on every load of that page, or change {place}. "
    "If it comes late, raise the site's timeout.",
    "page": "Check that the page loads every time, and within the site's timeout.",
    "request": "Repair the server behind that request, or the address that the tool asks for.",
    "output": "Return what outputSchema describes, or correct outputSchema.",
    "result": "Repair the tool or its data, or change what {place} asks for. "
    "To see the result, run `auditor check --config config.toml --show-results`.",
    "limit": "Make the tool send and return less, or give it a smaller input in {place}.",
    "wrote": "We kept that from reaching the server. Remove readOnlyHint from the tool, or the write from its execute "
    "function. If the request changes nothing, write `allow_writes = true` in {place}.",
    "preview": "Use addresses that are relative to the page, so that the preview does not lead to another site.",
    "secret": "If that origin may get it, name the origin in a goto step, or in the login's origins.",
    "selector": "Bring the selector in {place} up to date with the page.",
    "unclear": "If that error is a fault, repair the tool. If the tool needs other input or another state of the page, "
    "give it an entry in [[sites.calls]], or add it to ignore_tools.",
}


def fix_of(fault: CallFault | None, place: str = _ENTRY) -> str:
    return _FIXES[fault].replace("{place}", place)


@rule("call-failed", Severity.ERROR, Topic.CONTRACT, title="A tool's call failed")
def call_failed(page: Page) -> Iterator[Problem]:
    """A call found no tool, threw, never ended, or returned a failure or something unexpected, or its input no longer
    fits. It also fails if a request that it made to the site's own domain answered 5xx or could not connect, or if its
    endpoint or its next page is gone. It is only a warning if a smoke call failed in a way that may not be a fault."""
    in_contract = {expected.tool for expected in page.policy.expect}
    for call in page.evidence.calls:
        is_missing = call.outcome == "missing" and call.tool not in in_contract and is_unexplained(page, call.tool)
        if is_missing or call.outcome in ("failed", "unexpected"):
            yield _problem(call, f"{_name(call)} failed: {call.detail}.", _fix_of_failure(call))


@rule("read-only-writes", Severity.ERROR, Topic.SAFETY, title="A read-only tool tries to write")
def read_only_writes(page: Page) -> Iterator[Problem]:
    """A read-only tool tried a DELETE, PUT or PATCH when we called it. We blocked the request. An agent would not, and
    may call such a tool without asking."""
    for call in page.evidence.calls:
        if call.outcome == "blocked":
            yield _problem(
                call,
                f"{call.tool} is marked read-only, but {call.detail}. We kept that from reaching the server.",
                "Remove readOnlyHint from the tool, or the write from its execute function. "
                "If the request changes nothing, give the tool an entry in [[sites.calls]] with `allow_writes = true`.",
            )


@rule("call-slow", Severity.WARNING, Topic.CONTRACT, title="A tool's call was slow")
def call_slow(page: Page) -> Iterator[Problem]:
    """A call returned the right result, but later than its `within`."""
    for call in page.evidence.calls:
        if call.outcome == "slow":
            fix = "Speed the tool up, or raise within in its entry in [[sites.calls]]."
            yield _problem(call, f"{_name(call)} took {call.seconds} s, {call.detail}.", fix)


@rule("call-refused", Severity.WARNING, Topic.CONTRACT, title="A configured call was not made")
def call_refused(page: Page) -> Iterator[Problem]:
    """We did not make a call in `[[sites.calls]]`. Usually its input has never fitted the tool's schema, or the tool
    is not marked read-only and the entry lacks `allow_writes`."""
    for call in page.evidence.calls:
        if call.outcome == "refused":
            yield _problem(call, f"{_name(call)} was not made: {call.detail}.", fix_of(call.fault))


def _name(call: CallResult) -> str:
    if call.smoke:
        example = clip(json.dumps(call.input, ensure_ascii=False), 150)
        return f"The smoke call of {call.tool}" + (f" with its schema's own example, {example}," if call.input else "")
    return f"The call of {call.tool}" if call.number == 1 else f"Call {call.number} of {call.tool}"


def _problem(call: CallResult, message: str, fix: str) -> Problem:
    subject = call.tool if call.number == 1 else f"{call.tool} call {call.number}"
    severity = Severity.WARNING if call.fault == "unclear" else None
    return Problem(message, fix, subject=subject, severity=severity, tools=[call.tool])


def _fix_of_failure(call: CallResult) -> str:
    if call.fault:
        return fix_of(call.fault)
    if call.outcome == "missing":
        return "Restore the tool, or change its entry in [[sites.calls]]."
    if call.smoke:
        return (
            "Repair the tool's execute function. If it needs other input, give it an entry in [[sites.calls]]. "
            "If it cannot work on a fresh page, add it to ignore_tools."
        )
    return fix_of(None)
