"""Tools that mislead an agent."""

from collections.abc import Iterator

from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.rules.page import Page
from auditor.rules.quality import about
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.wording import instruction_in, invisible_in, plainly_does
from auditor.text import count, listing


@rule("annotation-mismatch", Severity.WARNING, Topic.SAFETY, title="A read-only tool seems to write")
def annotation_mismatch(page: Page) -> Iterator[Problem]:
    """A tool that plainly acts says that it is read-only, so an agent may call it without asking."""
    for tool in page.tools:
        if tool.has_hint("readOnly") and (evidence := plainly_does(tool, gravely=False)):
            message = f"{tool.name} is marked read-only, but it acts: {evidence}."
            yield about(tool, message, "Remove readOnlyHint from its annotations.")


@rule(
    "consequential-hint-missing",
    Severity.WARNING,
    Topic.SAFETY,
    title="A risky tool lacks the consequential hint",
    advice=True,
)
def consequential_hint_missing(page: Page) -> Iterator[Problem]:
    """A script tool plainly pays, sends or deletes, and lacks the consequential hint."""
    for tool in page.tools:
        unmarked = tool.kind == "imperative" and not (tool.has_hint("consequential") or tool.has_hint("readOnly"))
        if unmarked and (evidence := plainly_does(tool, gravely=True)):
            message = f"{tool.name} pays, sends or deletes ({evidence}), but is not marked consequential."
            yield about(tool, message, "Add annotations: { consequentialHint: true }.")


@rule("description-injection", Severity.WARNING, Topic.SAFETY, title="A description gives agents orders")
def description_injection(page: Page) -> Iterator[Problem]:
    """A tool's text tells the agent to drop its instructions, to hide something, or to leak something."""
    for tool in page.tools:
        if words := next(filter(None, map(instruction_in, _texts(tool))), None):
            message = f'{tool.name} holds an instruction to the agent: "{words}".'
            yield about(tool, message, "Say only what the tool does. If you did not write this, find out who did.")


@rule("invisible-characters", Severity.WARNING, Topic.SAFETY, title="A tool has invisible characters")
def invisible_characters(page: Page) -> Iterator[Problem]:
    """A tool's text holds characters that an agent reads and a person cannot see."""
    for tool in page.tools:
        if found := [code for text in _texts(tool) for code in invisible_in(text)]:
            message = f"{tool.name} holds {count(len(found), 'invisible character')}: {listing(found)}."
            yield about(tool, message, "Retype the text. If you did not put them there, find out who did.")


def _texts(tool: Tool) -> Iterator[str]:
    waiting: list[object] = [tool.description, tool.title, tool.input_schema]
    for value in waiting:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            waiting += [*value, *value.values()] if isinstance(value, dict) else value
