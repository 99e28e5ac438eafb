"""What the config asks of a page's tools: that they are there, and as their users need them."""

from collections.abc import Iterator

from auditor.model.policy import Expectation
from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.safety import CHECK_LIBRARY
from auditor.schema.parameters import parameters
from auditor.text.sentences import listing


def is_unexplained(page: Page, name: str) -> bool:
    """Whether a tool is known to be absent, and no other rule says why."""
    frames = [frame for screen in page.screens for frame in screen.visit.frames]
    refused = [refusal.tool for frame in frames for refusal in frame.refusals]
    explained = [
        *refused,
        *page.unknown_tools,
        *page.tools_elsewhere,
        *(tool.name for tool in (*page.registered, *page.all_dormant)),
    ]
    return page.complete and name not in explained and (page.top.api or not page.all_dormant)


@rule("contract-broken", Severity.ERROR, Topic.CONTRACT, title="A tool breaks its contract")
def contract_broken(page: Page) -> Iterator[Problem]:
    """A tool in `[[sites.expect]]` is missing, requires other parameters, or lacks a hint."""
    for expected in page.policy.expect:
        tools = [tool for tool in page.registered if tool.name == expected.tool]
        breaches = ["is not registered"] if is_unexplained(page, expected.tool) else []
        if tools and not tools[0].truncated:
            breaches = list(_breaches(tools[0], expected))
        if breaches:
            fix = "Restore the tool, or change its entry in [[sites.expect]]."
            lacks_hint = tools and not all(map(tools[0].has_hint, expected.hints))
            yield Problem(
                f"{expected.tool} {listing(breaches)}.",
                fix=f"{fix} {CHECK_LIBRARY}" if lacks_hint else fix,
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
