"""Reading each frame of a page that has registered its tools."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.gatherers.token_sightings import sightings
from auditor.collect.gatherers.tools import frame_rejections, frame_tools
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Document
from auditor.model.base import Json
from auditor.model.forms import ToolForm
from auditor.model.page_facts import Shift
from auditor.model.visit import Frame, PolicyBlock
from auditor.text.sentences import clip, listing
from auditor.trials.format import FEATURE
from auditor.web.chromium import POLICY_NAMES, policy_state
from auditor.web.urls import without_query

# In the HTML as served, since a script may remove itself.
_SCRIPT_OR_HANDLER = re.compile(r"(?i)<script|\bon[a-z]{1,30}\s*=")
_URL_CHARACTERS = 2000


@dataclass
class FrameContent:
    frame: Frame
    html: str | None
    shifts: list[Shift]
    share: float
    """How much of its parent's viewport the frame fills."""
    cut_short: list[str]
    callers: list[str]
    """The scripts that called one which then registered a tool."""
    inserted_by: dict[str, str]
    """For a script that was put into the head: the script that did so."""


async def read_frames(tab: Tab, shifts_until: float) -> list[FrameContent]:
    """The top frame first, and each frame before its children."""
    nodes = list(_walk((await tab.send("Page.getFrameTree"))["frameTree"]))
    top, *children = await asyncio.gather(
        _read(tab, nodes[0], shifts_until),
        *(_read_child(tab, node, shifts_until) for node in nodes[1 : limits.FRAMES + 1]),
    )
    assert top
    if len(nodes) > limits.FRAMES + 1:
        top.cut_short.append(f"the page has more than {limits.FRAMES} frames")
    contents = {top.frame.id: top}
    for child in children:
        if child and child.frame.parent_id in contents:
            child.share *= contents[child.frame.parent_id].share
            contents[child.frame.id] = child
    unread = {frame_id for frame_id, tools in tab.registry.by_frame.items() if tools} - contents.keys()
    if unread:
        top.cut_short.append("a frame with tools could not be read")
    return list(contents.values())


def _walk(tree: Json) -> Iterator[Json]:
    yield tree["frame"]
    for child in tree.get("childFrames", []):
        yield from _walk(child)


async def _read_child(tab: Tab, node: Json, shifts_until: float) -> FrameContent | None:
    try:
        return await _read(tab, node, shifts_until)
    except Error:
        return None  # It went away while we read it.


async def _read(tab: Tab, node: Json, shifts_until: float) -> FrameContent:
    frame_id, parent_id = node["id"], node.get("parentId")
    document = tab.traffic.documents.get(node["loaderId"]) or Document(node["url"])
    seen, trials, owner = await asyncio.gather(
        tab.run("gatherers/document", tab.channel, shifts_until, tab.gets_input, frame_id=frame_id),
        tab.send("Page.getOriginTrials", frameId=frame_id),
        _owner(tab, frame_id, parent_id),
    )
    # Our world does not get the API from a token that comes after the world was made.
    api = seen["api"] or any(
        (each["trialName"], each["status"]) == (FEATURE, "Enabled") for each in trials["originTrials"]
    )
    state = await _policy(tab, node, document) if api else {}
    has_tokens = trials["originTrials"] or seen["metas"]
    html = await tab.response_text(node["loaderId"]) if has_tokens or not parent_id else None
    url = clip(
        node.get("unreachableUrl") or node["url"] + node.get("urlFragment", "") or "about:blank", _URL_CHARACTERS
    )
    watched = seen["watched"] or {}
    tools = frame_tools(tab, frame_id, url, watched)
    frame = Frame(
        id=frame_id,
        parent_id=parent_id,
        url=url,
        api=api,
        tools_allowed=state.get("allowed"),
        blocked=_block(state.get("locator")),
        src=owner.get("src"),
        allow=owner.get("allow"),
        policy_header=document.headers.get("permissions-policy"),
        origin_keyed=seen["originKeyed"],
        sandboxed_by=None if seen["hasOrigin"] else _sandbox(owner.get("sandbox"), document),
        has_scripts=seen["hasScripts"] or bool(_SCRIPT_OR_HANDLER.search(html or "")),
        has_tool_forms=seen["hasToolForms"],
        polyfill=watched.get("polyfill", False),
        tokens=sightings(trials["originTrials"], seen["metas"], document, html),
        tools=tools,
        refusals=watched.get("refusals", []),
        rejections=frame_rejections(tab, frame_id),
        aborted_tools=sorted(set(watched.get("aborted", [])) - {tool.name for tool in tools}),
        blocked_scripts=seen["blockedScripts"],
        forms=await _forms(tab, frame_id),
        legacy_calls=watched.get("legacy", []),
        script_fallbacks=watched.get("fallbacks", []),
    )
    shifts = [Shift(**shift) for shift in seen["shifts"]]
    cut_short = list(_limits_reached(tab, frame, watched))
    callers, inserted_by = watched.get("callers", []), watched.get("insertedBy", {})
    return FrameContent(frame, html, shifts, owner.get("share", 1), cut_short, callers, inserted_by)


async def _policy(tab: Tab, node: Json, document: Document) -> Json:
    """The answer lists every feature, so it is asked for only where something could stop `tools`."""
    header = document.headers.get("permissions-policy", "")
    if "parentId" not in node and not any(name in header for name in POLICY_NAMES):
        return {"allowed": True}
    policy = await tab.send("Page.getPermissionsPolicyState", frameId=node["id"])
    return policy_state(policy["states"])


async def _owner(tab: Tab, frame_id: str, parent_id: str | None) -> Json:
    if parent_id is None:
        return {}
    element = await tab.send("DOM.getFrameOwner", frameId=frame_id)
    owner: Json = await tab.run_on(element["backendNodeId"], "gatherers/iframe", parent_id)
    return owner


def _sandbox(attribute: str | None, document: Document) -> Literal["attribute", "header"] | None:
    if attribute is not None and "allow-same-origin" not in attribute.lower().split():
        return "attribute"
    policies = document.headers.get("content-security-policy", "").lower()
    directives = (directive.split() for directive in re.split(r"[;,\n]", policies))
    return "header" if any(each[:1] == ["sandbox"] and "allow-same-origin" not in each for each in directives) else None


def _block(locator: Json | None) -> PolicyBlock | None:
    if not locator:
        return None
    return PolicyBlock(
        frame_id=locator["frameId"], by="header" if locator.get("blockReason") == "Header" else "attribute"
    )


async def _forms(tab: Tab, frame_id: str) -> list[ToolForm]:
    nodes = {name: each.form_node for name, each in tab.registry.by_frame[frame_id].items() if each.form_node}
    read = await asyncio.gather(
        *(tab.run_on(node, "gatherers/form", frame_id) for node in nodes.values()), return_exceptions=True
    )
    return [ToolForm(tool=name, **form) for name, form in zip(nodes, read, strict=True) if isinstance(form, dict)]


def _limits_reached(tab: Tab, frame: Frame, watched: Json) -> Iterator[str]:
    if watched.get("overflow") or tab.registry.overflowed:
        yield f"the page registers more than {limits.TOOLS} tools"
    if names := [tool.name for tool in frame.tools if tool.truncated]:
        yield (
            f"the definition of {listing(names)} on {without_query(frame.url)} is past the limit of "
            f"{limits.TOOL_BYTES // 1024} KB or {limits.SCHEMA_DEPTH} levels, "
            f"or of {limits.ALL_TOOL_BYTES // 2**20} MB a page"
        )
