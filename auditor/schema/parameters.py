"""Reading a JSON Schema from an untrusted site: local references, and its parameters as a flat list."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import unquote

from auditor.model.base import Json

_MAX_PARAMETERS = 1000
_MAX_DEPTH = 12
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
    """It has parameters of its own, or its items have."""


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
    return list(islice(_children(root, variants(root, root), "", ()), _MAX_PARAMETERS))


def is_cut_short(found: Sequence[Parameter]) -> bool:
    """Whether `parameters` stopped at one of its limits, so that the schema may have more."""
    return len(found) >= _MAX_PARAMETERS or any(each.nests and each.depth >= _MAX_DEPTH for each in found)


def of_type(node: Json, keyword: str, kind: type) -> Any:
    """A keyword's value, or an empty one where the site wrote something else there."""
    return node[keyword] if isinstance(node.get(keyword), kind) else kind()


def variants(root: Json, node: object, combined_by: Sequence[str] = ("allOf", "anyOf", "oneOf")) -> list[Json]:
    """A schema and all that it refers to or combines, each once."""
    found: dict[int, Json] = {}
    waiting = [node]
    for each in waiting:
        if isinstance(each, dict) and id(each) not in found:
            found[id(each)] = each
            waiting.append(follow(root, each.get("$ref")))
            waiting += [part for keyword in combined_by for part in of_type(each, keyword, list)]
    return list(found.values())


def _children(root: Json, parent: list[Json], prefix: str, ancestors: tuple[int, ...]) -> Iterator[Parameter]:
    required = [name for part in parent for name in of_type(part, "required", list)]
    children = {name: child for part in parent for name, child in of_type(part, "properties", dict).items()}
    for name, child in children.items():
        parts = variants(root, child)
        items = [item for part in parts for item in variants(root, part.get("items"))]
        yield Parameter(
            path=prefix + name,
            depth=len(ancestors),
            types=list(dict.fromkeys(str(kind) for part in parts for kind in _types(part))),
            required=name in required,
            description=_description(name, parts),
            values=list(dict.fromkeys(_as_json(value) for part in parts + items for value in _values(part))),
            limits=[f"{key}: {_as_json(part[key])}" for part in parts for key in _LIMITS if key in part],
            nests=any("properties" in part for part in parts + items),
        )
        if id(child) not in ancestors and len(ancestors) < _MAX_DEPTH:
            yield from _children(root, parts, f"{prefix}{name}.", (*ancestors, id(child)))
            yield from _children(root, items, f"{prefix}{name}[].", (*ancestors, id(child)))


def _description(name: str, parts: list[Json]) -> str:
    """A title counts too, but not one that a framework made from the name, such as "Item Id" for item_id."""
    descriptions = [of_type(part, "description", str) for part in parts]
    titles = [of_type(part, "title", str) for part in parts]
    informative_titles = [title for title in titles if _letters(title) != _letters(name)]
    return next(filter(None, descriptions + informative_titles), "")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _types(node: Json) -> list[object]:
    return of_type(node, "type", list) or ([node["type"]] if "type" in node else [])


def _values(node: Json) -> list[object]:
    return [node["const"]] if "const" in node else list(of_type(node, "enum", list))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
