"""Checking a value against a JSON Schema from an untrusted site.

No regular expression of the site's is run, and no `$ref` is fetched. What cannot be checked counts as valid.
"""

import difflib
import json
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator, ValidationError
from jsonschema.validators import create

from auditor.model.base import Json
from auditor.schema.parameters import follow, of_type, variants
from auditor.text.sentences import clip, listing

MAX_CHECK_SECONDS = 2
_MAX_FAULTS = 3
_TYPO_SIMILARITY = 0.75
_Keyword = Callable[[Any, Any, Any, Json], Iterable[ValidationError]]
_STANDARD: dict[str, _Keyword] = {**Draft7Validator.VALIDATORS, **Draft202012Validator.VALIDATORS}
# These run the site's patterns or resolve its URLs. `multipleOf` is wrong on decimals, such as 19.99 by 0.01.
_UNCHECKED = (
    "pattern", "patternProperties", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "format", "multipleOf",
)  # fmt: skip
# These can fail because a subschema passes, so they have no answer when a part of it was not checked.
_NEGATING = ("not", "oneOf", "if", "contains")


def input_fault(schema: Json | None, arguments: Json) -> str | None:
    """Why a tool would not take this input, or None. A misspelled name is a fault, even if the schema allows it."""
    root = schema or {}
    typos = list(_typos(root, root, arguments, ""))
    faults = SchemaCheck(root).faults(arguments, "the input", hide_keys=False)
    others = [fault for fault in faults if not any(typo.startswith(fault) for typo in typos)]
    return listing(typos + others, _MAX_FAULTS) or None


def output_fault(schema: Json, result: object) -> str | None:
    """Where a result breaks the schema, or None. It holds nothing of the result, which may be private."""
    return listing(SchemaCheck(schema).faults(result, "the result", hide_keys=True), _MAX_FAULTS) or None


def _typos(root: Json, node: object, value: object, path: str) -> Iterator[str]:
    parts = variants(root, node)
    if isinstance(value, list):
        items = {"allOf": [part.get("items") for part in parts]}
        for index, item in enumerate(value):
            yield from _typos(root, items, item, f"{path}[{index}]")
    elif isinstance(value, dict):
        known = {name: child for part in parts for name, child in of_type(part, "properties", dict).items()}
        takes_any_key = any(part.get("additionalProperties") or part.get("patternProperties") for part in parts)
        unused = {name.lower(): name for name in known if name not in value}
        for key, child in value.items():
            if key in known:
                yield from _typos(root, known[key], child, _join(path, key))
            elif not takes_any_key and (close := difflib.get_close_matches(key.lower(), unused, 1, _TYPO_SIMILARITY)):
                yield f"{_join(path, key)} is not a parameter (did you mean {unused[close[0]]}?)"


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


class _OutOfTimeError(Exception):
    pass


class SchemaCheck:
    """jsonschema with each keyword made safe. All the checks of one instance share one time limit."""

    def __init__(self, schema: Json) -> None:
        self._declared_keys: set[str] = set()
        self._root: Json = json.loads(json.dumps(schema), object_hook=self._prepare)
        self._unchecked = 0
        self._deadline = time.thread_time() + MAX_CHECK_SECONDS
        keywords = _STANDARD | dict.fromkeys(_UNCHECKED, self._skip)
        keywords |= {"$ref": self._ref, "additionalProperties": self._additional, "items": _items, "type": _type}
        keywords |= {name: partial(self._if_certain, name) for name in _NEGATING}
        keywords |= {name: partial(self._bound, name) for name in ("exclusiveMinimum", "exclusiveMaximum")}
        keywords["required"] = _required
        guarded: Json = {name: partial(self._guarded, keyword) for name, keyword in keywords.items()}
        self._validator = create(meta_schema={}, validators=guarded, id_of=lambda _: "")

    def is_valid(self, value: object, node: object) -> bool:
        """Whether a value fits one part of the schema."""
        return not self._errors(value, node)

    def _errors(self, value: object, node: object) -> list[ValidationError]:
        if not isinstance(node, dict):
            return []
        try:
            return list(self._validator(json.loads(json.dumps(node), object_hook=self._prepare)).iter_errors(value))
        except (_OutOfTimeError, RecursionError):
            return []

    def faults(self, value: object, whole: str, *, hide_keys: bool) -> Iterator[str]:
        for found in self._errors(value, self._root)[:100]:
            error = _most_specific(found)
            path = ""
            for step in error.absolute_path:
                if isinstance(step, int):
                    path += f"[{step}]"
                else:
                    # The keys of a map, such as e-mail addresses, are data too.
                    path = _join(path, "*" if hide_keys and step not in self._declared_keys else clip(step, 60))
            yield _describe(error, path, whole, hide_keys=hide_keys)

    def _prepare(self, node: Json) -> Json:
        self._declared_keys.update(of_type(node, "properties", dict))
        # With `$schema`, jsonschema would change to its stock validator, which runs patterns.
        # With an ID, it would resolve the site's URLs.
        unsafe = ("$schema", "$id")
        return {key: child for key, child in node.items() if not (key in unsafe and isinstance(child, str))}

    def _guarded(self, keyword: _Keyword, *arguments: Any) -> list[ValidationError]:
        if time.thread_time() > self._deadline:
            raise _OutOfTimeError
        try:
            return list(keyword(*arguments))
        except (_OutOfTimeError, RecursionError):
            raise
        except Exception:
            # The keyword is malformed, which `schema-invalid` reports.
            return self._skip()

    def _skip(self, *_: object) -> list[ValidationError]:
        self._unchecked += 1
        return []

    def _ref(self, validator: Any, reference: object, value: object, _: Json) -> Iterable[ValidationError]:
        target = follow(self._root, reference)
        return self._skip() if target is None else validator.descend(value, target)

    def _additional(self, validator: Any, allowed: object, value: object, node: Json) -> Iterable[ValidationError]:
        if "patternProperties" in node:
            return self._skip()
        return _STANDARD["additionalProperties"](validator, allowed, value, node)

    def _bound(self, name: str, validator: Any, bound: object, value: object, node: Json) -> Iterable[ValidationError]:
        """Draft 4 writes true or false here, which Python would compare as 1 or 0."""
        return self._skip() if isinstance(bound, bool) else _STANDARD[name](validator, bound, value, node)

    def _if_certain(self, name: str, *arguments: Any) -> Iterable[ValidationError]:
        unchecked_before = self._unchecked
        errors = list(_STANDARD[name](*arguments))
        if self._unchecked == unchecked_before:
            return errors
        return _STANDARD["anyOf"](*arguments) if name == "oneOf" else []


def _items(validator: Any, items: object, value: object, node: Json) -> Iterable[ValidationError]:
    """Before draft 2020, a list here meant what `prefixItems` means now."""
    return _STANDARD["prefixItems" if isinstance(items, list) else "items"](validator, items, value, node)


def _type(validator: Any, types: object, value: object, node: Json) -> Iterable[ValidationError]:
    """Schemas that come from OpenAPI 3.0 allow null with `nullable`."""
    return [] if value is None and node.get("nullable") else _STANDARD["type"](validator, types, value, node)


def _required(_validator: Any, _names: object, value: object, node: Json) -> Iterable[ValidationError]:
    """The message is only the missing name."""
    if not isinstance(value, dict):
        return []
    names = of_type(node, "required", list)
    return [ValidationError(name) for name in names if isinstance(name, str) and name not in value]


def _most_specific(error: ValidationError) -> ValidationError:
    """Of the alternatives of an `anyOf`, the error that is deepest in the value."""
    deepest = max(map(_most_specific, error.context or []), key=lambda each: len(each.absolute_path), default=error)
    return deepest if len(deepest.absolute_path) > len(error.absolute_path) else error


def _describe(error: Any, path: str, whole: str, *, hide_keys: bool) -> str:
    """Built from the schema alone, because jsonschema's own messages quote the value."""
    keyword, wanted, place = error.validator, error.validator_value, path or whole
    if keyword == "required":
        return f"{_join(path, clip(error.message, 60))} is missing"
    if keyword == "type":
        return f"{place} must be of type {' or '.join(map(str, wanted)) if isinstance(wanted, list) else wanted}"
    if keyword == "additionalProperties":
        if hide_keys:
            return f"{place} has a property that the schema does not allow"
        extra = [_join(path, key) for key in error.instance if key not in of_type(error.schema, "properties", dict)]
        return f"{listing(extra)} is not a parameter"
    if keyword in ("anyOf", "oneOf", "not", "contains"):
        return f"{place} does not fit the schema's {keyword}"
    if keyword is None:
        return f"{place} holds something that the schema does not allow"
    shown = clip(json.dumps(wanted, ensure_ascii=False), 100)
    return f"{place} must be one of {shown}" if keyword == "enum" else f"{place} breaks {keyword}: {shown}"
