"""Checking a value against a schema's normal form. What cannot be checked is never a fault."""

import difflib
import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from auditor.model.base import Json
from auditor.schema.formats import has_format
from auditor.schema.normal_form import (
    BOUND_KEYWORDS,
    TOO_COMPLEX,
    Bound,
    Schema,
    Variant,
    exact,
    key_of,
    kind_of,
    plain_number,
)
from auditor.schema.patterns import matches
from auditor.schema.reading import Budget, read, read_input
from auditor.text.sentences import clip, listing

_MAX_FAULTS = 3
_TYPO_SIMILARITY = 0.75
_ROUNDING = Fraction(1, 10**9)
"""A computed price may be this far from a multiple of its step."""
_NOT_A_PARAMETER, _TOO_COMPLEX = "is not a parameter", "is too complex to check"


class Fault(NamedTuple):
    """Its words come from the schema. They never quote the value."""

    path: str
    what: str
    is_certain: bool = True

    def sentence(self, whole: str = "the input") -> str:
        return f"{self.path or whole} {self.what}"


def input_fault(schema: Json | None, arguments: Json) -> str | None:
    """Why a tool would not take this input, or None. A misspelled name is a fault, even if the schema allows it."""
    faults = _input_faults(schema, arguments, is_strict=False)
    return listing((fault.sentence() for fault in faults if fault.is_certain), _MAX_FAULTS) or None


def contract_faults(schema: Json | None, arguments: Json) -> list[Fault]:
    """As `input_fault`, but formats count too, and so does each name that the schema does not declare."""
    return _input_faults(schema, arguments, is_strict=True)


def output_fault(schema: Json, result: object) -> str | None:
    """Where a result breaks the schema, or None. It holds nothing of the result, which may be private."""
    try:
        faults = Validator(hides_keys=True).faults(read(schema), result)
    except TOO_COMPLEX:
        return None
    return listing((fault.sentence("the result") for fault in faults if fault.is_certain), _MAX_FAULTS) or None


def _input_faults(root: Json | None, arguments: Json, *, is_strict: bool) -> list[Fault]:
    # TOML has dates, which are sent as text.
    schema, value = read_input(root), to_jsonable_python(arguments)
    validator = Validator(checks_formats=is_strict)
    try:
        undeclared = [
            each for each in validator.undeclared([schema], value) if is_strict or each.what != _NOT_A_PARAMETER
        ]
        named = {each.path for each in undeclared}
        return undeclared + [fault for fault in validator.faults(schema, value) if fault.path not in named]
    except TOO_COMPLEX:
        return [Fault("", _TOO_COMPLEX, is_certain=False)]


class Validator:
    """All the checks of one instance share one limit on their work."""

    def __init__(self, *, checks_formats: bool = False, hides_keys: bool = False) -> None:
        self._checks_formats, self._hides_keys, self._budget = checks_formats, hides_keys, Budget()

    def fits(self, schema: Schema | Variant, value: object) -> bool | None:
        """None if that depends on something that we cannot check."""
        return _verdict(self.faults(schema, value) if isinstance(schema, Schema) else [*self._in(schema, value, "")])

    def faults(self, schema: Schema, value: object, path: str = "") -> list[Fault]:
        """Of a union, those of the variants that the value comes closest to."""
        if not self._budget.allows():
            return [Fault(path, _TOO_COMPLEX, is_certain=False)]
        kind = kind_of(value)
        candidates = [variant for variant in schema.unlisted if variant.kind == kind]
        candidates += schema.listed.get(key_of(value), []) if schema.listed else []
        if not candidates:
            return [Fault(path, _what_is_wanted(schema, value))]
        attempts = []
        for variant in candidates:
            if not (found := list(self._in(variant, value, path))):
                return []
            attempts.append((_distance(variant, value, found), found))
        least = min(distance for distance, _ in attempts)
        closest, *rivals = (found for distance, found in attempts if distance == least)
        if others := [found[0].sentence("it") for found in rivals if found[0] != closest[0]]:
            closest[0] = closest[0]._replace(what=clip(", or ".join([closest[0].what, *dict.fromkeys(others)]), 200))
        return closest

    def undeclared(self, schemas: Sequence[Schema], value: object, path: str = "") -> Iterator[Fault]:
        """The names in a value that the variants which it fits do not declare."""
        self._budget.spend()
        variants = [variant for schema in schemas for variant in schema.of_kind(kind_of(value))]
        variants = [variant for variant in variants if self.fits(variant, value) is not False] or variants
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.undeclared([variant.item(index) for variant in variants], item, f"{path}[{index}]")
        elif isinstance(value, dict) and variants:
            declared = {name for variant in variants for name in variant.declared}
            is_free = bool(path) and not any(variant.lists_properties for variant in variants)
            unused = {name.lower(): name for name in sorted(declared - value.keys())}
            for name, child in value.items():
                if name in declared or is_free or any(variant.is_map for variant in variants):
                    yield from self.undeclared([variant.child(name) for variant in variants], child, _join(path, name))
                else:
                    close = difflib.get_close_matches(name.lower(), unused, 1, _TYPO_SIMILARITY)
                    hint = f" (did you mean {unused[close[0]]}?)" if close else ""
                    yield Fault(_join(path, name), _NOT_A_PARAMETER + hint)

    def _in(self, variant: Variant, value: Any, path: str) -> Iterator[Fault]:
        if not self._budget.allows():
            yield Fault(path, _TOO_COMPLEX, is_certain=False)
            return
        if variant.kind != kind_of(value) or (variant.values is not None and key_of(value) not in variant.values):
            yield Fault(path, "is another value")
            return
        for keyword, rule, holds in self._checks(variant, value):
            if not holds:
                what = f"must be of type {rule}" if keyword == "type" else f"breaks {keyword}: {clip(str(rule), 100)}"
                yield Fault(path, what, is_certain=holds is False)
        if isinstance(value, list) and (variant.prefix or not variant.items.is_anything):
            for index, item in enumerate(value):
                yield from self.faults(variant.item(index), item, f"{path}[{index}]")
        if isinstance(value, dict):
            yield from self._in_object(variant, value, path)
        for condition in variant.conditions:
            applies = None if condition.is_opaque else self.fits(condition.when, value)
            if applies is False:
                continue
            if condition.is_opaque or not condition.then.variants:
                yield Fault(path, f"does not fit the schema's {condition.keyword}", is_certain=bool(applies))
            else:
                found = self.faults(condition.then, value, path)
                yield from (fault._replace(is_certain=fault.is_certain and bool(applies)) for fault in found)

    def _checks(self, variant: Variant, value: Any) -> Iterator[tuple[str, object, bool | None]]:
        """Each keyword with its value in the schema, and whether it holds."""
        if variant.kind in BOUND_KEYWORDS:
            size = value if variant.kind == "number" else len(value)
            sides = zip((1, -1), BOUND_KEYWORDS[variant.kind], (variant.low, variant.high), strict=True)
            for sign, keyword, bound in sides:
                if Bound(sign * size) < bound:
                    yield keyword, bound.text(sign), False
        if variant.step and abs(value) < float("inf"):
            steps = exact(value) / variant.step
            if abs(steps - round(steps)) > _ROUNDING:
                yield (
                    ("type", "integer", False)
                    if variant.step == 1
                    else ("multipleOf", plain_number(variant.step), False)
                )
        for pattern in sorted(variant.patterns):
            yield "pattern", pattern, matches(pattern, value) if self._budget.allows() else None
        for name in sorted(variant.formats) if self._checks_formats else ():
            yield "format", name, has_format(value, name)
        if variant.is_unique:
            yield "uniqueItems", "true", len(set(map(key_of, value))) == len(value)

    def _in_object(self, variant: Variant, value: Json, path: str) -> Iterator[Fault]:
        yield from (Fault(_join(path, name), "is missing") for name in variant.required if name not in value)
        for name, child in value.items():
            # The keys of a map, such as e-mail addresses, are data too.
            is_hidden = self._hides_keys and name not in variant.properties
            schema, place = variant.child(name), _join(path, "*" if is_hidden else name)
            is_allowed = bool(schema.variants) and (variant.names.is_anything or self.fits(variant.names, name))
            if not is_allowed:
                fault = (
                    (path, "has a property that the schema does not allow") if is_hidden else (place, _NOT_A_PARAMETER)
                )
                yield Fault(*fault, is_certain=is_allowed is False)
            if schema.variants and not schema.is_anything:
                yield from self.faults(schema, child, place)


def _verdict(faults: Sequence[Fault]) -> bool | None:
    return False if any(fault.is_certain for fault in faults) else None if faults else True


def _distance(variant: Variant, value: object, faults: Sequence[Fault]) -> tuple[bool, int, int]:
    """An object is closest to the variant whose tag it has."""
    children = ((variant.child(name), child) for name, child in value.items()) if isinstance(value, dict) else ()
    wrong_tags = sum(
        len(each.listed) == 1 and not each.unlisted and key_of(child) not in each.listed for each, child in children
    )
    return _verdict(faults) is False, wrong_tags, len(faults)


def _what_is_wanted(schema: Schema, value: object) -> str:
    if schema.listed and (not schema.unlisted or schema.of_kind(kind_of(value))):
        values = [json.loads(key) for key in list(schema.listed)[:50]]
        return f"must be one of {clip(json.dumps(values, ensure_ascii=False), 100)}"
    types = dict.fromkeys(variant.type_name for variant in schema.variants if variant.values != {})
    return f"must be of type {' or '.join(types)}" if types else "can have no value that fits"


def _join(path: str, name: str) -> str:
    return f"{path}.{clip(name, 60)}" if path else clip(name, 60)
