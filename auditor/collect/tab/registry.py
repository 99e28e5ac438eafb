"""The tools that the browser holds for a page, from CDP's WebMCP events."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from auditor.collect import limits
from auditor.model.base import Json
from auditor.model.tools import Definition


@dataclass(frozen=True)
class Registration:
    definition: Definition
    script_url: str | None
    form_node: int | None
    size: int
    truncated: bool


class Registry:
    def __init__(self) -> None:
        self.by_frame: defaultdict[str, dict[str, Registration]] = defaultdict(dict)
        self.overflowed = False

    def __len__(self) -> int:
        return sum(map(len, self.by_frame.values()))

    def on_added(self, event: Json) -> None:
        for tool in event["tools"]:
            if len(self) >= limits.TOOLS:
                self.overflowed = True
                return
            used = sum(each.size for tools in self.by_frame.values() for each in tools.values())
            room = min(limits.TOOL_BYTES, limits.ALL_TOOL_BYTES - used)
            self.by_frame[tool["frameId"]][tool["name"]] = _registration(tool, room)

    def on_removed(self, event: Json) -> None:
        for tool in event["tools"]:
            self.by_frame[tool["frameId"]].pop(tool["name"], None)


def well_formed(value: Any) -> Any:
    """JavaScript strings may hold lone surrogates, which no UTF-8 file, page or database can."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))


def _registration(tool: Json, room: int) -> Registration:
    told = {
        "description": tool["description"],
        "input_schema": tool.get("inputSchema"),
        "output_schema": tool.get("outputSchema"),
    }
    size = len(json.dumps(told, ensure_ascii=False, separators=(",", ":"))) if _is_shallow(told) else room + 1
    form_node, fits = tool.get("backendNodeId"), size <= room
    if not isinstance(told["input_schema"], dict | None):
        told["input_schema"] = None
    definition = Definition(
        name=tool["name"],
        kind="declarative" if form_node else "imperative",
        annotations=tool.get("annotations", {}),
        **(well_formed(told) if fits else {}),
    )
    callers = (frame["url"] for frame in tool.get("stackTrace", {}).get("callFrames", []))
    return Registration(definition, next(filter(None, callers), None), form_node, size * fits, truncated=not fits)


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(limits.SCHEMA_DEPTH + 1):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return not level
