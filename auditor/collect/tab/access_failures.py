"""Telling a page from the bot wall, login or error that answered in its place. Pure."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qs, urlsplit

from auditor.model.base import utcnow
from auditor.model.visit import Failure, Visit
from auditor.web.retry_after import retry_after
from auditor.web.same_page import is_home_page, is_same_page
from auditor.web.urls import host_of, path_of, without_query

_LOGIN_PATH = re.compile(r"(?i)[/.](wp-)?(log[-_]?in|sign[-_]?in|sso|oauth2?|authorize|sessions?/new)\b")
_WALL_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")


def refusal(status: int, headers: Mapping[str, str]) -> Failure | None:
    """What the status and headers alone say."""
    wait = retry_after(headers.get("retry-after"), utcnow())
    reason = f"it answered HTTP {status}"
    if any(name in headers for name in _WALL_HEADERS):
        return Failure(kind="wall", reason=f"a bot wall answered with HTTP {status}", http_status=status)
    if status == 429:
        return Failure(kind="rate-limit", reason=f"{reason}, too many requests", http_status=status, retry_after=wait)
    if status in (401, 403, 407, 451):
        return Failure(kind="login" if status == 401 else "wall", reason=reason, http_status=status)
    if status >= 400:
        return Failure(kind="unreachable", reason=reason, http_status=status, retry_after=wait)
    return None


def failure_shown_by(asked: str, visit: Visit, *, has_session: bool, had_tools: bool = False) -> Failure | None:
    """Whether a page that loaded is really a bot wall or a login. Its structure counts before any word."""
    signs, landed = visit.landmarks, without_query(visit.top.url)
    if signs.challenge and not visit.tools:
        return Failure(kind="wall", reason="a bot wall answered with a challenge")
    if signs.logged_in is not None:
        return None if signs.logged_in else Failure(kind="login", reason="nothing matches the logged_in selector")
    if _is_login_page(asked):
        return None
    # Many sites have tools on every page, so a page with tools must show more than a password field.
    asks_for_password = signs.password_field and (signs.login_form or not visit.tools)
    is_login = (asks_for_password or signs.login_form) and not (visit.tools and is_home_page(landed))
    is_named_login = _is_login_page(landed) and (signs.password_field or signs.offers_login or not visit.tools)
    if not is_same_page(asked, landed) and (is_login or is_named_login or _starts_single_sign_on(visit.top.url)):
        return Failure(kind="login", reason=f"it leads to the login at {landed}")
    if has_session and (asks_for_password or signs.offers_login):
        return Failure(kind="login", reason="it asks us to log in, so the login has expired")
    if had_tools and signs.login_form and signs.password_field and _lacks_tools_for_no_other_reason(visit):
        return Failure(kind="login", reason="it shows a login form in place of its tools")
    return None


def _lacks_tools_for_no_other_reason(visit: Visit) -> bool:
    """A page may always have had a login form, and have lost its tools to a token or a script."""
    has_api = all(frame.api and frame.tools_allowed for frame in visit.frames)
    code_is_stopped = any(script.mentions_removed_api or not has_api for script in visit.scripts)
    tries_to_register = any(
        frame.has_tool_forms or frame.refusals or frame.aborted_tools or frame.blocked_scripts for frame in visit.frames
    )
    has_faults = visit.cut_short or visit.errors or visit.landmarks.held_scripts
    return not (visit.tools or visit.tools_after_input or code_is_stopped or tries_to_register or has_faults)


def _starts_single_sign_on(url: str) -> bool:
    """By the parameters of OAuth and SAML."""
    parameters = parse_qs(urlsplit(url).query).keys()
    return parameters >= {"client_id", "redirect_uri"} or "SAMLRequest" in parameters


def _is_login_page(url: str) -> bool:
    """The last part of the path must say so: /docs/login-api/intro is no login."""
    last_parts = "/" + "/".join(path_of(without_query(url)).strip("/").split("/")[-2:])
    match = _LOGIN_PATH.search(last_parts)
    ends_there = match and not last_parts[match.end() :].startswith(("-", "_"))
    return bool(ends_there) or host_of(url).startswith(("login.", "signin.", "sso."))
