"""Tools that mislead an agent, or put its user at risk."""

from collections.abc import Iterator

from auditor.model.report import Severity
from auditor.rules.page import Page
from auditor.rules.quality import tool_problem
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.sensitive import sensitive_parameters
from auditor.rules.wording import instructions_in, invisible_in, texts_of
from auditor.text.actions import sign_of_consequence, sign_of_writing
from auditor.text.sentences import clip, count, listing
from auditor.web.urls import host_of, is_local

CHECK_LIBRARY = "If your code already sets the hint, check that your WebMCP library passes it on to registerTool."
_SENSITIVE_FIXES = {
    "imperative": "Remove that from inputSchema, and let the person type it into the page.",
    "declarative": "Move that into a form with no toolname, so that the person types it.",
}


@rule("annotation-mismatch", Severity.WARNING, Topic.SAFETY, title="A read-only tool seems to write")
def annotation_mismatch(page: Page) -> Iterator[Problem]:
    """A tool is marked read-only, so an agent may call it without asking, but its name or description says that it
    changes something."""
    for tool in page.tools:
        if tool.has_hint("readOnly") and (sign := sign_of_writing(tool)):
            message = f"{tool.name} is marked read-only, but it seems to write: {sign}."
            yield tool_problem(tool, message, "Remove readOnlyHint from its annotations.")


@rule(
    "consequential-hint-missing",
    Severity.WARNING,
    Topic.SAFETY,
    title="A risky tool lacks the consequential hint",
    advice=True,
)
def consequential_hint_missing(page: Page) -> Iterator[Problem]:
    """A script tool's name or description says that it pays, sends or deletes, but it lacks the consequential hint."""
    for tool in page.tools:
        unmarked = tool.kind == "imperative" and not (tool.has_hint("consequential") or tool.has_hint("readOnly"))
        if unmarked and (sign := sign_of_consequence(tool)):
            message = (
                f"{tool.name} seems to do something that is hard to undo ({sign}), but is not marked consequential."
            )
            yield tool_problem(tool, message, f"Add `annotations: {{ consequentialHint: true }}`. {CHECK_LIBRARY}")


@rule("sensitive-parameter", Severity.WARNING, Topic.SAFETY, title="A tool takes a secret from the agent")
def sensitive_parameter(page: Page) -> Iterator[Problem]:
    """A tool takes a card number or its security code, a password or a one-time code. The value then passes through
    the agent's model, and may stay in its logs."""
    for frame in page.visit.frames:
        fields = {form.tool: form.fields for form in frame.forms}
        for tool in (tool for tool in frame.tools if tool in page.tools):
            if found := sensitive_parameters(tool, fields.get(tool.name, [])):
                secrets = listing(f"{kind} ({clip(path, 60)})" for path, kind in found.items())
                message = f"{tool.name} takes {secrets} from the agent."
                if tool.has_hint("autosubmit"):
                    message += " The form also submits by itself, so no person checks it first."
                yield tool_problem(tool, message, _SENSITIVE_FIXES[tool.kind])


@rule("debugging-tool", Severity.WARNING, Topic.SAFETY, title="A debugging tool is in production", advice=True)
def debugging_tool(page: Page) -> Iterator[Problem]:
    """A tool has the `debugging` annotation, which marks it as meant for developers. This is not checked on localhost
    or in a forced visit."""
    if page.evidence.job.forced or is_local(host_of(page.top.url)):
        return
    for tool in page.tools:
        if tool.has_hint("debugging"):
            message = f"{tool.name} is marked as a debugging tool, but every visitor gets it."
            yield tool_problem(tool, message, "Register it only in development builds.")


@rule("description-injection", Severity.WARNING, Topic.SAFETY, title="A description gives agents orders")
def description_injection(page: Page) -> Iterator[Problem]:
    """A tool's text tells the agent to drop its instructions, to hide something, or to leak something."""
    for tool in page.tools:
        if words := next(instructions_in(tool), None):
            message = f'{tool.name} holds an instruction to the agent: "{words}".'
            yield tool_problem(
                tool, message, "Say only what the tool does. If you did not write this, find out who did."
            )


@rule("invisible-characters", Severity.WARNING, Topic.SAFETY, title="A tool has invisible characters")
def invisible_characters(page: Page) -> Iterator[Problem]:
    """A tool's text holds characters that an agent reads and a person cannot see."""
    for tool in page.tools:
        if found := [code for text in texts_of(tool) for code in invisible_in(text)]:
            message = f"{tool.name} holds {count(len(found), 'invisible character')}: {listing(found)}."
            yield tool_problem(tool, message, "Retype the text. If you did not put them there, find out who did.")
