"""A frame's tools: what the browser has registered, with what only the registration itself shows."""

from auditor.collect import limits
from auditor.collect.tab.registry import Registration, parse_schema
from auditor.collect.tab.tab import Tab
from auditor.model.base import Json
from auditor.model.tools import Tool
from auditor.model.visit import Rejection
from auditor.text.sentences import clip
from auditor.web.chromium import SCAN_PENDING

_URL_CHARACTERS = 2000


def frame_tools(tab: Tab, frame_id: str, url: str, watched: Json) -> list[Tool]:
    """`watched` is what watch_tools.js has noted in that frame."""
    place: Json = {"frame": url, "in_top_frame": frame_id == tab.top_id}
    accepted = {details["name"]: details for details in watched.get("accepted", [])}
    tools = {name: Tool(name=name, truncated=True, **place) for name in watched.get("oversized", [])[: limits.TOOLS]}
    for name, registration in tab.registry.by_frame[frame_id].items():
        if (frame_id, name) not in tab.registry.rejections:
            details = {} if registration.form_node else accepted.get(name, {})
            seconds = details.get("seconds", registration.added_at - tab.navigated_at)
            fields = _fields(registration, details, url)
            tools[name] = Tool(**fields, **place, registered_after=round(seconds, 2))
    return sorted(tools.values(), key=lambda tool: tool.name)


def frame_rejections(tab: Tab, frame_id: str) -> list[Rejection]:
    return [
        Rejection(tool=name, reason=reason)
        for (frame, name), reason in tab.registry.rejections.items()
        if frame == frame_id and reason != SCAN_PENDING
    ]


def _fields(registration: Registration, details: Json, frame_url: str) -> Json:
    definition, truncated = registration.definition, registration.truncated
    script = (details.get("script") or registration.script_url or frame_url).partition("#")[0]
    return dict(definition) | {
        "title": details.get("title") or None,
        "output_schema": definition.output_schema
        or (None if truncated else parse_schema(details.get("outputSchema", ""))),
        "truncated": truncated,
        "schema_unknown": not registration.is_schema_known and details.get("hasSchema", True),
        "script": None if registration.form_node else clip(script, _URL_CHARACTERS),
    }
