"""The input that follows from a tool's schema, with no value of our own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from auditor.model.base import Json
from auditor.schema.parameters import of_type, variants
from auditor.schema.validation import SchemaCheck

_MAX_PARAMETERS = 50
_MAX_CANDIDATES = 5


@dataclass(frozen=True)
class SampleInput:
    values: Json
    """Each required parameter for which the schema gives a value."""
    missing: Json
    """The other required parameters, each with a placeholder of its type for a person to replace."""


def sample_input(schema: Json | None) -> SampleInput:
    """Optional parameters are left out, as an agent may leave them out."""
    root = schema or {}
    sample, check = SampleInput({}, {}), SchemaCheck(root)
    for name, node in islice(_required(root, root).items(), _MAX_PARAMETERS):
        candidates = [each for each in islice(_stated(root, node), _MAX_CANDIDATES) if each is not None]
        # The first option of a list is often an empty "Choose one".
        candidates.sort(key=lambda value: value == "")
        for value in candidates:
            if check.is_valid(value, node):
                sample.values[name] = value
                break
        else:
            sample.missing[name] = _placeholder(root, node)
    # A schema may give an example of the whole input.
    for example in islice(_stated(root, root), _MAX_CANDIDATES):
        if sample.missing and isinstance(example, dict) and check.is_valid(example, root):
            return SampleInput(example, {})
    return sample


def _required(root: Json, node: object) -> Json:
    """The schema of each parameter that is always required. Those of `anyOf` and `oneOf` are alternatives."""
    parts = variants(root, node, combined_by=("allOf",))
    properties = {name: child for part in parts for name, child in of_type(part, "properties", dict).items()}
    names = (name for part in parts for name in of_type(part, "required", list) if isinstance(name, str))
    return {name: properties.get(name, {}) for name in names}


def _stated(root: Json, node: object) -> Iterator[Any]:
    parts = variants(root, node)
    for keyword in ("const", "default", "example"):
        yield from (part[keyword] for part in parts if keyword in part)
    for keyword in ("examples", "enum"):
        yield from (value for part in parts for value in of_type(part, keyword, list))


def _placeholder(root: Json, node: object) -> Any:
    placeholders = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}
    types = (of_type(part, "type", str) for part in variants(root, node))
    return placeholders.get(next(filter(None, types), ""), "...")
