"""A schema's parameters as a flat list."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from auditor.model.base import Json
from auditor.schema.normal_form import BOUND_KEYWORDS, KINDS, TOO_COMPLEX, Schema, Variant, plain_number
from auditor.schema.reading import read_input

_MAX_PARAMETERS = 1000
_MAX_DEPTH = 12


@dataclass(frozen=True)
class Parameter:
    path: str
    depth: int
    types: list[str]
    """Empty if it may be of any type."""
    required: bool
    """In every variant of the object that holds it. Of "id or sku", neither is."""
    description: str
    values: list[str]
    limits: list[str]
    nests: bool
    """It has parameters of its own, or its items have."""


def parameters(schema: Json | None) -> list[Parameter]:
    found: list[Parameter] = []
    with contextlib.suppress(*TOO_COMPLEX):
        found += islice(_children(read_input(schema).variants, "", ()), _MAX_PARAMETERS)
    return found


def is_cut_short(found: Sequence[Parameter]) -> bool:
    """Whether `parameters` stopped at one of its limits, so that the schema may have more."""
    return len(found) >= _MAX_PARAMETERS or any(each.nests and each.depth >= _MAX_DEPTH for each in found)


def _children(parent: Sequence[Variant], prefix: str, ancestors: tuple[set[Schema], ...]) -> Iterator[Parameter]:
    objects = [variant for variant in parent if variant.kind == "object"]
    children: dict[str, dict[Schema, None]] = {}
    for variant in objects:
        for name, schema in variant.properties.items():
            children.setdefault(name, {})[schema] = None
    for name, schemas in children.items():
        own = [variant for schema in schemas for variant in schema.variants]
        items = [item for variant in own if variant.items.parts for item in variant.items.variants]
        is_untyped = {variant.kind for variant in own} == set(KINDS)
        yield Parameter(
            path=prefix + name,
            depth=len(ancestors),
            types=[] if is_untyped else list(dict.fromkeys(variant.type_name for variant in own)),
            required=all(name in variant.required for variant in objects),
            description=_description(own),
            values=list(dict.fromkeys(key for variant in own + items for key in variant.values or ())),
            limits=list(dict.fromkeys(limit for variant in own for limit in _limits(variant))),
            nests=any(variant.lists_properties for variant in own + items),
        )
        if set(schemas) not in ancestors and len(ancestors) < _MAX_DEPTH:
            yield from _children(own, f"{prefix}{name}.", (*ancestors, set(schemas)))
            yield from _children(items, f"{prefix}{name}[].", (*ancestors, set(schemas)))


def _description(variants: Sequence[Variant]) -> str:
    texts = (text for note in ("description", "title") for each in variants for text in each.notes.get(note, ()))
    return next((text for text in texts if text and isinstance(text, str)), "")


def _limits(variant: Variant) -> Iterator[str]:
    quoted = {"format": sorted(variant.formats), "pattern": sorted(variant.patterns)}
    for keyword, values in (quoted | {"default": list(variant.notes.get("default", ()))}).items():
        yield from (f"{keyword}: {json.dumps(value, ensure_ascii=False)}" for value in values)
    bounds = zip(BOUND_KEYWORDS.get(variant.kind, ()), (variant.low.text(1), variant.high.text(-1)), strict=False)
    yield from (f"{keyword}: {text}" for keyword, text in bounds if text)
    if variant.step and variant.step != 1:
        yield f"multipleOf: {plain_number(variant.step)}"
    if variant.is_unique:
        yield "uniqueItems: true"
