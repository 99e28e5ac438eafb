"""What the config asks of a page's tools: that they are there, and as their users need them."""

from collections.abc import Iterator
from typing import NamedTuple

from auditor.model.policy import Expectation
from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.safety import CHECK_LIBRARY
from auditor.schema.normal_form import TOO_COMPLEX
from auditor.schema.reading import read_input
from auditor.schema.validation import Fault, contract_faults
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
    # Without the API, the fault that keeps other tools dormant is reported, unless those are ignored.
    has_dormant = any(not page.policy.ignores.has_tool(tool.name) for tool in page.all_dormant)
    return page.complete and name not in explained and (page.top.api or not has_dormant)


@rule("contract-broken", Severity.ERROR, Topic.CONTRACT, title="A tool breaks its contract")
def contract_broken(page: Page) -> Iterator[Problem]:
    """A tool in `[[sites.expect]]` is missing, no longer takes one of its `inputs`, requires another parameter, or
    lacks a hint. A change that only allows more never breaks it."""
    for expected in page.policy.expect:
        tools = [tool for tool in page.visit.tools if tool.name == expected.tool]
        # Of several tools with one name, an agent gets that of the top document.
        tool = max(tools, key=lambda tool: tool.in_top_frame, default=None)
        if tool is None:
            breaches = [_Breach("is not registered")] if is_unexplained(page, expected.tool) else []
        else:
            breaches = [] if tool.truncated else list(_breaches(tool, expected))
        if breaches:
            fix = "Restore the tool, or adapt its callers and its entry in [[sites.expect]]."
            lacks_hint = tool and not all(map(tool.has_hint, expected.hints))
            yield Problem(
                f"{expected.tool} {listing(each.what + each.details for each in breaches)}.",
                fix=f"{fix} {CHECK_LIBRARY}" if lacks_hint else fix,
                subject=f"{expected.tool} {listing(each.what for each in breaches)}",
                tools=[expected.tool],
            )


class _Breach(NamedTuple):
    what: str
    details: str = ""
    """Not part of the finding's subject, because they may quote live values of an enum."""


def _breaches(tool: Tool, expected: Expectation) -> Iterator[_Breach]:
    if not tool.schema_unknown:
        if expected.required is not None:
            yield from _of_required(tool, set(expected.required))
        for number, arguments in enumerate(expected.inputs, 1):
            if faults := [fault for fault in contract_faults(tool.input_schema, arguments) if fault.is_certain]:
                which = f"input {number}" if len(expected.inputs) > 1 else "the input"
                yield _Breach(f"does not take {which} of its contract", f" ({listing(map(Fault.sentence, faults), 3)})")
    if hints := [hint for hint in expected.hints if not tool.has_hint(hint)]:
        yield _Breach(f"lacks the hint {listing(hints)}")


def _of_required(tool: Tool, sent: set[str]) -> Iterator[_Breach]:
    """Callers send these parameters, so one form of the input must have them, and must need no other."""
    try:
        variants = read_input(tool.input_schema).variants
        declared = {name for variant in variants for name in variant.declared}
    except TOO_COMPLEX:
        return
    if gone := sorted(sent - declared):
        yield _Breach(f"does not require {listing(gone)}", ", which it does not declare at all")
    if extra := min((sorted(set(variant.required) - sent) for variant in variants), key=len, default=None):
        yield _Breach(f"also requires {listing(extra)}")
