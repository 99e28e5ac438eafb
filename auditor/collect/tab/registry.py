"""The tools that the browser holds for a page, from CDP's WebMCP events."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from auditor.collect import limits
from auditor.model.base import Json
from auditor.model.tools import Definition
from auditor.web.chromium import ToolRejection
from auditor.web.urls import is_web


@dataclass(frozen=True)
class Registration:
    definition: Definition
    script_url: str | None
    form_node: int | None
    size: int
    truncated: bool
    tool_id: str | None = None
    """Newer browsers give each registration an ID of its own."""
    is_schema_known: bool = True
    """CDP gives no input schema for a tool that has none, and also leaves some out: see schemas.py."""
    added_at: float = field(default_factory=time.monotonic)


class Registry:
    def __init__(self) -> None:
        self.by_frame: defaultdict[str, dict[str, Registration]] = defaultdict(dict)
        self.overflowed = False
        self.rejections: dict[tuple[str, str], str] = {}
        """Why the browser withholds a tool from its agent, by frame ID and name."""

    def __len__(self) -> int:
        return sum(map(len, self.by_frame.values()))

    @property
    def names(self) -> set[str]:
        return {name for tools in self.by_frame.values() for name in tools}

    def on_added(self, event: Json) -> None:
        for tool in event["tools"]:
            if len(self) >= limits.TOOLS:
                self.overflowed = True
                return
            self.by_frame[tool["frameId"]][tool["name"]] = _registration(tool, self._room())
            # A tool that is listed has passed its scan.
            self.rejections.pop((tool["frameId"], tool["name"]), None)

    def without_schema(self, frame_id: str) -> list[str]:
        return [name for name, each in self.by_frame[frame_id].items() if not each.is_schema_known]

    def add_schema(self, frame_id: str, name: str, text: str) -> None:
        known = self.by_frame[frame_id].get(name)
        if known is None or known.is_schema_known:
            return
        fits = len(text) <= self._room(known.size)
        schema = parse_schema(text) if fits else None
        if schema is None and text.startswith("{"):
            known = replace(known, truncated=True)
        else:
            definition = known.definition.model_copy(update={"input_schema": schema})
            known = replace(known, definition=definition, size=known.size + len(text))
        self.by_frame[frame_id][name] = replace(known, is_schema_known=True)

    def on_removed(self, event: Json) -> None:
        for tool in event["tools"]:
            tools = self.by_frame[tool["frameId"]]
            # With IDs, a removal may be of an earlier registration of the same name.
            if tool["name"] in tools and tools[tool["name"]].tool_id == tool.get("toolId"):
                del tools[tool["name"]]

    def on_rejected(self, rejection: ToolRejection) -> None:
        for name in rejection.names[: max(limits.TOOLS - len(self.rejections), 0)]:
            self.rejections[rejection.frame_id, name] = rejection.reason

    def forget(self, frame_id: str | None) -> None:
        """Drops the tools of a document that has gone, or of all frames."""
        self.rejections = {key: reason for key, reason in self.rejections.items() if frame_id not in (None, key[0])}
        for each in [frame_id] if frame_id else list(self.by_frame):
            self.by_frame.pop(each, None)

    def _room(self, taken_by_tool: int = 0) -> int:
        used = sum(each.size for tools in self.by_frame.values() for each in tools.values())
        return min(limits.TOOL_BYTES - taken_by_tool, limits.ALL_TOOL_BYTES - used)


def parse_schema(text: str) -> Json | None:
    """None unless it is a JSON object that is not nested too deep."""
    try:
        schema = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return well_formed(schema) if isinstance(schema, dict) and is_shallow(schema) else None


def well_formed(value: Any) -> Any:
    """JavaScript strings may hold lone surrogates, which no UTF-8 file, page or database can."""
    return json.loads(json.dumps(value, ensure_ascii=False, default=str).encode("utf-8", "replace"))


def _registration(tool: Json, room: int) -> Registration:
    schemas = {"input_schema": tool.get("inputSchema"), "output_schema": tool.get("outputSchema")}
    content: Json = {name: schema for name, schema in schemas.items() if isinstance(schema, dict)}
    content["description"] = tool.get("description", "")
    size = len(json.dumps(content, ensure_ascii=False, separators=(",", ":"))) if is_shallow(content) else room + 1
    form_node, fits = tool.get("backendNodeId"), size <= room
    definition = Definition(
        name=tool["name"],
        kind="declarative" if form_node else "imperative",
        annotations=tool.get("annotations", {}),
        **(well_formed(content) if fits else {}),
    )
    callers = (frame.get("url", "") for frame in tool.get("stackTrace", {}).get("callFrames", []))
    script_url = next(filter(is_web, callers), None)
    is_schema_known = "inputSchema" in tool or not fits
    return Registration(
        definition, script_url, form_node, size if fits else 0, not fits, tool.get("toolId"), is_schema_known
    )


def is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(limits.SCHEMA_DEPTH + 1):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return not level
