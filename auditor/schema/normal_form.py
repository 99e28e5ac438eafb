"""A schema by its meaning, whatever its spelling: a union of variants, each of one type."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, reduce
from operator import and_
from typing import Any, Literal, NamedTuple, Protocol, get_args

from auditor.model.base import canonical
from auditor.schema.patterns import matches

Kind = Literal["string", "number", "boolean", "array", "object", "null"]
KINDS: tuple[Kind, ...] = get_args(Kind)
BOUND_KEYWORDS: dict[Kind, tuple[str, str]] = {
    "string": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_KINDS_BY_CLASS: dict[type, Kind] = {
    str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object",
}  # fmt: skip


class TooComplexError(Exception):
    """References can make a small schema expand to an enormous one."""


class CircularError(TooComplexError):
    """The meaning of a schema is asked for while it is being read."""


TOO_COMPLEX = (TooComplexError, RecursionError)
"""What any use of a schema may raise."""


class Reader(Protocol):
    """The reader of the document that a schema is part of."""

    def schema(self, *parts: Any) -> "Schema": ...
    def variants(self, parts: Sequence[Any]) -> list["Variant"]: ...
    def source(self, parts: Sequence[Any]) -> str: ...


@dataclass(frozen=True, eq=False)
class Schema:
    """A value must fit all of `parts`. They are read only when needed, so a schema may refer to itself."""

    parts: tuple[Any, ...] = ()
    reader: Reader | None = None

    def __and__(self, other: "Schema") -> "Schema":
        return self.reader.schema(*self.parts, *other.parts) if self.reader else other

    def narrowed(self, part: Any) -> "Schema":
        assert self.reader
        return self.reader.schema(*self.parts, part)

    @cached_property
    def variants(self) -> list["Variant"]:
        """A value must fit one of them."""
        return self.reader.variants(self.parts) if self.reader else [Variant(kind) for kind in KINDS]

    @cached_property
    def source(self) -> str:
        """The JSON of the schema and of all that it refers to. Schemas with the same source mean the same."""
        return self.reader.source(self.parts) if self.reader else ""

    @cached_property
    def listed(self) -> dict[str, list["Variant"]]:
        """The variants that list a value, by the key of that value."""
        holders: dict[str, list[Variant]] = {}
        for variant in self.variants:
            for key in variant.values or ():
                holders.setdefault(key, []).append(variant)
        return holders

    @cached_property
    def unlisted(self) -> list["Variant"]:
        return [variant for variant in self.variants if variant.values is None]

    @property
    def is_anything(self) -> bool:
        return all(part is True or part == {} for part in self.parts)

    def of_kind(self, kind: Kind) -> list["Variant"]:
        return [variant for variant in self.variants if variant.kind == kind]


ANYTHING = Schema()


class Bound(NamedTuple):
    """An upper limit is stored negated, so that of two bounds the greater is always the tighter."""

    limit: float | Fraction = -math.inf
    is_exclusive: bool = False

    def text(self, sign: int) -> str:
        """`sign` is -1 for an upper bound. The text is empty if there is no limit."""
        if self.limit == -math.inf:
            return ""
        return f"{plain_number(sign * self.limit)}{' (exclusive)' if self.is_exclusive else ''}"


class Condition(NamedTuple):
    """A value that fits `when` must also fit `then`. `not`, `if`, `contains` and their like all come to this."""

    keyword: str
    when: Schema
    then: Schema
    subject: str = ""
    """What it is about, if the keyword has several entries."""
    is_opaque: bool = False
    """We cannot check it. `when` then only holds its JSON, to tell it from another."""


@dataclass(frozen=True)
class Variant:
    """One way to fit a schema, free of references and combinators. An integer is a number whose step is whole."""

    kind: Kind
    values: Mapping[str, Any] | None = None
    """The only values, by their keys, if it lists them."""
    low: Bound = field(default=Bound())
    high: Bound = field(default=Bound())
    """Of a number, the bounds are on its value. Of the other kinds, they are on the length."""
    step: Fraction | None = None
    patterns: frozenset[str] = frozenset()
    formats: frozenset[str] = frozenset()
    prefix: tuple[Schema, ...] = ()
    items: Schema = ANYTHING
    """For the items after those of `prefix`."""
    is_unique: bool = False
    properties: Mapping[str, Schema] = field(default_factory=dict)
    patterned: Mapping[str, Schema] = field(default_factory=dict)
    rest: Schema = ANYTHING
    """For the properties that neither `properties` nor `patterned` covers."""
    names: Schema = ANYTHING
    required: tuple[str, ...] = ()
    lists_properties: bool = False
    conditions: tuple[Condition, ...] = ()
    notes: Mapping[str, tuple[Any, ...]] = field(default_factory=dict, compare=False)
    """What only an agent reads, such as a description, and the keywords that we do not know. The outermost first."""

    @property
    def type_name(self) -> str:
        return "integer" if self.step and self.step.denominator == 1 else self.kind

    @property
    def is_map(self) -> bool:
        """Whether the schema describes properties whose names it does not list."""
        return bool(self.patterned) or (not self.rest.is_anything and bool(self.rest.variants))

    @property
    def declared(self) -> set[str]:
        """The names of the properties that it speaks of, also under a condition."""
        effects = (each for rule in self.conditions if not rule.is_opaque for each in rule.then.of_kind("object"))
        return {name for variant in (self, *effects) for name in (*variant.properties, *variant.required)}

    @property
    def edges(self) -> tuple[Bound, Bound]:
        """`low` and `high`, moved inwards to the nearest values that there are."""
        if self.kind == "number":
            return _on_step(self.low, self.step), _on_step(self.high, self.step)
        return _on_step(max(self.low, Bound(0)), Fraction(1)), _on_step(self.high, Fraction(1))

    @property
    def is_empty(self) -> bool:
        """Whether its list or its range has no value."""
        return self.values == {} or _is_empty_range(*self.edges)

    def item(self, index: int) -> Schema:
        return self.prefix[index] if index < len(self.prefix) else self.items

    def child(self, name: str) -> Schema:
        """The schema of a property, declared or not."""
        if name in self.properties:
            return self.properties[name]
        if not self.patterned:
            return self.rest
        answers = {pattern: matches(pattern, name) for pattern in self.patterned}
        applying = [self.patterned[pattern] for pattern, answer in answers.items() if answer]
        return reduce(and_, applying, ANYTHING) if applying or None in answers.values() else self.rest

    def with_conditions(self, conditions: Iterable[Condition]) -> "Variant":
        return replace(self, conditions=(*self.conditions, *conditions))

    def __and__(self, other: "Variant") -> "Variant":
        """What fits both, which are of one kind."""
        values = other.values if self.values is None else self.values
        if self.values is not None and other.values is not None:
            fewer, more = sorted((self.values, other.values), key=len)
            values = {key: value for key, value in fewer.items() if key in more}
        return Variant(
            kind=self.kind,
            values=values,
            low=max(self.low, other.low),
            high=max(self.high, other.high),
            step=common_step(self.step, other.step),
            patterns=self.patterns | other.patterns,
            formats=self.formats | other.formats,
            prefix=tuple(self.item(n) & other.item(n) for n in range(max(len(self.prefix), len(other.prefix)))),
            items=self.items & other.items,
            is_unique=self.is_unique or other.is_unique,
            properties={name: self.child(name) & other.child(name) for name in (*self.properties, *other.properties)},
            patterned={
                pattern: self.patterned.get(pattern, self.rest) & other.patterned.get(pattern, other.rest)
                for pattern in (*self.patterned, *other.patterned)
            },
            rest=self.rest & other.rest,
            names=self.names & other.names,
            required=tuple(dict.fromkeys(self.required + other.required)),
            lists_properties=self.lists_properties or other.lists_properties,
            conditions=tuple(dict.fromkeys(self.conditions + other.conditions)),
            notes={note: self.notes.get(note, ()) + other.notes.get(note, ()) for note in (*self.notes, *other.notes)},
        )


def overlap(ones: Sequence[Variant], others: Sequence[Variant]) -> bool:
    """False if no value can fit both unions. Objects are told apart by a property that one of them requires."""
    pairs = ((one, other) for one in ones for other in others if one.kind == other.kind)
    return any(_share_values(one, other) and _share_required(one, other) for one, other in pairs)


def _share_values(one: Variant, other: Variant) -> bool:
    if one.values is not None and other.values is not None:
        return not one.values.keys().isdisjoint(other.values)
    return not _is_empty_range(max(one.low, other.low), max(one.high, other.high))


def _share_required(one: Variant, other: Variant) -> bool:
    def may_have(name: str) -> bool:
        try:
            ones, others = one.child(name).variants, other.child(name).variants
        except CircularError:
            return True
        return any(_share_values(a, b) for a in ones for b in others if a.kind == b.kind)

    return all(map(may_have, one.required + other.required))


def kind_of(value: object) -> Kind:
    return _KINDS_BY_CLASS.get(type(value), "null")


def key_of(value: object) -> str:
    """The same text for equal values. JSON Schema takes 1.0 for 1."""
    if isinstance(value, float | list | dict):
        value = json.loads(json.dumps(value), parse_float=lambda text: plain_number(float(text)))
    return canonical(value)


def exact(number: float | Fraction) -> Fraction:
    """The number as it was written: 0.1 is a tenth."""
    return Fraction(str(number))


def plain_number(number: float | Fraction) -> float:
    return int(number) if number % 1 == 0 else float(number)


def common_step(one: Fraction | None, other: Fraction | None) -> Fraction | None:
    if one is None or other is None:
        return one or other
    return Fraction(math.lcm(one.numerator, other.numerator), math.gcd(one.denominator, other.denominator))


def _is_empty_range(low: Bound, high: Bound) -> bool:
    return low.limit > -high.limit or (low.limit == -high.limit and (low.is_exclusive or high.is_exclusive))


def _on_step(bound: Bound, step: Fraction | None) -> Bound:
    if bound.limit == -math.inf:
        return bound
    if step is None:
        return Bound(exact(bound.limit), bound.is_exclusive)
    steps = exact(bound.limit) / step
    return Bound(step * (math.floor(steps) + 1 if bound.is_exclusive else math.ceil(steps)))
