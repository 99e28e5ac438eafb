"""Who sees each tool: Chrome is measured, Edge and ChatGPT's browser are modelled."""

from typing import Literal

from auditor.model.base import canonical
from auditor.model.tools import Tool, Visibility
from auditor.rules.page import Page
from auditor.rules.token_choice import longest_valid

_CHATGPT_TOOLS, _CHATGPT_BYTES = 100, 64 * 1024


def with_audiences(page: Page, tools: list[Tool], *, is_registered: bool) -> list[Tool]:
    script_tools = [tool for tool in (*page.visit.tools, *page.dormant) if _is_top_frame_script_tool(tool)]
    size = sum(len(canonical([tool.name, tool.description, tool.input_schema]).encode()) for tool in script_tools)
    is_over_limit = len(script_tools) > _CHATGPT_TOOLS or size > _CHATGPT_BYTES
    with_edge_token = {frame.url for frame in page.visit.frames if longest_valid(page.tokens_of(frame), "edge")}
    return [
        tool.model_copy(
            update={
                "seen_by": {
                    "chrome": _chrome(page, is_registered),
                    "edge": _edge(page, tool, is_registered, with_edge_token),
                    "chatgpt": _chatgpt(page, tool, is_registered, is_over_limit),
                }
            }
        )
        for tool in tools
    ]


def chatgpt_only(page: Page) -> list[str]:
    """Script tools that register only where forms are not tools."""
    known = {tool.name for tool in (*page.registered, *page.all_dormant)}
    return sorted((_tools_without_forms(page) or set()) - known)


def _modelled(visible: Literal["yes", "no", "unknown"], why: str) -> Visibility:
    return Visibility(visible=visible, basis="modelled", why=why)


def _is_top_frame_script_tool(tool: Tool) -> bool:
    return tool.kind == "imperative" and tool.in_top_frame


def _chrome(page: Page, is_registered: bool) -> Visibility:
    if page.evidence.job.forced:
        return _modelled("unknown", "WebMCP was forced on")
    return Visibility(visible="yes" if is_registered else "no", basis="measured")


def _edge(page: Page, tool: Tool, is_registered: bool, with_token: set[str]) -> Visibility:
    if not page.needs_token:
        return _modelled("unknown", "Edge may or may not need a token")
    if not {page.top.url, tool.frame} <= with_token:
        return _modelled("no", "no valid Edge token")
    lost_anyway = not is_registered and all(
        frame.api for frame in page.visit.frames if frame.url in (page.top.url, tool.frame)
    )
    return _modelled("no", "it fails as in Chrome") if lost_anyway else _modelled("yes", "a valid Edge token")


def _chatgpt(page: Page, tool: Tool, is_registered: bool, is_over_limit: bool) -> Visibility:
    if not tool.in_top_frame:
        return _modelled("no", "it is in a frame")
    if tool in page.tools_needing_input:
        return _modelled("no", "it waits for input")
    if tool.kind == "declarative":
        fallbacks = _tools_without_forms(page)
        if fallbacks is None:
            return _modelled("unknown", "no visit without form tools was made")
        if tool.name in fallbacks:
            return _modelled("yes", "through its script fallback")
        return _modelled("no", "it is a form")
    forced = page.forced_frame_of(page.top)
    if not is_registered and forced and forced.legacy_calls:
        return _modelled("unknown", "it depends on a removed API")
    if is_over_limit:
        return _modelled("unknown", f"the page is past {_CHATGPT_TOOLS} tools or {_CHATGPT_BYTES // 1024} KiB")
    return _modelled("yes", "a script tool in the top document")


def _tools_without_forms(page: Page) -> set[str] | None:
    formless = page.visit if page.visit.runs_no_script else page.evidence.formless
    if formless is None or formless.cut_short:
        return None
    return {*formless.top.script_fallbacks, *(tool.name for tool in formless.tools if _is_top_frame_script_tool(tool))}
