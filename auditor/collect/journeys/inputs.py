"""What a call is given, and why it may not be made. Pure."""

from auditor.collect.journeys.verdicts import Verdict
from auditor.config.placeholders import Values
from auditor.config.steps import Step
from auditor.model.base import Json
from auditor.model.tools import Definition
from auditor.schema.parameters import parameters
from auditor.schema.sample_input import sample_input
from auditor.schema.validation import input_fault

NEEDS_PERSON = "its form has no toolautosubmit, so it waits for a person to submit it"


def arguments_of(step: Step, tool: Definition, values: Values) -> Json:
    """A required parameter that the step leaves out gets the value that its schema gives."""
    required = {each.path for each in parameters(tool.input_schema) if each.required}
    given: Json = values.in_data(step.input)
    stated = sample_input(tool.input_schema).values if required - given.keys() else {}
    return {name: value for name, value in stated.items() if name in required} | given


def needs_person(tool: Definition) -> bool:
    return tool.kind == "declarative" and not tool.has_hint("autosubmit")


def refusal(step: Step, tool: Definition, arguments: Json) -> Verdict | None:
    if not (tool.has_hint("readOnly") or step.allow_writes):
        return Verdict("refused", "it is not marked read-only", "not-read-only")
    if needs_person(tool):
        return Verdict("refused", NEEDS_PERSON, "needs-person")
    if fault := input_fault(tool.input_schema, arguments):
        return Verdict("refused", f"the input does not fit its schema: {fault}", "input")
    return None


def off_the_preview(origin: str) -> Verdict:
    return Verdict("refused", f"it would leave the preview for {origin}", "preview")
