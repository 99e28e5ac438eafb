"""Bringing two unions into the same form, so that their members can be paired."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from auditor.schema.normal_form import Kind, Schema, Variant, key_of, plain_number
from auditor.schema.validation import Validator

_MAX_RANGE = 1000
_ALL_VALUES: dict[Kind, list[Any]] = {"boolean": [True, False], "null": [None]}


@dataclass
class Union:
    values: dict[str, Variant] = field(default_factory=dict)
    """Each single value that fits, by its key, with the variant that holds it."""
    open: list[Variant] = field(default_factory=list)
    """The variants whose values are too many to list."""


def as_unions(old: Schema, new: Schema, validator: Validator) -> tuple[Union, Union]:
    """Small ranges are listed only beside a list of numbers. Otherwise a new bound would read as a change of `enum`."""
    numbers = [variant for schema in (old, new) for variant in schema.of_kind("number") if not variant.is_empty]
    ranges = [variant for variant in numbers if variant.values is None]
    lists_ranges = len(ranges) < len(numbers) and all(_range(variant) for variant in ranges)

    def union(schema: Schema) -> Union:
        found = Union()
        for variant in (each for each in schema.variants if not each.is_empty):
            values = _ALL_VALUES.get(variant.kind) if variant.values is None else list(variant.values.values())
            if values is None and variant.kind == "number" and lists_ranges:
                values = _range(variant)
            if values is None:
                found.open.append(variant)
            for value in values or ():
                if validator.fits(variant, value) is not False:
                    # Where several variants hold a value, the order in which they are written must not matter.
                    held = found.values.get(key := key_of(value))
                    found.values[key] = min(held, variant, key=_rank) if held else variant
        return found

    return union(old), union(new)


def tag_of(old: Sequence[Variant], new: Sequence[Variant]) -> str | None:
    """The property whose listed values best tell the members apart, if either side is a union of objects."""

    def lists_values(name: str) -> bool:
        children = (variant.properties.get(name) for variant in chain(old, new))
        return all(child and child.listed and not child.unlisted for child in children)

    def groups(name: str) -> int:
        return sum(len({frozenset(variant.properties[name].listed) for variant in side}) for side in (old, new))

    if not (old and new) or len(old) + len(new) == 2:
        return None
    return max(
        (name for name in sorted(old[0].properties) if lists_values(name) and groups(name) > 2),
        key=groups,
        default=None,
    )


def by_tag(variants: Sequence[Variant], tag: str) -> dict[str, list[Variant]]:
    """The members for each value of the tag. One whose tag is an enum becomes a member for each value."""
    members: dict[str, list[Variant]] = {}
    for variant in variants:
        for key in variant.properties[tag].listed:
            one_value = variant.properties[tag].narrowed({"const": json.loads(key)})
            members.setdefault(key, []).append(replace(variant, properties={**variant.properties, tag: one_value}))
    return members


def _range(variant: Variant) -> list[Any] | None:
    low, high = variant.edges[0].limit, -variant.edges[1].limit
    if low == high:
        return [plain_number(low)]
    if (
        variant.step is None
        or isinstance(low, float)
        or isinstance(high, float)
        or high - low >= variant.step * _MAX_RANGE
    ):
        return None
    return [plain_number(low + variant.step * n) for n in range((high - low) // variant.step + 1)]


def _rank(variant: Variant) -> tuple[int, str]:
    return len(variant.conditions) + len(variant.patterns) + len(variant.formats), key_of(dict(variant.notes))
