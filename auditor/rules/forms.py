"""Forms that are tools."""

from collections.abc import Iterator

from auditor.model.report import Severity
from auditor.model.visit import FormIssue
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.text.sentences import listing

_MAX_NAMED = 3
_ISSUES = {
    "MissingToolName": ("has a tooldescription but no toolname", "Add a toolname attribute to the form."),
    "MissingToolDescription": ("has no tooldescription", "Add a tooldescription attribute to the form."),
    "RequiredParameterMissingName": ("is required but has no name", "Add a name attribute to the field."),
    "ParameterMissingName": ("has no name", "Add a name attribute to the field."),
    "ParameterMissingTitleAndDescription": ("has no description", "Give the field a label or a toolparamdescription."),
}


def explain_issue(issue: FormIssue) -> tuple[str, str]:
    unknown = (f"raises {issue.kind}", "See the Issues panel of Chrome's DevTools.")
    what, fix = _ISSUES.get(issue.kind.removeprefix("FormModelContext"), unknown)
    return f"{issue.element} {what}.", fix


@rule("form-invalid", Severity.WARNING, Topic.FORMS, title="A tool form is invalid")
def form_invalid(page: Page) -> Iterator[Problem]:
    """The browser raises an issue on a tool form: a name or description is missing from it or from a field."""
    for kind in dict.fromkeys(issue.kind for issue in page.visit.form_issues):
        explained = [explain_issue(issue) for issue in page.visit.form_issues if issue.kind == kind]
        message, total = " ".join(text for text, _ in explained[:_MAX_NAMED]), page.visit.form_issue_counts.get(kind, 0)
        if total > _MAX_NAMED:
            message += f" The page has {total - _MAX_NAMED:,} more with this fault, {total:,} in all."
        yield Problem(message, fix=explained[0][1], subject=kind)


@rule(
    "form-required-hidden",
    Severity.WARNING,
    Topic.FORMS,
    title="A required field looks optional to agents",
    advice=True,
)
def form_required_hidden(page: Page) -> Iterator[Problem]:
    """A field is marked as required for people, but optional in the schema; or a `novalidate` tool form has fields
    and requires none."""
    for frame in page.visit.frames:
        schemas = {tool.name: tool.input_schema or {} for tool in frame.tools if tool in page.tools}
        for form in (form for form in frame.forms if form.tool in schemas):
            required, offered = schemas[form.tool].get("required", []), schemas[form.tool].get("properties", {})
            fields = [field for field in form.fields if field.name in offered]
            hidden = [field.name for field in fields if field.marked_required and field.name not in required]
            if hidden:
                message = f"The form {form.tool} marks {listing(hidden)} as required for people, but not for agents."
            elif form.novalidate and fields and not required:
                message = f"The form {form.tool} validates by script, so agents are told that every field is optional."
            else:
                continue
            fix = "Add the required attribute to each field that must be filled; novalidate can stay."
            yield Problem(message, fix=fix, subject=form.tool, tools=[form.tool])
