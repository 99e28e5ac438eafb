"""From the JSON of an untrusted site's schema to its normal form. No `$ref` is fetched, and the work is bounded."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any
from urllib.parse import unquote

from auditor.model.base import Json, canonical
from auditor.schema.keywords import split_keywords
from auditor.schema.normal_form import (
    ANYTHING,
    BOUND_KEYWORDS,
    KINDS,
    Bound,
    CircularError,
    Condition,
    Kind,
    Schema,
    TooComplexError,
    Variant,
    common_step,
    exact,
    key_of,
    kind_of,
    overlap,
)
from auditor.schema.patterns import matches

_MAX_STEPS, _MAX_SECONDS = 200_000, 3
_MAX_COMBINATIONS = 32
_SAFE_INTEGER = 2**53 - 1
"""JavaScript has no exact integer beyond this, so a bound there excludes nothing. zod 4 writes one on every integer."""
_OBJECT, _STRING = {"type": "object"}, {"type": "string"}


class Budget:
    """A limit on one piece of work. Processor time is limited too, because a single pattern can be slow to compile."""

    def __init__(self) -> None:
        self._left, self._deadline = _MAX_STEPS, time.thread_time() + _MAX_SECONDS

    def allows(self, steps: int = 1) -> bool:
        self._left -= steps
        return self._left >= 0 and time.thread_time() < self._deadline

    def spend(self, steps: int = 1) -> None:
        if not self.allows(steps):
            raise TooComplexError


def read(root: Json) -> Schema:
    return _Reader(root).schema(root)


def read_input(root: Json | None) -> Schema:
    """A tool's input is always an object."""
    return read(root or {}).narrowed(_OBJECT)


class _Reader:
    def __init__(self, root: Json) -> None:
        self._root, self._budget = root, Budget()
        self._schemas: dict[frozenset[int], Schema] = {}
        self._read: dict[int, tuple[Json, list[Variant]]] = {}
        self._in_progress: set[int] = set()
        self._without_title: dict[int, Json] = {}

    def schema(self, *parts: Any) -> Schema:
        """The same parts give the same object, by which a schema that refers to itself is recognised."""
        distinct = {id(part): part for part in parts}
        return self._schemas.setdefault(frozenset(distinct), Schema(tuple(distinct.values()), self))

    def variants(self, parts: Sequence[Any]) -> list[Variant]:
        return reduce(self._and, parts[1:], self._node(parts[0]))

    def source(self, parts: Sequence[Any]) -> str:
        targets: Json = {}
        waiting = list(parts)
        for node in waiting:
            if isinstance(node, dict):
                if isinstance(reference := node.get("$ref"), str) and reference not in targets:
                    targets[reference] = self._target(reference)
                    waiting.append(targets[reference])
                waiting += node.values()
            elif isinstance(node, list):
                waiting += node
        self._budget.spend(len(waiting) // 100)
        return canonical([parts, targets])

    def _target(self, reference: str) -> Any:
        """None unless the reference is a JSON pointer to a schema in this document."""
        node: Any = self._root if reference == "#" or reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            if isinstance(node, list):
                node = {str(index): child for index, child in enumerate(node)}
            node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node if isinstance(node, dict | bool) else None

    def _untitled(self, node: Any, name: str) -> Any:
        """Without a title that a framework made from the name of the property or class, as "Item Id" from item_id."""
        title = node.get("title") if isinstance(node, dict) else None
        if not isinstance(title, str) or _letters(title) != _letters(name):
            return node
        return self._without_title.setdefault(id(node), {key: value for key, value in node.items() if key != "title"})

    def _node(self, node: Any) -> list[Variant]:
        if not isinstance(node, dict):
            notes = {} if node is True else {"schema": (node,)}
            return [] if node is False else [Variant(kind, notes=notes) for kind in KINDS]
        if id(node) in self._in_progress:
            raise CircularError
        if id(node) not in self._read:
            self._in_progress.add(id(node))
            try:
                # The node is kept, so that its ID stays its own.
                self._read[id(node)] = (node, self._combined(*split_keywords(node)))
            finally:
                self._in_progress.remove(id(node))
        return self._read[id(node)][1]

    def _combined(self, rules: Json, notes: dict[str, tuple[Any, ...]]) -> list[Variant]:
        self._budget.spend(1 + len(rules.get("enum", ())) // 10)
        variants = reduce(self._and, rules.get("allOf", ()), self._plain(rules, notes))
        if "$ref" in rules and (target := self._target(rules["$ref"])) is not None:
            variants = self._and(variants, self._untitled(target, rules["$ref"].rpartition("/")[2]))
        for keyword in ("anyOf", "oneOf"):
            if keyword in rules:
                variants = self._union(variants, keyword, [self.schema(node) for node in rules[keyword]])
        for condition in self._conditions(rules):
            variants = list(self._under(condition, variants))
        variants = [self._with_unevaluated(variant, variants, rules) for variant in variants]
        # OpenAPI 3.0 allows null in this way.
        return [*variants, Variant("null", notes=notes)] if rules.get("nullable") else variants

    def _and(self, variants: list[Variant], node: Any) -> list[Variant]:
        others = self._node(node)
        if _has_too_many_combinations(variants, others):
            return [variant.with_conditions([self._opaque("allOf", node)]) for variant in variants]
        return self._product(variants, others)

    def _product(self, ones: list[Variant], others: list[Variant]) -> list[Variant]:
        self._budget.spend(len(ones) * len(others) // 10)
        both = [one & other for one in ones for other in others if one.kind == other.kind]
        self._budget.spend(sum(1 + len(variant.properties) // 10 for variant in both))
        return [variant for variant in both if variant.values != {}] or both[:1]

    def _plain(self, rules: Json, notes: dict[str, tuple[Any, ...]]) -> list[Variant]:
        """By the keywords that combine no other schemas."""
        types = rules.get("type", KINDS)
        kinds: list[Kind] = list(dict.fromkeys("number" if name == "integer" else name for name in types))
        listed = {key_of(value): value for value in rules["enum"]} if "enum" in rules else None
        if "const" in rules:
            key = key_of(rules["const"])
            listed = {key: rules["const"]} if listed is None or key in listed else {}
        if listed is None:
            return [Variant(kind, notes=notes, **self._fields(kind, rules)) for kind in kinds]
        by_kind = {kind: {key: value for key, value in listed.items() if kind_of(value) == kind} for kind in kinds}
        # An empty list keeps one variant, for the sake of its notes.
        kinds = [kind for kind in kinds if by_kind[kind]] or kinds[:1]
        return [Variant(kind, by_kind[kind], notes=notes, **self._fields(kind, rules)) for kind in kinds]

    def _fields(self, kind: Kind, rules: Json) -> Json:
        def subschema(keyword: str, *more: Json) -> Schema:
            return self.schema(rules[keyword], *more) if keyword in rules else ANYTHING

        fields: Json = {}
        if kind in BOUND_KEYWORDS:
            fields = dict(zip(("low", "high"), _bounds(kind, rules), strict=True))
        if kind in ("string", "number") and "format" in rules:
            fields["formats"] = frozenset([rules["format"]])
        if kind == "string" and "pattern" in rules:
            fields["patterns"] = frozenset([rules["pattern"]])
        if kind == "number":
            whole = None if "number" in rules.get("type", KINDS) else Fraction(1)
            fields["step"] = common_step(whole, exact(rules["multipleOf"]) if "multipleOf" in rules else None)
        if kind == "array":
            prefix = tuple(map(self.schema, rules.get("prefixItems", ())))
            fields |= {"prefix": prefix, "items": subschema("items"), "is_unique": rules.get("uniqueItems", False)}
        if kind == "object":
            declared = {name: self._untitled(node, name) for name, node in rules.get("properties", {}).items()}
            patterned = rules.get("patternProperties", {})
            # A discriminator must be sent, though pydantic leaves it out of `required` when it has a default.
            tag = rules.get("discriminator", {}).get("propertyName")
            fields |= {
                "properties": {
                    name: self.schema(
                        node, *(also for pattern, also in patterned.items() if self._matches(pattern, name))
                    )
                    for name, node in declared.items()
                },
                "patterned": {pattern: self.schema(node) for pattern, node in patterned.items()},
                "rest": subschema("additionalProperties"),
                "names": subschema("propertyNames", _STRING),
                "required": (*rules.get("required", ()), *([tag] if isinstance(tag, str) else [])),
                "lists_properties": "properties" in rules,
            }
        return fields

    def _matches(self, pattern: str, name: str) -> bool | None:
        self._budget.spend()
        return matches(pattern, name)

    def _union(self, around: list[Variant], keyword: str, members: list[Schema]) -> list[Variant]:
        """A member of `oneOf` also excludes each other member that one of its values may fit."""
        options = [variant for member in members for variant in member.variants]
        if _has_too_many_combinations(around, options):
            source = [list(member.parts) for member in members]
            return [variant.with_conditions([self._opaque(keyword, source)]) for variant in around]
        if keyword == "anyOf" or _is_list_of_options(members):
            return self._product(around, options)
        variants = []
        for index, member in enumerate(members):
            for variant in self._product(around, member.variants):
                self._budget.spend(len(options))
                rivals = (other for n, other in enumerate(members) if n != index and overlap([variant], other.variants))
                variants.append(variant.with_conditions(Condition("oneOf", one, self.schema(False)) for one in rivals))
        return variants

    def _conditions(self, rules: Json) -> Iterator[Condition]:
        def condition(keyword: str, when: Any, then: Any, subject: str = "") -> Condition:
            return Condition(keyword, self.schema(when), self.schema(then), subject)

        if "not" in rules:
            yield condition("not", rules["not"], False)
        if "if" in rules and "then" in rules:
            yield condition("if", rules["if"], rules["then"])
        if "if" in rules and "else" in rules:
            yield condition("else", {"not": rules["if"]}, rules["else"])
        for name, needed in rules.get("dependentRequired", {}).items():
            for other in needed:
                when, then = _OBJECT | {"required": [name]}, {"required": [other]}
                yield condition("dependentRequired", when, then, f"that {name} needs {other}")
        for name, then in rules.get("dependentSchemas", {}).items():
            yield condition("dependentSchemas", _OBJECT | {"required": [name]}, then, f"for {name}")
        if "contains" in rules and rules.get("minContains", 1) == 1 and "maxContains" not in rules:
            yield condition("contains", {"type": "array", "items": {"not": rules["contains"]}}, False)
        elif "contains" in rules:
            yield self._opaque("contains", [rules.get(key) for key in ("contains", "minContains", "maxContains")])
        for keyword in ("$ref", "$dynamicRef"):
            if keyword in rules and (keyword != "$ref" or self._target(rules[keyword]) is None):
                yield self._opaque("$ref", rules[keyword])

    def _under(self, condition: Condition, variants: list[Variant]) -> Iterator[Variant]:
        """Where it applies to all values of a variant or to none, nothing of a condition is left."""
        for variant in variants:
            self._budget.spend(1 + len(variant.conditions) // 100)
            if condition.is_opaque:
                yield variant.with_conditions([condition])
            elif Variant(variant.kind) in condition.when.variants and not condition.then.variants:
                # zod 3 writes "may be left out" as the member {"not": {}}, which no value fits.
                continue
            elif overlap([variant], condition.when.variants):
                yield variant.with_conditions([condition])
            else:
                yield variant

    def _with_unevaluated(self, variant: Variant, union: list[Variant], rules: Json) -> Variant:
        """`unevaluatedProperties` is `additionalProperties`, unless it depends on which other schemas a value fits."""
        keyword, name = ("unevaluatedItems", "items") if variant.kind == "array" else ("unevaluatedProperties", "rest")
        if keyword not in rules or variant.kind not in ("array", "object") or getattr(variant, name).parts:
            return variant
        self._budget.spend(len(union))
        depends = "if" in rules or any(each.keyword not in ("not", "dependentRequired") for each in variant.conditions)
        if depends or overlap([variant], [other for other in union if other is not variant]):
            return variant.with_conditions([self._opaque(keyword, rules)])
        fields: Json = {name: self.schema(rules[keyword])}
        return replace(variant, **fields)

    def _opaque(self, keyword: str, source: Any) -> Condition:
        return Condition(keyword, self.schema(source), ANYTHING, is_opaque=True)


def _bounds(kind: Kind, rules: Json) -> Iterator[Bound]:
    for sign, keyword in zip((1, -1), BOUND_KEYWORDS[kind], strict=True):
        spellings = {keyword: False} | ({f"exclusive{keyword.title()}": True} if kind == "number" else {})
        bounds = (Bound(sign * rules[name], is_exclusive) for name, is_exclusive in spellings.items() if name in rules)
        yield max((bound for bound in bounds if bound.limit > -_SAFE_INTEGER), default=Bound())


def _has_too_many_combinations(ones: Sequence[Variant], others: Sequence[Variant]) -> bool:
    """Only unions on both sides multiply."""
    left, right = (Counter(variant.kind for variant in side) for side in (ones, others))
    return any(min(left[kind], right[kind]) > 1 and left[kind] * right[kind] > _MAX_COMBINATIONS for kind in KINDS)


def _is_list_of_options(members: Sequence[Schema]) -> bool:
    """Whether they only list values, each once. The titled options of a `<select>` may repeat a value."""
    if any(member.unlisted for member in members):
        return False
    keys = [key for member in members for key in member.listed]
    return len(keys) == len(set(keys)) or all("title" in each.notes for one in members for each in one.variants)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
