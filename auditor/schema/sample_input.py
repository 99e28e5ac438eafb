"""The input that follows from a tool's schema, with no value of our own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from auditor.model.base import Json
from auditor.schema.normal_form import TOO_COMPLEX, Schema, Variant
from auditor.schema.reading import read_input
from auditor.schema.validation import Validator

_MAX_PARAMETERS = 50
_MAX_CANDIDATES = 5
_PLACEHOLDERS: Json = {"number": 1, "boolean": False, "array": [], "object": {}}


@dataclass(frozen=True)
class SampleInput:
    values: Json
    """Each required parameter for which the schema gives a value."""
    missing: Json
    """The other required parameters, each with a placeholder of its type for a person to replace."""


def sample_input(root: Json | None) -> SampleInput:
    """Optional parameters are left out, as an agent may leave them out. Of "id or sku", one is taken."""
    schema, validator = read_input(root), Validator()
    try:
        samples = (_sample(variant, validator) for variant in schema.variants)
        sample = min(samples, key=lambda each: len(each.missing), default=SampleInput({}, {}))
        # A schema may give an example of the whole input.
        examples = _fitting(schema, validator) if sample.missing else []
    except TOO_COMPLEX:
        return SampleInput({}, {"its input": "..."})
    return SampleInput(examples[0], {}) if examples else sample


def _sample(variant: Variant, validator: Validator) -> SampleInput:
    sample = SampleInput({}, {})
    for name in variant.required[:_MAX_PARAMETERS]:
        schema = variant.child(name)
        if values := _fitting(schema, validator):
            sample.values[name] = values[0]
        else:
            kind = next((each.kind for each in schema.variants if each.kind != "null"), "string")
            sample.missing[name] = _PLACEHOLDERS.get(kind, "...")
    return sample


def _fitting(schema: Schema, validator: Validator) -> list[Any]:
    stated = islice((value for value in _stated(schema) if value is not None), _MAX_CANDIDATES)
    # The first option of a list is often an empty "Choose one".
    return sorted((each for each in stated if validator.fits(schema, each) is not False), key=lambda each: each == "")


def _stated(schema: Schema) -> Iterator[Any]:
    def notes(keyword: str) -> list[Any]:
        # Each variant holds the notes of the whole union.
        return list({id(note): note for each in schema.variants for note in each.notes.get(keyword, ())}.values())

    yield from (*notes("default"), *notes("example"))
    yield from (value for examples in notes("examples") if isinstance(examples, list) for value in examples)
    yield from (value for variant in schema.variants for value in (variant.values or {}).values())
