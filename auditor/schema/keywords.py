"""The keywords of one schema object, in the spelling of draft 2020-12, and apart from those that we cannot use."""

import math
from typing import Any

from auditor.model.base import Json
from auditor.schema.normal_form import BOUND_KEYWORDS, KINDS

_NUMBERS = ("multipleOf", "exclusiveMinimum", "exclusiveMaximum", "minContains", "maxContains")
_SUBSCHEMAS = (
    "items", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
    "contains", "not", "if", "then", "else",
)  # fmt: skip
_CLASSES: dict[str, Any] = {
    **dict.fromkeys((*_NUMBERS, *(keyword for pair in BOUND_KEYWORDS.values() for keyword in pair)), (int, float)),
    **dict.fromkeys(_SUBSCHEMAS, (dict, bool)),
    **dict.fromkeys(("pattern", "format", "$ref", "$dynamicRef"), str),
    **dict.fromkeys(("type", "prefixItems", "required", "enum", "allOf", "anyOf", "oneOf"), list),
    **dict.fromkeys(("properties", "patternProperties", "dependentRequired", "dependentSchemas"), dict),
    **dict.fromkeys(("uniqueItems", "nullable"), bool),
    "discriminator": dict,
    "const": object,
}
_MAX_PATTERNS = 20
_MEANINGLESS = ("$schema", "$id", "$anchor", "$comment", "$defs", "definitions")


def split_keywords(node: Json) -> tuple[Json, dict[str, tuple[Any, ...]]]:
    """The keywords that say which values fit, and the notes. An unknown or malformed keyword counts as a note."""
    node = _modern(node)
    rules = {keyword: value for keyword, value in node.items() if _is_well_formed(keyword, value)}
    notes = {key: (value,) for key, value in node.items() if key not in rules and key not in _MEANINGLESS}
    return rules, notes


def _modern(node: Json) -> Json:
    node = dict(node)
    if isinstance(node.get("type"), str):
        node["type"] = [node["type"]]
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if "additionalItems" in node:
            node["items"] = node.pop("additionalItems")
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and bound in node:
            node[exclusive] = node.pop(bound)
    if isinstance(node.get("dependencies"), dict):
        entries = node.pop("dependencies").items()
        node["dependentRequired"] = {name: needed for name, needed in entries if isinstance(needed, list)}
        node["dependentSchemas"] = {name: needed for name, needed in entries if not isinstance(needed, list)}
    # Chrome's schema for a form puts a regular expression in `format`.
    if isinstance(node.get("format"), str) and node["format"].startswith("^") and "pattern" not in node:
        node["pattern"] = node.pop("format")
    return node


def _is_well_formed(keyword: str, value: Any) -> bool:
    if not isinstance(value, _CLASSES.get(keyword, ())):
        return False
    if keyword == "type":
        return all(name in (*KINDS, "integer") for name in value)
    if keyword in ("required", "dependentRequired"):
        lists = [value] if keyword == "required" else value.values()
        return all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in lists)
    if keyword == "patternProperties":
        return len(value) <= _MAX_PATTERNS
    if _CLASSES[keyword] == (int, float):
        # To Python, true is a number too.
        return not isinstance(value, bool) and abs(value) < math.inf and (keyword != "multipleOf" or value > 0)
    return True
