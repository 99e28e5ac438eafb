"""How well the tools are described to an agent."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from auditor.model.base import canonical
from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.schema.parameters import parameters
from auditor.text.sentences import clip, listing
from auditor.web.urls import without_query

MAX_TOOLS = 40
NAME_LENGTH = 30
DESCRIPTION_LENGTH = 500
PARAMETER_DESCRIPTION_LENGTH = 150


def tool_problem(tool: Tool, message: str, fix: str) -> Problem:
    return Problem(message, fix, subject=tool.name, tools=[tool.name])


@rule("schema-invalid", Severity.WARNING, Topic.QUALITY, title="A tool's schema is invalid")
def schema_invalid(page: Page) -> Iterator[Problem]:
    """An input schema is not JSON Schema, by the draft that it names, or else by draft 7."""
    for tool in page.tools:
        if tool.kind == "imperative" and tool.input_schema and (fault := _schema_fault(canonical(tool.input_schema))):
            where, what = fault
            yield tool_problem(
                tool, f"The input schema of {tool.name} is invalid: {what}.", f"Correct {where} in inputSchema."
            )


@lru_cache(maxsize=256)
def _schema_fault(text: str) -> tuple[str, str] | None:
    # Imported here, because it is slow to load. No format is checked, so no pattern is compiled.
    from jsonschema.validators import Draft7Validator, validator_for

    schema = json.loads(text)
    # Draft 7 knows the keywords that tools use, old spellings too, but calls $defs definitions.
    schema = {"definitions": schema.get("$defs", {})} | schema
    declared = validator_for(schema, Draft7Validator) if isinstance(schema.get("$schema"), str) else Draft7Validator
    try:
        error = next(declared(declared.META_SCHEMA).iter_errors(schema), None)
    except RecursionError:
        return None
    if error is None:
        return None
    where = ".".join(map(str, error.absolute_path)) or "the root"
    if "$defs" in schema:
        where = where.replace("definitions.", "$defs.")
    return where, f"{where} cannot be {clip(json.dumps(error.instance, ensure_ascii=False), 80)}"


@rule("too-many-tools", Severity.WARNING, Topic.QUALITY, title="The page has too many tools", advice=True)
def too_many_tools(page: Page) -> Iterator[Problem]:
    """A page has more than 40 tools, which crowd an agent's context and blur its choice."""
    if len(page.visit.tools) > MAX_TOOLS:
        yield Problem(
            f"The page registers {len(page.visit.tools)} tools; agents choose badly among more than {MAX_TOOLS}.",
            fix="Merge tools that are alike, and register each only in the state where it can be used.",
        )


@rule("name-too-long", Severity.WARNING, Topic.QUALITY, title="A name is too long", advice=True)
def name_too_long(page: Page) -> Iterator[Problem]:
    """A tool's name is longer than the 30 characters that Chrome advises."""
    for tool in page.tools:
        if len(tool.name) > NAME_LENGTH:
            message = f"The name {tool.name} has {len(tool.name)} characters."
            yield tool_problem(tool, message, f"Shorten it to {NAME_LENGTH}.")


@rule("description-too-long", Severity.WARNING, Topic.QUALITY, title="A description is too long", advice=True)
def description_too_long(page: Page) -> Iterator[Problem]:
    """A description is longer than Chrome advises: 500 characters for a tool, 150 for a parameter."""
    for tool in page.tools:
        texts = [(tool.name, tool.description, DESCRIPTION_LENGTH)]
        for each in parameters(tool.input_schema):
            texts.append((f"{tool.name}'s parameter {each.path}", each.description, PARAMETER_DESCRIPTION_LENGTH))
        if long := [f"{what} ({len(text):,} characters)" for what, text, limit in texts if len(text) > limit]:
            fix = f"Keep a tool to {DESCRIPTION_LENGTH} characters, and a parameter to {PARAMETER_DESCRIPTION_LENGTH}."
            yield tool_problem(tool, f"The description is too long for {listing(long)}.", fix)


@rule("parameter-undescribed", Severity.WARNING, Topic.QUALITY, title="A parameter has no description", advice=True)
def parameter_undescribed(page: Page) -> Iterator[Problem]:
    """A top-level parameter of a script tool has no description, and no values or fields that explain it. A title
    counts as a description unless it only repeats the name."""
    for tool in page.tools:
        found = parameters(tool.input_schema) if tool.kind == "imperative" else []
        bare = [each.path for each in found if each.depth == 0 and not (each.description or each.values or each.nests)]
        if bare:
            verb = "is" if len(bare) == 1 else "are"
            message = f"{tool.name} does not say what {listing(bare)} {verb} for."
            yield tool_problem(tool, message, "Add a description to each parameter in inputSchema.")


@rule("duplicate-tool-name", Severity.WARNING, Topic.QUALITY, title="Two tools have the same name")
def duplicate_tool_name(page: Page) -> Iterator[Problem]:
    """Two frames of a page offer tools of one name, so an agent may call the wrong one."""
    named: defaultdict[str, list[Tool]] = defaultdict(list)
    for tool in page.tools:
        named[tool.name].append(tool)
    for name, tools in named.items():
        if len(tools) > 1:
            message = f"{len(tools)} tools are named {name}, in {listing(without_query(tool.frame) for tool in tools)}."
            yield tool_problem(tools[0], message, "Give each a name of its own, or register it in one frame only.")
