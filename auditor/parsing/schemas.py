"""Reading a JSON Schema from an untrusted site: local references, and its parameters as a flat list."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import unquote

from auditor.model.base import Json

_MAX_PARAMETERS, _DEEPEST = 1000, 12
_LIMITS = (
    "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "default",
)  # fmt: skip


@dataclass(frozen=True)
class Parameter:
    path: str
    depth: int
    types: list[str]
    required: bool
    description: str
    values: list[str]
    limits: list[str]
    nests: bool


def follow(root: Any, reference: object) -> Any:
    """The target of a local `$ref`, or None. A remote one is never fetched."""
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    for part in unquote(reference).split("/")[1:]:
        if isinstance(root, list):
            root = {str(index): child for index, child in enumerate(root)}
        root = root.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(root, dict) else None
    return root if isinstance(root, dict | bool) else None


def parameters(schema: Json | None) -> list[Parameter]:
    root = schema or {}
    return list(islice(_below(root, _variants(root, root), "", ()), _MAX_PARAMETERS))


def of_type(node: Json, keyword: str, kind: type) -> Any:
    """A keyword's value, or an empty one where the site wrote something else there."""
    return node[keyword] if isinstance(node.get(keyword), kind) else kind()


def _variants(root: Json, node: object) -> list[Json]:
    """A schema and all that it refers to or combines, each once."""
    found: dict[int, Json] = {}
    waiting = [node]
    for each in waiting:
        if isinstance(each, dict) and id(each) not in found:
            found[id(each)] = each
            waiting.append(follow(root, each.get("$ref")))
            waiting += [part for keyword in ("allOf", "anyOf", "oneOf") for part in of_type(each, keyword, list)]
    return list(found.values())


def _below(root: Json, variants: list[Json], prefix: str, above: tuple[int, ...]) -> Iterator[Parameter]:
    required = [name for variant in variants for name in of_type(variant, "required", list)]
    children = {name: child for variant in variants for name, child in of_type(variant, "properties", dict).items()}
    for name, child in children.items():
        own = _variants(root, child)
        items = [item for variant in own for item in _variants(root, variant.get("items"))]
        yield Parameter(
            path=prefix + name,
            depth=len(above),
            types=list(dict.fromkeys(str(kind) for variant in own for kind in _types(variant))),
            required=name in required,
            description=next(filter(None, (of_type(v, key, str) for key in ("description", "title") for v in own)), ""),
            values=list(dict.fromkeys(_shown(value) for variant in own + items for value in _values(variant))),
            limits=[f"{key}: {_shown(variant[key])}" for variant in own for key in _LIMITS if key in variant],
            nests=any("properties" in variant for variant in own + items),
        )
        if id(child) not in above and len(above) < _DEEPEST:
            yield from _below(root, own, f"{prefix}{name}.", (*above, id(child)))
            yield from _below(root, items, f"{prefix}{name}[].", (*above, id(child)))


def _types(node: Json) -> list[object]:
    return of_type(node, "type", list) or ([node["type"]] if "type" in node else [])


def _values(node: Json) -> list[object]:
    return [node["const"]] if "const" in node else list(of_type(node, "enum", list))


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
