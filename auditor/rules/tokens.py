"""Origin-trial tokens, on the page's host and on its sibling host."""

from collections.abc import Iterator

from auditor.model.report import Severity, Token, TokenStatus, Vendor
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.sentences import would_register
from auditor.rules.token_choice import longest_valid, webmcp_tokens
from auditor.rules.token_faults import CONSOLES, META_TAG, fault, likeliest_cause, name_of, party_of, token_fix
from auditor.rules.trial_end import with_trial_end
from auditor.text.sentences import span
from auditor.trials.format import FEATURE
from auditor.web.urls import host_of, is_same_site, is_secure, origin_of, same_resource

_VENDORS: tuple[Vendor, ...] = ("chrome", "edge")


def _lacks_token(page: Page) -> bool:
    """A page that was cut short may not have injected its token yet. In a sandbox, no token would help."""
    is_sandboxed = page.top.sandboxed_by and (page.dormant or webmcp_tokens(page.tokens))
    return page.needs_token and not page.top.api and is_secure(page.top.url) and page.complete and not is_sandboxed


def _dormant_note(page: Page) -> str:
    return would_register([tool.name for tool in page.all_dormant], "with a valid token")


def _failed_script_note(page: Page) -> str:
    """For a script of the site's own, or one that had tools."""
    known = [tool.script for tool in page.evidence.job.expected if tool.script]
    for error in (error for error in page.visit.errors if error.kind == "script"):
        if is_same_site(error.url, page.top.url) or any(same_resource(error.url, script) for script in known):
            return f" If {error.url} injects the token, the cause is that it did not load: {error.message}."
    return ""


def _trial_name(token: Token) -> str:
    return f"{token.vendor}'s trial" if token.feature == FEATURE else str(token.feature)


def _problem(page: Page, token: Token, consequence: str, severity: Severity | None = None) -> Problem:
    return Problem(
        f"{name_of(token, page.origin)} {fault(token, page.origin)}.{consequence}",
        fix="Remove it." if severity is Severity.INFO else token_fix(token, page.origin),
        subject=f"{page.origin} {token.vendor or 'chrome'}",
        severity=severity,
        party=party_of(token, page.origin),
    )


def _problems_with_status(page: Page, status: TokenStatus) -> Iterator[Problem]:
    cause = likeliest_cause(page.tokens)
    if _lacks_token(page) and cause and cause.status == status:
        yield with_trial_end(page, _problem(page, cause, _dormant_note(page)))
    elif page.needs_token and page.top.api:
        for token in webmcp_tokens(page.tokens):
            if token.status == status and token.vendor in ("chrome", None) and token.feature and not token.third_party:
                yield _problem(page, token, " Another token works, so it does no harm.", Severity.INFO)


@rule("token-missing", Severity.ERROR, Topic.TOKENS, title="The page has no trial token", explains_loss=True)
def token_missing(page: Page) -> Iterator[Problem]:
    """The page has no WebMCP token for Chrome, and the browser needs one. A warning if no tool would register."""
    if _lacks_token(page) and not likeliest_cause(page.tokens):
        others = sorted({_trial_name(token) for token in page.tokens if token.feature})
        others_note = f" Its tokens are for {', '.join(others)}." if others else ""
        harmless = page.diagnosis is not None and not page.all_dormant
        problem = Problem(
            f"{page.origin} has no WebMCP token for Chrome.{others_note}{_dormant_note(page)}"
            + (" No tool would register with one either." if harmless else "")
            + _failed_script_note(page),
            fix=f"Register {page.origin} at {CONSOLES['chrome']}, and write `{META_TAG}` at the top of the head.",
            subject=page.origin,
            severity=Severity.WARNING if harmless else None,
        )
        yield with_trial_end(page, problem)


@rule("token-expired", Severity.ERROR, Topic.TOKENS, title="The trial token has expired", explains_loss=True)
def token_expired(page: Page) -> Iterator[Problem]:
    """No token works, because it has expired. Beside a working token it is `info`. An expired Edge token is a
    warning."""
    yield from _problems_with_status(page, "expired")
    expired_in_edge = [
        token for token in webmcp_tokens(page.tokens) if (token.vendor, token.status) == ("edge", "expired")
    ]
    if expired_in_edge and page.needs_token and not longest_valid(page.tokens, "edge"):
        yield _problem(page, expired_in_edge[-1], " Agents in Edge get no tools.", Severity.WARNING)


@rule(
    "token-wrong-origin",
    Severity.ERROR,
    Topic.TOKENS,
    title="The trial token is for another origin",
    explains_loss=True,
)
def token_wrong_origin(page: Page) -> Iterator[Problem]:
    """No token works, because it was issued for another host, port or scheme. Beside a working token it is `info`."""
    yield from _problems_with_status(page, "wrong-origin")


@rule(
    "token-bad-signature",
    Severity.ERROR,
    Topic.TOKENS,
    title="The trial token's signature is not valid",
    explains_loss=True,
)
def token_bad_signature(page: Page) -> Iterator[Problem]:
    """No token works, because no vendor signed it, or it was edited. Beside a working token it is `info`."""
    yield from _problems_with_status(page, "bad-signature")


@rule("token-malformed", Severity.ERROR, Topic.TOKENS, title="The trial token is malformed", explains_loss=True)
def token_malformed(page: Page) -> Iterator[Problem]:
    """No token works, because it is cut, padded, doubled or a placeholder. Beside a working token it is `info`."""
    yield from _problems_with_status(page, "malformed")


@rule(
    "token-misplaced", Severity.ERROR, Topic.TOKENS, title="The trial token is in the wrong place", explains_loss=True
)
def token_misplaced(page: Page) -> Iterator[Problem]:
    """A good token is where the browser does not read it: outside the head, in `name=`, or on a redirect."""
    yield from _problems_with_status(page, "misplaced")


@rule("token-too-late", Severity.ERROR, Topic.TOKENS, title="The trial token arrives too late", explains_loss=True)
def token_too_late(page: Page) -> Iterator[Problem]:
    """A script injects the token after the page has looked for the API."""
    for frame in page.visit.frames:
        forced, lost = page.forced_frame_of(frame), page.dormant_in(frame)
        tokens = [token for token in webmcp_tokens(page.tokens_of(frame)) if token.status == "valid"]
        injected = frame.api and tokens and all(token.source == "script" for token in tokens)
        if injected and lost and forced and not forced.legacy_calls and frame.tools_allowed:
            origin = origin_of(frame.url)
            yield Problem(
                f"{name_of(tokens[0], origin)} is injected after the page has looked for the API."
                + would_register(lost, "if it came first"),
                fix=f"Serve `{META_TAG}` in the head, or register the tools once the token is in.",
                subject=origin,
                tools=lost,
                party=party_of(tokens[0], origin),
            )


@rule("token-expiring", Severity.WARNING, Topic.TOKENS, title="The trial token expires soon")
def token_expiring(page: Page) -> Iterator[Problem]:
    """A vendor's last valid token ends within `expiry_warning_days`: on the page, its www or apex host, or a frame
    with tools."""
    for origin, vendor, token in tokens_in_use(page):
        assert token.expires
        left = (token.expires - page.evidence.at).total_seconds()
        if left <= page.policy.expiry_warning_days * 86400:
            problem = Problem(
                f"{name_of(token, origin)} ends in {span(max(left, 0))}, on {token.expires:%Y-%m-%d}.",
                fix=token_fix(token, origin),
                subject=f"{origin} {vendor}",
                party=party_of(token, origin) or _frame_party(page, origin),
                expires=token.expires,
            )
            yield with_trial_end(page, problem) if vendor == "chrome" else problem


def tokens_in_use(page: Page) -> Iterator[tuple[str, Vendor, Token]]:
    """For each origin that offers tools, each vendor's valid token that expires last. No token is repeated."""
    if not page.needs_token:
        return
    sibling, seen = page.evidence.sibling_host, set()
    places = [(frame.url, page.tokens_of(frame)) for frame in page.visit.frames if frame is page.top or frame.tools]
    if sibling:
        places.append((sibling.url, page.judged(sibling.tokens, sibling.url)))
    for url, tokens in places:
        for vendor in _VENDORS:
            token = longest_valid(tokens, vendor)
            if token and (vendor, token.origin, token.expires) not in seen:
                seen.add((vendor, token.origin, token.expires))
                yield origin_of(url), vendor, token


def _frame_party(page: Page, origin: str) -> str | None:
    return None if is_same_site(origin, page.origin) else host_of(origin)


@rule("insecure-context", Severity.ERROR, Topic.TOKENS, title="The page is not served over HTTPS", explains_loss=True)
def insecure_context(page: Page) -> Iterator[Problem]:
    """The page is plain HTTP on a host other than localhost, where no token can turn the API on."""
    if not page.top.api and not is_secure(page.top.url):
        yield Problem(
            f"{page.origin} is plain HTTP, and WebMCP needs a secure context.",
            fix=f"Serve the page from https://{host_of(page.origin)}, and redirect HTTP there.",
            subject=page.origin,
        )


@rule("host-uncovered", Severity.ERROR, Topic.TOKENS, title="The www or apex host has no working token")
def host_uncovered(page: Page) -> Iterator[Problem]:
    """The www or apex host serves the site, and no token covers it. A host that redirects is fine; one that does not
    answer is `info`."""
    sibling = page.evidence.sibling_host
    if sibling is None or not page.needs_token or not page.top.api:
        return
    origin = origin_of(sibling.url)
    apex = min(origin, page.origin, key=len)
    tokens = webmcp_tokens(page.judged(sibling.tokens, sibling.url))
    if sibling.answer == "none":
        yield Problem(
            f"{origin} does not answer: {sibling.detail}.",
            fix=f"If visitors type that name, redirect it to {page.origin}.",
            subject=origin,
            severity=Severity.INFO,
        )
    elif sibling.api is False and (sibling.dormant_tools or tokens):
        cause = likeliest_cause(tokens)
        why = f"its token {fault(cause, origin)}" if cause else "it has no token"
        problem = Problem(
            f"{origin} serves the site too, but {why}."
            + would_register(sibling.dormant_tools, "there with a valid token"),
            fix=f"Redirect {origin} to {page.origin}, or serve on both a token for {apex} that matches subdomains.",
            subject=origin,
        )
        yield with_trial_end(page, problem)
