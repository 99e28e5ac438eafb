"""The steps of a scenario or a login, and the calls in `[[sites.calls]]`."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from auditor.config.placeholders import Values, is_date, is_placeholder, names_in
from auditor.config.values import Duration, Secret, Section, Texts, suggestion
from auditor.model.base import Json, canonical, utcnow
from auditor.model.journeys import Action
from auditor.text.sentences import listing

MAX_JOURNEY_STEPS = 50


def _stand_ins(template: str) -> Values:
    """For checking the syntax of a text whose values are not known yet."""
    return Values(dict.fromkeys(names_in(template), 0), utcnow().date())


def _as_json(value: Any) -> Any:
    """TOML has dates and times, which JSON writes as text."""
    if isinstance(value, dict):
        return {key: _as_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child) for child in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("JSON has no nan or inf")
    return value.isoformat() if isinstance(value, date | time) else value


def _with_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_secrets(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_with_secrets(child) for child in value]
    return secret if isinstance(value, str) and (secret := Secret(value)).variables else value


def _json_path(path: str) -> str:
    # Imported here, because most configs have no path.
    import jsonpath

    try:
        jsonpath.compile(_stand_ins(path).in_path(path), strict=True)
    except jsonpath.JSONPathError as error:
        raise ValueError(f'{path!r} is not a JSONPath ({error.message}); write one like "$.items[0].id"') from None
    return path


def _regex_with_group(pattern: str) -> str:
    try:
        has_group = re.compile(_stand_ins(pattern).in_regex(pattern)).groups
    except (re.error, OverflowError) as error:
        raise ValueError(f"{pattern!r} is not a regex: {error}") from None
    if not has_group:
        raise ValueError(f"{pattern!r} has no group; put the part to capture in (parentheses)")
    return pattern


def _value_or_schema(wanted: Any) -> Any:
    if not isinstance(wanted, dict):
        return wanted
    from jsonschema import Draft202012Validator as Validator

    # A schema ignores a keyword that it does not know, so a misspelled one would pass every result.
    keywords = {*Validator.VALIDATORS, "then", "else", "minContains", "maxContains", "$defs", "$schema", "description"}
    if unknown := sorted(wanted.keys() - keywords):
        hint = suggestion(unknown[0], keywords) or "; to compare with a table, write { const = { ... } }"
        raise ValueError(f"a table here is a JSON Schema, and {unknown[0]!r} is none of its keywords{hint}")
    for error in Validator(Validator.META_SCHEMA, format_checker=Validator.FORMAT_CHECKER).iter_errors(wanted):
        if not is_placeholder(error.instance):
            raise ValueError(f"this is not a JSON Schema: {'.'.join(map(str, error.path))}: {error.message}")
    return wanted


def _capture_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w-]*", name) or is_date(name):
        raise ValueError('a name has letters, digits, _ and -, starts with a letter, and is not "today"')
    return name


JsonPath = Annotated[str, AfterValidator(_json_path)]
Input = Annotated[Json, AfterValidator(_as_json)]


class Capture(Section):
    """Where in a result a value is. A bare text in the config is its `path`."""

    path: JsonPath | None = None
    regex: Annotated[str, AfterValidator(_regex_with_group)] | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("write a JSONPath, or { regex = '...' }")
        return self

    def __str__(self) -> str:
        return self.path or f"the regex {self.regex}"


def _as_capture(value: object) -> object:
    return {"path": value} if isinstance(value, str) else value


class CallSettings(Section):
    """What a call's step and an entry in `[[sites.calls]]` share."""

    input: Input = {}
    contains: Texts = []
    result: dict[JsonPath, Annotated[Any, AfterValidator(_as_json), AfterValidator(_value_or_schema)]] = {}
    within: Duration = timedelta(seconds=5)
    allow_writes: bool = False


class Step(CallSettings):
    goto: str | None = Field(default=None, min_length=1)
    click: str | None = Field(default=None, min_length=1)
    fill: str | None = Field(default=None, min_length=1)
    value: Secret | None = None
    wait: str | None = Field(default=None, min_length=1)
    call: str | None = Field(default=None, min_length=1)
    input: Annotated[Input, AfterValidator(_with_secrets)] = {}
    capture: dict[Annotated[str, AfterValidator(_capture_name)], Annotated[Capture, BeforeValidator(_as_capture)]] = {}
    always: bool = False

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if len(self.model_fields_set & set(get_args(Action))) != 1:
            raise ValueError(f"a step has exactly one of {listing(get_args(Action))}")
        if (self.fill is None) != (self.value is None):
            raise ValueError("fill and value go together")
        if not self.call and (misplaced := self.model_fields_set & {*CallSettings.model_fields, "capture"}):
            raise ValueError(f"only a step with call takes {listing(sorted(misplaced))}")
        return self

    @property
    def action(self) -> Action:
        return next(action for action in get_args(Action) if getattr(self, action))  # type: ignore[no-any-return]

    @property
    def target(self) -> str:
        """The tool, address or selector, as the config writes it."""
        return str(getattr(self, self.action))

    @property
    def names_used(self) -> list[str]:
        """Of the captured values that the step needs."""
        captures = [each.path or each.regex for each in self.capture.values()]
        parts = [self.target, self.value, self.input, self.contains, list(self.result), self.result, captures]
        return [name for name in names_in(parts) if not is_date(name)]

    @property
    def has_secrets(self) -> bool:
        return any(secret.variables for secret in _secrets([self.value, self.input]))

    def __str__(self) -> str:
        return f"{self.action} {self.target}"


def _secrets(value: object) -> Iterator[Secret]:
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _secrets(child)


def has_calls(steps: Sequence[Step]) -> bool:
    return any(step.call for step in steps)


def _runnable(steps: list[Step]) -> list[Step]:
    if not has_calls(steps):
        return steps
    if len(steps) > MAX_JOURNEY_STEPS:
        raise ValueError(f"a journey has at most {MAX_JOURNEY_STEPS} steps, and this one has {len(steps)}")
    captured: set[str] = set()
    for number, step in enumerate(steps, 1):
        if unknown := [name for name in step.names_used if name not in captured]:
            hint = suggestion(unknown[0], [*captured, "today", "today+14d"])
            raise ValueError(f"step {number} uses {{{{{unknown[0]}}}}}, which no earlier step captures{hint}")
        captured |= step.capture.keys()
    return steps


Steps = Annotated[list[Step], AfterValidator(_runnable)]


class OnPage(Section):
    tool: str
    page: str | None = None
    scenario: str | None = None


class Call(OnPage, CallSettings):
    @property
    def step(self) -> Step:
        settings = {name: getattr(self, name) for name in CallSettings.model_fields}
        return Step.model_construct(call=self.tool, **settings)


def scenario_and_step(table: Json, location: Sequence[str | int]) -> str:
    """Like `scenario "buy", step 2`, for an error at this place in the config. Empty outside a scenario."""
    words, node, key = [], table, None
    for part in location:
        try:
            node = node[part]  # type: ignore[index]
        except (LookupError, TypeError):
            break
        if key == "scenarios" and isinstance(node, dict) and isinstance(node.get("name"), str):
            words.append(f"scenario {canonical(node['name'])}")
        elif key == "steps" and words and isinstance(part, int):
            words.append(f"step {part + 1}")
        key = part
    return ", ".join(words)
