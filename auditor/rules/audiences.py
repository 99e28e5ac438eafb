"""Who sees each tool: Chrome is measured, Edge and ChatGPT's browser are modelled."""

from typing import Literal

from auditor.model.base import canonical
from auditor.model.tools import Tool, Visibility
from auditor.rules.page import Page, last_valid

_CHATGPT_TOOLS, _CHATGPT_BYTES = 100, 64 * 1024


def with_audiences(page: Page, tools: list[Tool], *, live: bool) -> list[Tool]:
    scripted = [tool for tool in (*page.visit.tools, *page.dormant) if _scripted_at_top(tool)]
    size = sum(len(canonical([tool.name, tool.description, tool.input_schema]).encode()) for tool in scripted)
    over_budget = len(scripted) > _CHATGPT_TOOLS or size > _CHATGPT_BYTES
    with_edge_token = {frame.url for frame in page.visit.frames if last_valid(page.tokens_of(frame), "edge")}
    return [
        tool.model_copy(
            update={
                "seen_by": {
                    "chrome": _chrome(page, live),
                    "edge": _edge(page, tool, live, with_edge_token),
                    "chatgpt": _chatgpt(page, tool, live, over_budget),
                }
            }
        )
        for tool in tools
    ]


def chatgpt_only(page: Page) -> list[str]:
    """Script tools that register only where forms are not tools."""
    known = {tool.name for tool in (*page.registered, *page.all_dormant)}
    return sorted((_without_forms(page) or set()) - known)


def _modelled(visible: Literal["yes", "no", "unknown"], why: str) -> Visibility:
    return Visibility(visible=visible, basis="modelled", why=why)


def _scripted_at_top(tool: Tool) -> bool:
    return tool.kind == "imperative" and tool.in_top_frame


def _chrome(page: Page, live: bool) -> Visibility:
    if page.evidence.job.forced:
        return _modelled("unknown", "WebMCP was forced on")
    return Visibility(visible="yes" if live else "no", basis="measured")


def _edge(page: Page, tool: Tool, live: bool, with_token: set[str]) -> Visibility:
    if not page.needs_token:
        return _modelled("unknown", "Edge may or may not need a token")
    if not {page.top.url, tool.frame} <= with_token:
        return _modelled("no", "no valid Edge token")
    lost_anyway = not live and all(frame.api for frame in page.visit.frames if frame.url in (page.top.url, tool.frame))
    return _modelled("no", "it fails as in Chrome") if lost_anyway else _modelled("yes", "a valid Edge token")


def _chatgpt(page: Page, tool: Tool, live: bool, over_budget: bool) -> Visibility:
    if not tool.in_top_frame:
        return _modelled("no", "it is in a frame")
    if tool in page.needing_input:
        return _modelled("no", "it waits for input")
    if tool.kind == "declarative":
        fallbacks = _without_forms(page)
        if fallbacks is None:
            return _modelled("unknown", "no visit without form tools was made")
        return (
            _modelled("yes", "through its script fallback")
            if tool.name in fallbacks
            else _modelled("no", "it is a form")
        )
    forced = page.forced_view(page.top)
    if not live and forced and forced.legacy_calls:
        return _modelled("unknown", "it depends on a removed API")
    if over_budget:
        return _modelled("unknown", f"the page is past {_CHATGPT_TOOLS} tools or {_CHATGPT_BYTES // 1024} KiB")
    return _modelled("yes", "a script tool in the top document")


def _without_forms(page: Page) -> set[str] | None:
    formless = page.visit if page.visit.runs_no_script else page.evidence.formless
    if formless is None or formless.cut_short:
        return None
    return {*formless.top.script_fallbacks, *(tool.name for tool in formless.tools if _scripted_at_top(tool))}
