"""Runs every rule on a page's evidence, and puts the report together."""

import base64
from dataclasses import replace
from functools import reduce
from itertools import islice

from auditor.model.base import Json
from auditor.model.cache import PageCache
from auditor.model.evidence import Evidence, Failure, Frame, Visit
from auditor.model.policy import Ignores, Policy
from auditor.model.report import Finding, Host, Report
from auditor.model.screens import join_screens
from auditor.rules.agentic import pass_ratio
from auditor.rules.audiences import chatgpt_only, with_audiences
from auditor.rules.frame_reports import frame_reports
from auditor.rules.host_reports import own_host, sibling_hosts
from auditor.rules.loading import no_verdict
from auditor.rules.next_browser import next_browser_findings, next_browser_losses
from auditor.rules.page import Page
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
            "hosts": [own_host(page), *sibling_hosts(page)],
            "tools": reduce(
                join_screens, (with_audiences(each, each.visit.tools, is_registered=True) for each in screens)
            ),
            "dormant_tools": reduce(
                join_screens, (with_audiences(each, each.dormant, is_registered=False) for each in screens)
            ),
            "chatgpt_only_tools": chatgpt_only(page),
            "frames": frame_reports(page),
            "calls": evidence.calls,
            "skipped_calls": evidence.skipped_calls,
            "errors": list({error.key: error for screen in screens for error in screen.visit.errors}.values()),
            "agentic": pass_ratio(page),
            "findings": _without_ignored(_join_findings(findings), policy),
            "cache": cache,
            "screenshot": _decoded_screenshot(page.visit.screenshot),
        }
    )


def _with_next_browser_losses(page: Page) -> PageCache | None:
    """The losses are kept in the cache, because the next browser does not visit in every sweep."""
    cache, evidence = page.evidence.cache, page.evidence.next_browser
    if cache is None or cache.next_browser is None or evidence is None:
        return cache
    report_in_next = judge(evidence, page.policy.model_copy(update={"ignores": Ignores()}))
    losses = next_browser_losses(page.registered, report_in_next)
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
        "hosts": [Host(origin=page.origin, state="no-answer"), *sibling_hosts(page)] if serves else [],
        "findings": _without_ignored(
            [no_verdict(evidence.job, failure), *(_check(host_uncovered, page) if serves else [])], policy
        ),
        "screenshot": _decoded_screenshot(failure.screenshot),
    }


def _decoded_screenshot(screenshot: str | None) -> bytes | None:
    return base64.b64decode(screenshot) if screenshot else None


def _findings(page: Page) -> list[Finding]:
    found: list[Finding] = []
    # A discovered page may simply have nothing to do with WebMCP.
    has_no_webmcp = page.policy.discovered and not (page.registered or page.all_dormant)
    for rule in sorted(RULES.values(), key=lambda rule: rule.last_resort):
        if not (has_no_webmcp and rule.topic in (Topic.TOKENS, Topic.LOADING)):
            found += _check(rule, replace(page, earlier_findings=tuple(found)) if rule.last_resort else page)
    return found


def _check(rule: Rule, page: Page) -> list[Finding]:
    problems = list(islice(rule.check(page), _MAX_PER_RULE + 1)) if rule.check else []
    if len(problems) > _MAX_PER_RULE:
        problems.pop()
        problems[-1] = replace(
            problems[-1], message=f"{problems[-1].message} More findings of this rule are not listed."
        )
    return [rule.finding(problem) for problem in problems]


def _join_findings(findings: list[Finding]) -> list[Finding]:
    """One for each fault, even if both screens have it. A failed script that costs tools on one screen is an error."""
    joined: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.severity.rank):
        key = f"{finding.rule} {finding.subject}" if RULES[finding.rule].last_resort else finding.key
        first = joined.setdefault(key, finding)
        joined[key] = first.model_copy(update={"tools": sorted({*first.tools, *finding.tools})})
    return list(joined.values())


def _without_ignored(findings: list[Finding], policy: Policy) -> list[Finding]:
    return [finding for finding in findings if finding.rule not in policy.ignores.rules]
