"""A schema by its meaning: a union of single values and of open types, whatever its spelling."""

import json
import math
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from auditor.model.base import Json, canonical
from auditor.schema.parameters import follow, of_type

NOTES = ("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_NUMERIC = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
KEYWORDS_BY_TYPE = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": (*_NUMERIC, "format"),
    "number": (*_NUMERIC, "format"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems"),
    "object": ("properties", "required", "additionalProperties", "minProperties", "maxProperties"),
}
_SHAPES: dict[str, Any] = {
    **dict.fromkeys((*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"), (int, float)),
    **dict.fromkeys(("pattern", "format"), str),
    **dict.fromkeys(("items", "additionalProperties"), (dict, bool)),
    **dict.fromkeys(("prefixItems", "required", "enum", "allOf", "anyOf", "oneOf"), list),
    "properties": dict,
    "uniqueItems": bool,
    "type": (str, list),
}
_ALL_TYPES = frozenset([*KEYWORDS_BY_TYPE, "boolean", "null"])
_MEANINGLESS = ("$schema", "$id", "$comment", "$defs", "definitions")
_UNORDERED = ("required", "enum", "type", "anyOf", "oneOf", "allOf")
_MAX_STEPS = 200_000


class TooComplexError(Exception):
    """References can make a small schema expand to an enormous one."""


@dataclass
class Variant:
    """One way to satisfy a schema, free of references and combinators."""

    types: frozenset[str] = _ALL_TYPES
    values: dict[str, Any] | None = None
    keywords: Json = field(default_factory=dict)
    notes: dict[str, frozenset[str]] = field(default_factory=dict)
    unknown: frozenset[tuple[str, str]] = frozenset()


@dataclass
class Meaning:
    values: dict[str, Variant] = field(default_factory=dict)
    """By their canonical JSON."""
    open_types: list[tuple[str, Variant]] = field(default_factory=list)


class Reader:
    """Reads the schemas within one root."""

    def __init__(self, root: Json) -> None:
        self._root, self._steps = root, 0

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise TooComplexError

    def meaning(self, schema: Any) -> Meaning:
        found = Meaning()
        for variant in self._variants(schema, ()):
            # Booleans and null have so few values that we list them.
            for value in (True, False, None) if variant.values is None else variant.values.values():
                if admits(variant, value) is not False:
                    # Where several variants hold a value, the order in which they are written must not matter.
                    candidates = (variant, found.values.get(key_of(value), variant))
                    found.values[key_of(value)] = max(candidates, key=_fingerprint)
            kinds = variant.types - {"integer"} if "number" in variant.types else variant.types
            if variant.values is None:
                found.open_types += [(kind, variant) for kind in sorted(kinds & KEYWORDS_BY_TYPE.keys())]
        return found

    def expanded(self, value: Any, above: tuple[str, ...] = ()) -> Any:
        """A value that we do not understand, with local references replaced and unordered lists sorted."""
        self.spend()
        if isinstance(value, list):
            return [self.expanded(each, above) for each in value]
        if not isinstance(value, dict):
            return _normalized(value)
        result = {key: self.expanded(child, above) for key, child in value.items()}
        result |= {key: sorted(result[key], key=canonical) for key in _UNORDERED if isinstance(result.get(key), list)}
        target = follow(self._root, value.get("$ref"))
        if target is not None and value["$ref"] not in above:
            result["$ref"] = self.expanded(target, (*above, value["$ref"]))
        return result["$ref"] if target is not None and len(result) == 1 else result

    def _variants(self, schema: Any, above: tuple[str, ...]) -> list[Variant]:
        self.spend()
        if not isinstance(schema, dict):
            return [] if schema is False else [Variant() if schema is True else self._unknown("schema", schema)]
        schema = _modern(schema)
        target = follow(self._root, schema.get("$ref"))
        parts = [self._variants(part, above) for part in of_type(schema, "allOf", list)]
        if target is not None and schema["$ref"] not in above:
            parts.append(self._variants(target, (*above, schema["$ref"])))
        elif target is None and "$ref" in schema:
            parts.append([self._unknown("$ref", schema["$ref"])])
        for keyword in ("anyOf", "oneOf"):
            if isinstance(schema.get(keyword), list):
                options = [self._variants(option, above) for option in schema[keyword]]
                parts.append([variant for option in options for variant in option])
                if keyword == "oneOf" and not self._disjoint(options):
                    parts.append([self._unknown("oneOf", sorted(self.expanded(schema["oneOf"]), key=canonical))])
        variants = [self._without_combinators(schema)]
        for part in parts:
            self.spend(len(variants) * len(part))
            variants = [self._both(one, other) for one in variants for other in part]
        return variants

    def _unknown(self, keyword: str, value: Any) -> Variant:
        return Variant(unknown=frozenset([(keyword, canonical(self.expanded(value)))]))

    def _without_combinators(self, schema: Json) -> Variant:
        variant = Variant()
        for keyword, value in schema.items():
            if keyword in NOTES:
                variant.notes[keyword] = frozenset([key_of(value)])
            elif keyword == "const":
                continue
            elif not _well_formed(keyword, value):
                if keyword not in (*_MEANINGLESS, "$ref"):
                    variant.unknown |= self._unknown(keyword, value).unknown
            elif keyword == "type":
                named = {value} if isinstance(value, str) else set(value)
                variant.types = frozenset(named | ({"integer"} if "number" in named else set()))
            elif keyword == "enum":
                self.spend(len(value) // 10)
                variant.values = {key_of(each): each for each in value}
            elif keyword not in _UNORDERED or keyword == "required":
                variant.keywords[keyword] = value
        constant = Variant(values={key_of(schema["const"]): schema["const"]}) if "const" in schema else Variant()
        return self._both(variant, constant)

    def _both(self, one: Variant, other: Variant) -> Variant:
        small, large = sorted((one.values, other.values), key=lambda each: math.inf if each is None else len(each))
        values = small if small is None or large is None else {k: v for k, v in small.items() if k in large}
        both = Variant(one.types & other.types, values, one.keywords | other.keywords, {}, one.unknown | other.unknown)
        for note in one.notes.keys() | other.notes.keys():
            both.notes[note] = one.notes.get(note, frozenset()) | other.notes.get(note, frozenset())
        for keyword in one.keywords.keys() & other.keywords.keys():
            pair = sorted((one.keywords[keyword], other.keywords[keyword]), key=canonical)
            both.keywords[keyword] = _conjunction(keyword, *pair)
            if keyword in ("pattern", "format", "multipleOf", "prefixItems") and pair[0] != pair[1]:
                both.unknown |= self._unknown(keyword, pair[1]).unknown
        # Each of these keywords depends on another keyword of the same schema, which merging would change.
        for closing, listing in (("additionalProperties", "properties"), ("items", "prefixItems")):
            for closed, beside in ((one.keywords, other.keywords), (other.keywords, one.keywords)):
                if closed.get(closing, True) not in (True, {}) and not _within(beside, closed, listing):
                    both.unknown |= self._unknown("allOf", [closed.get(listing), closed[closing]]).unknown
        return both

    def _disjoint(self, options: list[list[Variant]]) -> bool:
        """Whether no value can satisfy two options, which makes `oneOf` another spelling of `anyOf`."""
        keys = [key for option in options for key in {key for each in option for key in each.values or ()}]
        if all(variant.values is not None for option in options for variant in option):
            return len(keys) == len(set(keys))
        self.spend(len(options) ** 2)
        return all(self._apart(a, b) for one, other in combinations(options, 2) for a in one for b in other)

    def _apart(self, one: Variant, other: Variant) -> bool:
        both = self._both(one, other)
        if both.values is not None:
            return all(admits(both, value) is False for value in both.values.values())
        tags = [name for name in both.keywords.get("required", []) if name in both.keywords.get("properties", {})]
        # Objects are distinguished by a required property whose constants differ.
        return not both.types or (
            both.types == {"object"}
            and any(self.meaning(both.keywords["properties"][tag]) == Meaning() for tag in tags)
        )


def key_of(value: Any) -> str:
    return canonical(_normalized(value))


def admits(variant: Variant, value: Any) -> bool | None:
    """None where the answer depends on a site's pattern, or on the contents of the value."""
    kind = type_of(value)
    if kind not in variant.types:
        return False
    rules = {key: rule for key, rule in variant.keywords.items() if key in KEYWORDS_BY_TYPE.get(kind, ())}
    size = len(value) if isinstance(value, str | list | dict) else value
    for keyword, bound in rules.items():
        beyond = (keyword in LOWER_BOUNDS and size < bound) or (keyword in UPPER_BOUNDS and size > bound)
        if beyond or (keyword.startswith("exclusive") and size == bound):
            return False
    return None if rules.keys() - {*LOWER_BOUNDS, *UPPER_BOUNDS} else True


def type_of(value: Any) -> str:
    kinds = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return kinds.get(type(_normalized(value)), "null")


def _normalized(value: Any) -> Any:
    """The value with whole floats as integers, since JSON Schema takes 1.0 for 1."""
    if isinstance(value, dict | list):
        return json.loads(json.dumps(value), parse_float=lambda text: _normalized(float(text)))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _modern(schema: Json) -> Json:
    """The spellings of drafts 4 and 7 as those of 2020-12."""
    schema = dict(schema)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.pop("additionalItems", True)
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    return schema


def _well_formed(keyword: str, value: Any) -> bool:
    if not isinstance(value, _SHAPES.get(keyword, ())):
        return False
    if keyword in ("type", "required"):
        names = [value] if isinstance(value, str) else value
        return all(isinstance(name, str) and (keyword == "required" or name in _ALL_TYPES) for name in names)
    if keyword in (*LOWER_BOUNDS, *UPPER_BOUNDS, "multipleOf"):
        # To Python, true is a number too.
        is_number = not isinstance(value, bool) and abs(value) < math.inf
        return is_number and (keyword != "multipleOf" or value > 0)
    return True


def _conjunction(keyword: str, one: Any, other: Any) -> Any:
    if keyword == "properties":
        return one | other | {name: {"allOf": [one[name], other[name]]} for name in one.keys() & other.keys()}
    if keyword == "required":
        return [*one, *other]
    if keyword in ("items", "additionalProperties"):
        return {"allOf": [one, other]}
    return (
        max(one, other)
        if keyword in (*LOWER_BOUNDS, "uniqueItems")
        else min(one, other)
        if keyword in UPPER_BOUNDS
        else one
    )


def _within(inner: Json, outer: Json, keyword: str) -> bool:
    if keyword == "properties":
        return bool(inner.get(keyword, {}).keys() <= outer.get(keyword, {}).keys())
    return len(inner.get(keyword, [])) <= len(outer.get(keyword, []))


def _fingerprint(variant: Variant) -> str:
    notes = {note: sorted(texts) for note, texts in variant.notes.items()}
    return canonical([-len(variant.unknown), notes, sorted(variant.unknown), sorted(variant.keywords)])
