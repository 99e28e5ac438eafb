"""Runs every rule on a page's evidence, and puts the report together."""

import base64
from dataclasses import replace
from itertools import islice

from auditor.model.base import Json
from auditor.model.cache import PageCache
from auditor.model.evidence import Evidence
from auditor.model.policy import Ignores, Policy
from auditor.model.report import Agentic, Finding, Host, Report
from auditor.model.visit import Failure, Frame, Visit
from auditor.rules.across_screens import join_findings, join_reports
from auditor.rules.agentic import pass_ratio
from auditor.rules.audiences import chatgpt_only, with_audiences
from auditor.rules.frame_reports import frame_reports
from auditor.rules.host_reports import own_host, sibling_hosts
from auditor.rules.journeys import with_journey
from auditor.rules.loading import no_verdict, no_verdict_on
from auditor.rules.next_browser import next_browser_findings, next_browser_losses
from auditor.rules.page import Page
from auditor.rules.registry import RULES, Rule, Topic, loss_errors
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
    cache = _with_next_browser_losses(page)
    in_next = list(next_browser_findings(cache.next_browser, policy)) if cache and cache.next_browser else []
    loaded = [report.model_copy(update=_verdict(screen, in_next)) for screen in page.screens]
    failed = [
        report.model_copy(
            update=_failure(failure)
            | {"devices": [screen], "findings": _without_ignored([no_verdict_on(screen, job, failure)], policy)}
        )
        for screen, failure in evidence.failed_screens.items()
    ]
    joined = join_reports(loaded)
    findings = join_findings(finding for each in (*failed, joined) for finding in each.findings)
    loads = [each for screen in page.screens for each in (screen.visit, screen.diagnosis) if each]
    cost = len(loads) + len(failed) + bool(evidence.formless) + bool(evidence.calls)
    cost += sum(each.on_return.loads for each in loads if each.on_return)
    return joined.model_copy(update={"findings": findings, "loads": loaded + failed, "cost": cost, "cache": cache})


def _verdict(page: Page, in_next_browser: list[Finding]) -> Json:
    """The fields of the report on one load."""
    return {
        "final_url": page.top.url,
        "complete": not page.visit.cut_short,
        "devices": sorted(page.visit.devices),
        "unknown_tools": sorted(page.visit.unknown_tools),
        "api": page.top.api,
        "tokens": page.tokens,
        "token_expires": min((token.expires for *_, token in tokens_in_use(page) if token.expires), default=None),
        "hosts": [own_host(page), *sibling_hosts(page)],
        "tools": with_audiences(page, page.visit.tools, is_registered=True),
        "dormant_tools": with_audiences(page, page.dormant, is_registered=False),
        "chatgpt_only_tools": chatgpt_only(page),
        "plain_forms": page.visit.landmarks.plain_form_count,
        "frames": frame_reports(page),
        "journey": page.visit.journey,
        "calls": page.visit.journey.calls if page.visit.journey else page.evidence.calls,
        "skipped_calls": page.evidence.skipped_calls,
        "errors": page.visit.errors,
        "scripts_on_the_way": page.visit.scripts_on_the_way,
        "agentic": Agentic() if page.visit.journey else pass_ratio(page),
        "findings": _without_ignored(join_findings([*with_journey(page, _findings), *in_next_browser]), page.policy),
        "screenshot": _decoded_screenshot(page.visit.screenshot),
    }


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
    return _failure(failure) | {
        "hosts": [Host(origin=page.origin, state="no-answer"), *sibling_hosts(page)] if serves else [],
        "findings": _without_ignored(
            [no_verdict(evidence.job, failure), *(_check(host_uncovered, page) if serves else [])], policy
        ),
    }


def _failure(failure: Failure) -> Json:
    return {
        "status": "unreachable" if failure.kind in ("unreachable", "interrupted") else "blocked",
        "http_status": failure.http_status,
        "retry_after": failure.retry_after,
        "screenshot": _decoded_screenshot(failure.screenshot),
    }


def _decoded_screenshot(screenshot: str | None) -> bytes | None:
    return base64.b64decode(screenshot) if screenshot else None


def _findings(page: Page) -> list[Finding]:
    found: list[Finding] = []
    # The rules of last resort see this list as it has grown. One page for all rules keeps what it has derived.
    page = replace(page, earlier_findings=found)
    # A discovered page may simply have nothing to do with WebMCP.
    has_no_webmcp = page.policy.discovered and not (page.registered or page.all_dormant)
    for rule in sorted(RULES.values(), key=lambda rule: rule.last_resort):
        if not (has_no_webmcp and rule.topic in (Topic.TOKENS, Topic.LOADING)):
            found += _check(rule, page)
    # What concerns only tools of the other screen is that screen's finding, also in a sweep that skips this one.
    own = {tool.name for tool in (*page.visit.tools, *page.dormant)}
    own |= {tool.name for tool in page.evidence.job.expected if tool.devices and tool.is_for(page.visit.devices)}
    others = {tool.name for tool in (*page.registered, *page.all_dormant)} - own
    return [each for each in found if loss_errors([each]) or not (each.tools and others.issuperset(each.tools))]


def _check(rule: Rule, page: Page) -> list[Finding]:
    problems = list(islice(rule.check(page), _MAX_PER_RULE + 1)) if rule.check else []
    if len(problems) > _MAX_PER_RULE:
        problems.pop()
        problems[-1] = replace(
            problems[-1], message=f"{problems[-1].message} More findings of this rule are not listed."
        )
    return [rule.finding(problem) for problem in problems]


def _without_ignored(findings: list[Finding], policy: Policy) -> list[Finding]:
    return [finding for finding in findings if not policy.ignores.has_finding(finding)]
