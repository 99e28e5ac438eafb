"""What the config says that a page must offer."""

from collections.abc import Iterator

from auditor.model.policy import Expectation
from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.parsing.schemas import parameters
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.text import listing


def _plainly_absent(page: Page, name: str) -> bool:
    """Absent, and no other rule says why."""
    refused = [refusal.tool for frame in page.visit.frames for refusal in frame.refusals]
    known = [*refused, *(tool.name for tool in (*page.visit.tools, *page.dormant))]
    return page.complete and name not in known and (page.top.api or not page.dormant)


@rule("contract-broken", Severity.ERROR, Topic.CONTRACT, title="A tool breaks its contract")
def contract_broken(page: Page) -> Iterator[Problem]:
    """A tool in `[[sites.expect]]` is missing, requires other parameters, or lacks a hint."""
    for expected in page.policy.expect:
        tools = [tool for tool in page.visit.tools if tool.name == expected.tool]
        breaches = ["is not registered"] if _plainly_absent(page, expected.tool) else []
        if tools and not tools[0].truncated:
            breaches = list(_breaches(tools[0], expected))
        if breaches:
            yield Problem(
                f"{expected.tool} {listing(breaches)}.",
                fix="Restore the tool, or change its entry in [[sites.expect]].",
                subject=f"{expected.tool} {listing(breaches)}",
                tools=[expected.tool],
            )


def _breaches(tool: Tool, expected: Expectation) -> Iterator[str]:
    if expected.required is not None:
        required = {each.path for each in parameters(tool.input_schema) if each.required and each.depth == 0}
        if missing := sorted(set(expected.required) - required):
            yield f"does not require {listing(missing)}"
        if extra := sorted(required - set(expected.required)):
            yield f"also requires {listing(extra)}"
    if hints := [hint for hint in expected.hints if not tool.has_hint(hint)]:
        yield f"lacks the hint {listing(hints)}"


@rule("call-failed", Severity.ERROR, Topic.CONTRACT, title="A tool's call failed")
def call_failed(page: Page) -> Iterator[Problem]:
    """A call in `[[sites.calls]]` found no tool, threw, never ended, or returned something unexpected."""
    promised = {expected.tool for expected in page.policy.expect}
    for call in page.evidence.calls:
        missing = call.outcome == "missing" and call.tool not in promised and _plainly_absent(page, call.tool)
        if missing or call.outcome in ("failed", "unexpected"):
            fix = "Repair the tool's execute function, or change its entry in [[sites.calls]]."
            yield Problem(f"Calling {call.tool} failed: {call.detail}.", fix, subject=call.tool, tools=[call.tool])


@rule("call-slow", Severity.WARNING, Topic.CONTRACT, title="A tool's call was slow")
def call_slow(page: Page) -> Iterator[Problem]:
    """A call returned the right result, but later than its `within`."""
    for call in page.evidence.calls:
        if call.outcome == "slow":
            fix = "Speed the tool up, or raise within in its entry in [[sites.calls]]."
            yield Problem(
                f"{call.tool} took {call.seconds} s, {call.detail}.", fix, subject=call.tool, tools=[call.tool]
            )


@rule("call-refused", Severity.WARNING, Topic.CONTRACT, title="A configured call was not made")
def call_refused(page: Page) -> Iterator[Problem]:
    """We did not make a call, because the tool is not marked read-only and the config does not override that."""
    for call in page.evidence.calls:
        if call.outcome == "refused":
            fix = "Give the tool readOnlyHint, or write allow_writes = true in its entry in [[sites.calls]]."
            yield Problem(f"{call.tool} was not called: {call.detail}.", fix, subject=call.tool, tools=[call.tool])
