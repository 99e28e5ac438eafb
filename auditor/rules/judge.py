"""Runs every rule on a page's evidence, and puts the report together."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice

from auditor.model.base import Json
from auditor.model.cache import PageCache
from auditor.model.evidence import Evidence, Failure, Frame, Visit
from auditor.model.policy import Ignores, Policy
from auditor.model.report import Finding, FrameReport, Host, Report, Token, Vendor
from auditor.model.tools import join_screens
from auditor.parsing.urls import origin_of, without_query
from auditor.rules.agentic import pass_ratio
from auditor.rules.audiences import chatgpt_only, with_audiences
from auditor.rules.frames import blocked_by
from auditor.rules.loading import no_verdict
from auditor.rules.next_browser import next_browser_findings, next_browser_losses
from auditor.rules.page import Page, for_webmcp, last_valid
from auditor.rules.registry import RULES, Rule, Topic
from auditor.rules.tokens import host_uncovered, tokens_in_use

_MAX_PER_RULE = 25


def judge(evidence: Evidence, policy: Policy) -> Report:
    job = evidence.job
    report = Report(
        url=job.url,
        scenario=job.scenario,
        status="loaded",
        checked_at=evidence.at,
        seconds=evidence.seconds,
        browser=evidence.browser.version,
        forced=job.forced,
    )
    if evidence.failure:
        return report.model_copy(update=_without_verdict(evidence, evidence.failure, policy))
    assert evidence.visit
    page = Page(evidence, evidence.visit, policy)
    screens = page.screens
    cache = _with_next_browser_losses(page)
    in_next = next_browser_findings(cache.next_browser, policy) if cache and cache.next_browser else []
    findings = [*(finding for screen in screens for finding in _findings(screen)), *in_next]
    expiry_dates = (token.expires for screen in screens for *_, token in tokens_in_use(screen) if token.expires)
    return report.model_copy(
        update={
            "final_url": page.top.url,
            "complete": page.complete,
            "devices": sorted(device for screen in screens for device in screen.visit.devices),
            "unknown_tools": page.unknown_tools,
            "api": page.top.api,
            "tokens": page.tokens,
            "token_expires": min(expiry_dates, default=None),
            "hosts": [_own_host(page), *_sibling_hosts(page)],
            "tools": reduce(join_screens, (with_audiences(each, each.visit.tools, live=True) for each in screens)),
            "dormant_tools": reduce(join_screens, (with_audiences(each, each.dormant, live=False) for each in screens)),
            "chatgpt_only_tools": chatgpt_only(page),
            "frames": reduce(_join_frames, (list(_frames(screen, screen.top, 1)) for screen in screens)),
            "calls": evidence.calls,
            "skipped_calls": evidence.skipped_calls,
            "errors": list({error.key: error for screen in screens for error in screen.visit.errors}.values()),
            "agentic": pass_ratio(page),
            "findings": _wanted(_join_findings(findings), policy),
            "cache": cache,
            "screenshot": _picture(page.visit.screenshot),
        }
    )


def _with_next_browser_losses(page: Page) -> PageCache | None:
    """They are kept in the cache, because that browser is not asked in every sweep."""
    cache, evidence = page.evidence.cache, page.evidence.next_browser
    if cache is None or cache.next_browser is None or evidence is None:
        return cache
    losses = next_browser_losses(
        page.registered, judge(evidence, page.policy.model_copy(update={"ignores": Ignores()}))
    )
    return cache.model_copy(update={"next_browser": cache.next_browser.model_copy(update={"losses": losses})})


def _without_verdict(evidence: Evidence, failure: Failure, policy: Policy) -> Json:
    """The sibling host is still judged, as if the page itself had the API."""
    page = Page(evidence, Visit(frames=[Frame(id="", url=evidence.job.url, api=True)]), policy)
    sibling = evidence.sibling_host
    serves = sibling is not None and sibling.answer == "serves"
    return {
        "status": "unreachable" if failure.kind == "unreachable" else "blocked",
        "http_status": failure.http_status,
        "retry_after": failure.retry_after,
        "hosts": [Host(origin=page.origin, state="no-answer"), *_sibling_hosts(page)] if serves else [],
        "findings": _wanted(
            [no_verdict(evidence.job, failure), *(_check(host_uncovered, page) if serves else [])], policy
        ),
        "screenshot": _picture(failure.screenshot),
    }


def _picture(screenshot: str | None) -> bytes | None:
    return base64.b64decode(screenshot) if screenshot else None


def _findings(page: Page) -> list[Finding]:
    found: list[Finding] = []
    # A discovered page may simply have nothing to do with WebMCP.
    is_uninvolved = page.policy.discovered and not (page.registered or page.all_dormant)
    for rule in sorted(RULES.values(), key=lambda rule: rule.last_resort):
        if not (is_uninvolved and rule.topic in (Topic.TOKENS, Topic.LOADING)):
            found += _check(rule, replace(page, earlier_findings=tuple(found)) if rule.last_resort else page)
    return found


def _check(rule: Rule, page: Page) -> list[Finding]:
    problems = list(islice(rule.check(page), _MAX_PER_RULE + 1)) if rule.check else []
    if len(problems) > _MAX_PER_RULE:
        problems[-2:] = [
            replace(problems[-2], message=f"{problems[-2].message} More findings of this rule are not listed.")
        ]
    return [rule.finding(problem) for problem in problems]


def _join_findings(findings: list[Finding]) -> list[Finding]:
    """One for each fault, though both screens have it. A failed script that costs tools on one screen is an error."""
    joined: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.severity.rank):
        key = f"{finding.rule} {finding.subject}" if RULES[finding.rule].last_resort else finding.key
        first = joined.setdefault(key, finding)
        joined[key] = first.model_copy(update={"tools": sorted({*first.tools, *finding.tools})})
    return list(joined.values())


def _wanted(findings: list[Finding], policy: Policy) -> list[Finding]:
    return [finding for finding in findings if finding.rule not in policy.ignores.rules]


def _join_frames(first: list[FrameReport], second: list[FrameReport]) -> list[FrameReport]:
    known = {without_query(frame.url) for frame in first}
    return first + [frame for frame in second if without_query(frame.url) not in known]


def _frames(page: Page, parent: Frame, depth: int) -> Iterator[FrameReport]:
    links = {frame.blocked.frame_id for frame in page.visit.frames if frame.blocked}
    for frame in page.visit.frames:
        if frame.parent_id == parent.id:
            yield FrameReport(
                url=frame.url,
                api=frame.api,
                tools_allowed=frame.tools_allowed,
                tokens=_by_vendor(page.tokens_of(frame)) if frame.tools or page.dormant_in(frame) else {},
                depth=depth,
                allow=frame.allow,
                blocked_by=blocked_by(page, frame),
                breaks_chain=bool(frame.blocked and (frame.id in links or parent.tools_allowed)),
            )
            yield from _frames(page, frame, depth + 1)


def _own_host(page: Page) -> Host:
    return Host(origin=page.origin, state="covered" if page.top.api else "uncovered", tokens=_by_vendor(page.tokens))


def _sibling_hosts(page: Page) -> Iterator[Host]:
    if sibling := page.evidence.sibling_host:
        origin, tokens = origin_of(sibling.url), _by_vendor(page.judged(sibling.tokens, sibling.url))
        if sibling.answer != "serves":
            yield Host(origin=origin, state="redirects" if sibling.answer == "redirects" else "no-answer")
        elif sibling.api is False and not (tokens or sibling.dormant_tools):
            yield Host(origin=origin, state="no-tools")
        else:
            yield Host(origin=origin, state="covered" if sibling.api else "uncovered", tokens=tokens)


def _by_vendor(tokens: list[Token]) -> dict[Vendor, Token]:
    """Each vendor's best token. One that nobody signed is listed as Chrome's."""
    seen: dict[Vendor, Token] = {token.vendor or "chrome": token for token in for_webmcp(tokens)}
    return {vendor: last_valid(tokens, vendor) or token for vendor, token in seen.items()}
