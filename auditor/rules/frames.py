"""The `tools` permissions policy, on the page and in its frames."""

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.model.report import Severity
from auditor.model.visit import Frame
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.sentences import would_register
from auditor.rules.token_choice import longest_valid, webmcp_tokens
from auditor.rules.token_faults import CONSOLES, META_TAG, fault, likeliest_cause
from auditor.rules.trial_end import with_trial_end
from auditor.text.sentences import listing
from auditor.web.allowlists import attribute_allowlist, delegates, header_allowlist, other_directives
from auditor.web.chromium import POLICY_NAMES
from auditor.web.urls import host_of, is_web, origin_of, without_query


def _refused_tools(frame: Frame) -> list[str]:
    return list(dict.fromkeys(refusal.tool for refusal in frame.refusals if refusal.error == "NotAllowedError"))


def _is_denied_tools(frame: Frame) -> bool:
    """Whether it tries to offer tools, and may not."""
    return frame.tools_allowed is False and bool(_refused_tools(frame) or frame.has_tool_forms)


def _blocking_frame(page: Page, frame: Frame) -> Frame | None:
    """The frame whose attribute or header stops this one."""
    return page.frames.get(frame.blocked.frame_id) if frame.blocked else None


def blocked_by(page: Page, frame: Frame) -> str | None:
    blocker = _blocking_frame(page, frame)
    if blocker is None or frame.blocked is None:
        return None
    if frame.blocked.by == "header":
        return f"the Permissions-Policy header of {without_query(blocker.url)}"
    parent = page.frames.get(blocker.parent_id or "")
    if parent and not parent.api:
        return f"{without_query(parent.url)}, which cannot delegate without a token"
    attribute = "no allow attribute" if blocker.allow is None else f'allow="{blocker.allow}"'
    iframe = "its iframe" if blocker is frame else f"the iframe of {without_query(blocker.url)}"
    return f"{iframe}, which has {attribute}"


@rule("policy-blocks-tools", Severity.ERROR, Topic.FRAMES, title="A header turns tools off", explains_loss=True)
def policy_blocks_tools(page: Page) -> Iterator[Problem]:
    """The page's own Permissions-Policy header turns `tools` off."""
    if page.top.tools_allowed is False:
        yield Problem(
            f"{page.origin} sends Permissions-Policy: {page.top.policy_header}, which turns tools off."
            + would_register(_refused_tools(page.top), "without it"),
            fix=f"Write `{_header_members([])}` in that header, or leave the feature out of it.",
            subject=page.origin,
        )


@rule("policy-ignored", Severity.WARNING, Topic.FRAMES, title="The browser ignores a tools policy")
def policy_ignored(page: Page) -> Iterator[Problem]:
    """The browser ignores what a header or an attribute says about tools. Either the token comes after the header, in a
    meta tag, or the site uses only a name of the feature that this browser does not know."""
    yield from _ignored_names(page)
    if page.top.tools_allowed and _turns_tools_off(page, header_allowlist(page.top.policy_header, _obeyed_names(page))):
        yield Problem(
            f"{page.origin} sends Permissions-Policy: {page.top.policy_header}, but the browser ignores its tools "
            "entry while the token is in a meta tag. The tools will stop registering when the API ships.",
            fix=f"To keep the tools, write `{_header_members([])}`. To turn them off, remove the token.",
            subject=page.origin,
        )


def _obeyed_names(page: Page) -> list[str]:
    return page.evidence.browser.policy_names


def _turns_tools_off(page: Page, allowed: list[str] | None) -> bool:
    return allowed is not None and not {"*", "self", page.origin} & set(map(origin_of, allowed))


def _ignored_name_note(page: Page) -> str:
    ignored = [name for name in POLICY_NAMES if name not in _obeyed_names(page)]
    return f"This browser ignores the name {listing(ignored)}, and knows the feature as {listing(_obeyed_names(page))}."


def _has_only_ignored_name(page: Page, frame: Frame) -> bool:
    return delegates(frame.allow) and attribute_allowlist(frame.allow, _obeyed_names(page)) is None


def _ignored_names(page: Page) -> Iterator[Problem]:
    """Leaves out a frame that loses its tools by this, because `frame-not-delegated` reports it."""
    header, fix = page.top.policy_header, f"Write the same for both names, {listing(POLICY_NAMES)}."
    allowed = header_allowlist(header)
    if page.top.api and allowed is not None and header_allowlist(header, _obeyed_names(page)) is None:
        message = f"{page.origin} sends Permissions-Policy: {header}. {_ignored_name_note(page)}"
        yield Problem(message, fix, subject=f"{page.origin} name")
    if not page.top.api:
        return
    for frame in page.visit.frames[1:]:
        if _has_only_ignored_name(page, frame) and not _is_denied_tools(frame):
            message = f'The iframe of {without_query(frame.url)} has allow="{frame.allow}". {_ignored_name_note(page)}'
            yield Problem(message, fix, subject=f"{origin_of(frame.url)} attribute name")


@rule("frame-not-delegated", Severity.ERROR, Topic.FRAMES, title="A frame may not offer tools", explains_loss=True)
def frame_not_delegated(page: Page) -> Iterator[Problem]:
    """A frame tries to register tools, and an attribute or header above it stops that. An explicit `tools 'none'` is
    a choice, not a fault."""
    if not page.top.tools_allowed:
        return
    stopped = [frame for frame in page.visit.frames[1:] if _is_stopped_by_mistake(page, frame)]
    subjects: Counter[str] = Counter()
    for frame in stopped:
        assert frame.blocked
        blocker, by, names = page.frames[frame.blocked.frame_id], frame.blocked.by, _refused_tools(frame)
        subject = f"{without_query(blocker.url)} {by}" + ("" if frame is blocker else f" {without_query(frame.url)}")
        subjects[subject] += 1
        name_note = (
            f" {_ignored_name_note(page)}" if by == "attribute" and _has_only_ignored_name(page, blocker) else ""
        )
        # A document has one header, so its fix names every frame that it stops.
        stopped_alike = [other for other in stopped if other.blocked == frame.blocked]
        yield Problem(
            f"The tools of {without_query(frame.url)} are stopped by "
            f"{blocked_by(page, frame)}.{name_note}{_redirect_note(blocker)}{would_register(names, 'otherwise')}",
            fix=_header_fix(blocker, stopped_alike) if by == "header" else _attribute_fix(page, blocker),
            subject=subject if subjects[subject] == 1 else f"{subject} {subjects[subject]}",
            tools=names,
        )


def _is_stopped_by_mistake(page: Page, frame: Frame) -> bool:
    """A parent without a token is left to `frame-token-missing`."""
    blocker = _blocking_frame(page, frame)
    if not (blocker and frame.blocked and _is_denied_tools(frame)):
        return False
    parent_lacks_token = frame.blocked.by == "attribute" and not page.frames[blocker.parent_id or ""].api
    return not parent_lacks_token and not any(map(_opts_out, _with_ancestors(page, frame)))


def _with_ancestors(page: Page, frame: Frame) -> Iterator[Frame]:
    while frame.parent_id:
        yield frame
        frame = page.frames[frame.parent_id]


def _opts_out(frame: Frame) -> bool:
    return [word.lower() for word in attribute_allowlist(frame.allow) or []] == ["'none'"]


def _redirected(blocker: Frame) -> bool:
    return bool(blocker.src and is_web(blocker.src) and origin_of(blocker.src) != origin_of(blocker.url))


def _redirect_note(blocker: Frame) -> str:
    return (
        f" Its src on {origin_of(blocker.src or '')} redirects, and the permission does not follow a redirect."
        if _redirected(blocker)
        else ""
    )


def _attribute(frame: Frame, origins: Sequence[str]) -> str:
    """It keeps the attribute's other directives, and works under either name of the feature."""
    return "; ".join([*other_directives(frame.allow), *(" ".join([name, *origins]) for name in POLICY_NAMES)])


def _header_members(origins: Sequence[str]) -> str:
    allowlist = " ".join(["self", *(f'"{origin}"' for origin in origins)])
    return ", ".join(f"{name}=({allowlist})" for name in POLICY_NAMES)


def _attribute_fix(page: Page, blocker: Frame) -> str:
    kept = [word for word in attribute_allowlist(blocker.allow) or [] if word.lower() != "'none'"]
    # A list of origins replaces the default, which is the origin in src.
    origins = list(dict.fromkeys([*kept, origin_of(blocker.url)])) if kept or _redirected(blocker) else []
    src = blocker.src or blocker.url
    with_same_src = [
        frame for frame in page.visit.frames if without_query(frame.src or frame.url) == without_query(src)
    ]
    shown = src if len(with_same_src) > 1 else without_query(src)
    return f'Write `allow="{_attribute(blocker, origins)}"` on the iframe with src {shown}.'


def _header_fix(blocker: Frame, frames: list[Frame]) -> str:
    kept = [word for word in header_allowlist(blocker.policy_header) or [] if word != "self"]
    origins = dict.fromkeys([*kept, *(origin_of(frame.url) for frame in frames if frame is not blocker)])
    return f"Send `Permissions-Policy: {_header_members(list(origins))}` with {without_query(blocker.url)}."


@rule("frame-token-missing", Severity.ERROR, Topic.FRAMES, title="A frame has no working token", explains_loss=True)
def frame_token_missing(page: Page) -> Iterator[Problem]:
    """A frame would register tools, or pass the right on, but has no working token. No frame inherits one."""
    if not (page.top.api and page.needs_token):
        return
    for frame in page.visit.frames[1:]:
        below = [each for each in page.visit.frames if frame in _with_ancestors(page, each) and _is_denied_tools(each)]
        lost = page.dormant_in(frame)
        if not frame.api and delegates(frame.allow) and not _opts_out(frame):
            lost += [name for each in below if not _opts_out(each) for name in _refused_tools(each)]
        if lost and not frame.api and not page.sandbox_of(frame):
            origin = origin_of(frame.url) if is_web(frame.url) else page.origin
            cause = likeliest_cause(page.tokens_of(frame))
            why = f"has a token that {fault(cause, origin)}" if cause else "has no token of its own"
            problem = Problem(
                f"The frame {without_query(frame.url)} {why}.{would_register(lost, 'with a valid token')}",
                fix=f"Write `{META_TAG}` in the head of the frame's document, with a token for {origin} "
                f"from {CONSOLES['chrome']}.",
                subject=origin,
                tools=lost,
                party=host_of(origin) if origin != page.origin else None,
            )
            yield with_trial_end(page, problem)


@rule("document-sandboxed", Severity.ERROR, Topic.FRAMES, title="A sandbox turns the trial off", explains_loss=True)
def document_sandboxed(page: Page) -> Iterator[Problem]:
    """A page or frame with tools is sandboxed without `allow-same-origin`. It has no origin, so no token covers it."""
    for frame in page.visit.frames:
        sandbox, lost = page.sandbox_of(frame), page.dormant_in(frame)
        has_token = frame is page.top and webmcp_tokens(page.tokens)
        if not sandbox or frame.api or not (lost or has_token) or not (frame is page.top or page.top.api):
            continue
        place = (
            f"the sandbox attribute on the iframe of {without_query(sandbox.url)}"
            if sandbox.sandboxed_by == "attribute"
            else f"the sandbox directive in the Content-Security-Policy of {without_query(sandbox.url)}"
        )
        also_token = (
            "" if longest_valid(page.tokens_of(frame), "chrome") else " It also needs a valid token of its own."
        )
        yield Problem(
            f"{without_query(frame.url)} has no origin that a token could cover, because {place} lacks "
            f"allow-same-origin.{would_register(lost, 'otherwise')}",
            fix=f"Add `allow-same-origin` to {place}, or register the tools in a document that is not sandboxed."
            + also_token,
            subject=without_query(frame.url),
            tools=[] if frame is page.top else lost,
        )


@rule("policy-renamed", Severity.INFO, Topic.FRAMES, title="A frame is allowed only the policy's old name")
def policy_renamed(page: Page) -> Iterator[Problem]:
    """A frame is allowed `tools`, and not also the feature's coming name, `tool-composition`."""
    old_name, new_name = POLICY_NAMES
    for frame in page.visit.frames[1:]:
        origins = attribute_allowlist(frame.allow, [old_name])
        if origins is None or attribute_allowlist(frame.allow, [new_name]) is not None:
            continue
        if page.top.api and old_name in _obeyed_names(page) and not _opts_out(frame):
            yield Problem(
                f'The iframe of {without_query(frame.url)} has allow="{frame.allow}". '
                f"Chrome will rename that feature to {new_name}, and may then refuse the frame's tools.",
                fix=f'Write `allow="{_attribute(frame, origins)}"`, which works before and after.',
                subject=origin_of(frame.url),
            )


@rule("frame-wildcard", Severity.WARNING, Topic.FRAMES, title="A frame may pass tools to any site")
def frame_wildcard(page: Page) -> Iterator[Problem]:
    """`tools *` lets any site that the frame navigates to offer tools on this page."""
    for frame in page.visit.frames:
        if "*" in (attribute_allowlist(frame.allow) or []):
            origin = origin_of(frame.url)
            yield Problem(
                f"{without_query(frame.url)} is embedded with `tools *`.",
                fix=f'Write `allow="{_attribute(frame, [origin] if is_web(origin) else [])}"`.',
                subject=origin,
            )
