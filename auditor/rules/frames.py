"""The `tools` permissions policy, on the page and down its frames."""

from collections import defaultdict
from collections.abc import Iterator

from auditor.model.evidence import Frame
from auditor.model.report import Severity
from auditor.parsing.allowlists import attribute_allowlist, header_allowlist
from auditor.parsing.urls import host_of, is_web, origin_of, without_query
from auditor.rules.page import Page, cost
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.token_faults import CONSOLES, META_TAG, fault, likeliest_cause
from auditor.text import listing


def _refused(frame: Frame) -> list[str]:
    return list(dict.fromkeys(refusal.tool for refusal in frame.refusals if refusal.error == "NotAllowedError"))


def _tries(frame: Frame) -> bool:
    return frame.tools_allowed is False and bool(_refused(frame) or frame.has_tool_forms)


def _broken_link(page: Page, frame: Frame) -> Frame | None:
    """The frame whose attribute or header stops this one."""
    return page.frames.get(frame.blocked.frame_id) if frame.blocked else None


def blocked_by(page: Page, frame: Frame) -> str | None:
    link = _broken_link(page, frame)
    if link is None or frame.blocked is None:
        return None
    if frame.blocked.by == "header":
        return f"the Permissions-Policy header of {without_query(link.url)}"
    parent = page.frames.get(link.parent_id or "")
    if parent and not parent.api:
        return f"{without_query(parent.url)}, which cannot delegate without a token"
    attribute = "no allow attribute" if link.allow is None else f'allow="{link.allow}"'
    iframe = "its iframe" if link is frame else f"the iframe of {without_query(link.url)}"
    return f"{iframe}, which has {attribute}"


@rule("policy-blocks-tools", Severity.ERROR, Topic.FRAMES, title="A header turns tools off", explains_loss=True)
def policy_blocks_tools(page: Page) -> Iterator[Problem]:
    """The page's own Permissions-Policy header turns `tools` off."""
    if page.top.tools_allowed is False:
        yield Problem(
            f"{page.origin} sends Permissions-Policy: {page.top.policy_header}, which turns tools off."
            + cost(_refused(page.top), "without it"),
            fix="Write tools=(self) in that header, or leave tools out of it.",
            subject=page.origin,
        )


@rule("policy-ignored", Severity.WARNING, Topic.FRAMES, title="A header will turn tools off")
def policy_ignored(page: Page) -> Iterator[Problem]:
    """The header turns `tools` off, but the browser ignores it, because the token comes later, in a meta tag."""
    allowed = header_allowlist(page.top.policy_header)
    if page.top.tools_allowed and allowed is not None and not {"*", "self", page.origin} & set(map(origin_of, allowed)):
        yield Problem(
            f"{page.origin} sends Permissions-Policy: {page.top.policy_header}, but the browser ignores its tools "
            "entry while the token is in a meta tag. The tools will go when the API ships.",
            fix="To keep the tools, write tools=(self). To turn them off, remove the token.",
            subject=page.origin,
        )


@rule("frame-not-delegated", Severity.ERROR, Topic.FRAMES, title="A frame may not offer tools", explains_loss=True)
def frame_not_delegated(page: Page) -> Iterator[Problem]:
    """A frame tries to register tools, and an attribute or header above it stops that. An explicit `tools 'none'` is
    a choice, not a fault."""
    stopped: defaultdict[tuple[str, str], list[Frame]] = defaultdict(list)
    for frame in page.visit.frames[1:] if page.top.tools_allowed else []:
        if _tries(frame) and frame.blocked and frame.blocked.frame_id in page.frames:
            stopped[frame.blocked.frame_id, frame.blocked.by].append(frame)
    for (link_id, by), frames in stopped.items():
        link, names = page.frames[link_id], [name for frame in frames for name in _refused(frame)]
        if by == "attribute" and not page.frames[link.parent_id or ""].api:
            continue
        if any(map(_opts_out, _chain(page, frames[0]))):
            continue
        yield Problem(
            f"The tools of {listing(without_query(frame.url) for frame in frames)} are stopped by "
            f"{blocked_by(page, frames[0])}.{_redirect_note(link)}{cost(names, 'otherwise')}",
            fix=_header_fix(link, frames) if by == "header" else _attribute_fix(link),
            subject=f"{origin_of(link.url)} {by}",
            tools=names,
        )


def _chain(page: Page, frame: Frame) -> Iterator[Frame]:
    while frame.parent_id:
        yield frame
        frame = page.frames[frame.parent_id]


def _opts_out(frame: Frame) -> bool:
    return [word.lower() for word in attribute_allowlist(frame.allow) or []] == ["'none'"]


def _redirected(link: Frame) -> bool:
    return bool(link.src and is_web(link.src) and origin_of(link.src) != origin_of(link.url))


def _redirect_note(link: Frame) -> str:
    return (
        f" Its src on {origin_of(link.src or '')} redirects, and a grant does not follow." if _redirected(link) else ""
    )


def _attribute_fix(link: Frame) -> str:
    others = [part.strip() for part in (link.allow or "").split(";") if part.split()[:1] not in ([], ["tools"])]
    grant = f"tools {origin_of(link.url)}" if _redirected(link) else "tools"
    return f'Write allow="{"; ".join([*others, grant])}" on the iframe with src {without_query(link.src or link.url)}.'


def _header_fix(link: Frame, frames: list[Frame]) -> str:
    kept = [word for word in header_allowlist(link.policy_header) or [] if word != "self"]
    origins = dict.fromkeys([*kept, *(origin_of(frame.url) for frame in frames if frame is not link)])
    members = " ".join(["self", *(f'"{origin}"' for origin in origins)])
    return f"Send Permissions-Policy: tools=({members}) with {without_query(link.url)}."


@rule("frame-token-missing", Severity.ERROR, Topic.FRAMES, title="A frame has no working token", explains_loss=True)
def frame_token_missing(page: Page) -> Iterator[Problem]:
    """A frame would register tools, or pass the right on, but has no working token. No frame inherits one."""
    for frame in page.visit.frames[1:] if page.top.api and page.needs_token else []:
        below = [each for each in page.visit.frames if frame in _chain(page, each) and _tries(each)]
        lost = page.dormant_in(frame)
        if not frame.api and attribute_allowlist(frame.allow) is not None and not _opts_out(frame):
            lost += [name for each in below if not _opts_out(each) for name in _refused(each)]
        if lost and not frame.api:
            origin = origin_of(frame.url) if is_web(frame.url) else page.origin
            cause = likeliest_cause(page.tokens_of(frame))
            why = f"has a token that {fault(cause, origin)}" if cause else "has no token of its own"
            yield Problem(
                f"The frame {without_query(frame.url)} {why}.{cost(lost, 'with a valid token')}",
                fix=f"Write {META_TAG} in the head of the frame's document, with a token for {origin} "
                f"from {CONSOLES['chrome']}.",
                subject=origin,
                tools=lost,
                party=host_of(origin) if origin != page.origin else None,
            )


@rule("frame-wildcard", Severity.WARNING, Topic.FRAMES, title="A frame may pass tools to any site")
def frame_wildcard(page: Page) -> Iterator[Problem]:
    """`tools *` lets any site that the frame navigates to offer tools on this page."""
    for frame in page.visit.frames:
        if "*" in (attribute_allowlist(frame.allow) or []):
            origin = origin_of(frame.url)
            yield Problem(
                f"{without_query(frame.url)} is embedded with `tools *`.",
                fix=f'Write allow="tools {origin}".' if is_web(origin) else 'Write allow="tools".',
                subject=origin,
            )
