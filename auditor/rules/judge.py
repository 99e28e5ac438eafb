"""Runs every rule on a page's evidence, and puts the report together."""

from collections.abc import Iterator
from itertools import islice

from auditor.model.evidence import Evidence, Frame
from auditor.model.policy import Policy
from auditor.model.report import Finding, FrameReport, Host, Report, Severity, Token, Vendor
from auditor.parsing.urls import origin_of
from auditor.rules.agentic import pass_ratio
from auditor.rules.audiences import chatgpt_only, with_audiences
from auditor.rules.frames import blocked_by
from auditor.rules.loading import no_verdict
from auditor.rules.page import Page, for_webmcp, last_valid
from auditor.rules.registry import RULES, Topic
from auditor.rules.tokens import tokens_in_use

_MAX_PER_RULE = 25
_ALSO_EXPLAIN_NO_TOOLS = ("polyfill-only", "form-invalid")


def judge(evidence: Evidence, policy: Policy) -> Report:
    job, failure = evidence.job, evidence.failure
    report = Report(
        url=job.url,
        scenario=job.scenario,
        status="loaded",
        checked_at=evidence.at,
        seconds=evidence.seconds,
        browser=evidence.browser.version,
        forced=job.forced,
    )
    if failure:
        found = no_verdict(job, failure)
        return report.model_copy(
            update={
                "status": "unreachable" if failure.kind == "unreachable" else "blocked",
                "http_status": failure.http_status,
                "retry_after": failure.retry_after,
                "findings": [] if found.rule in policy.ignores.rules else [found],
            }
        )
    assert evidence.visit
    page = Page(evidence, evidence.visit, policy)
    return report.model_copy(
        update={
            "final_url": page.top.url,
            "complete": page.complete,
            "api": page.top.api,
            "tokens": page.tokens,
            "token_expires": min((token.expires for *_, token in tokens_in_use(page) if token.expires), default=None),
            "hosts": list(_hosts(page)),
            "tools": with_audiences(page, page.visit.tools, live=True),
            "dormant_tools": with_audiences(page, page.dormant, live=False),
            "chatgpt_only_tools": chatgpt_only(page),
            "frames": list(_frames(page, page.top, 1)),
            "calls": evidence.calls,
            "skipped_calls": evidence.skipped_calls,
            "agentic": pass_ratio(page),
            "findings": _findings(page),
        }
    )


def _findings(page: Page) -> list[Finding]:
    found: dict[str, Finding] = {}
    # A discovered page may simply have nothing to do with WebMCP.
    uninvolved = page.policy.discovered and not (page.visit.tools or page.dormant)
    for rule in sorted(RULES.values(), key=lambda rule: rule.last_resort):
        if rule.check is None or (uninvolved and rule.topic in (Topic.TOKENS, Topic.LOADING)):
            continue
        if not (rule.last_resort and any(map(_explains_no_tools, found.values()))):
            for problem in islice(rule.check(page), _MAX_PER_RULE):
                finding = rule.finding(problem)
                found.setdefault(finding.key, finding)
    wanted = (finding for finding in found.values() if finding.rule not in page.policy.ignores.rules)
    return sorted(wanted, key=lambda finding: -finding.severity.rank)


def _explains_no_tools(finding: Finding) -> bool:
    is_loss = finding.severity is Severity.ERROR and RULES[finding.rule].explains_loss
    return is_loss or finding.rule in _ALSO_EXPLAIN_NO_TOOLS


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


def _hosts(page: Page) -> Iterator[Host]:
    yield Host(origin=page.origin, state="covered" if page.top.api else "uncovered", tokens=_by_vendor(page.tokens))
    if twin := page.evidence.twin:
        origin, tokens = origin_of(twin.url), _by_vendor(page.judged(twin.tokens, twin.url))
        if twin.answer != "serves":
            yield Host(origin=origin, state="redirects" if twin.answer == "redirects" else "no-answer")
        elif twin.api is False and not (tokens or twin.dormant_tools):
            yield Host(origin=origin, state="no-tools")
        else:
            yield Host(origin=origin, state="covered" if twin.api else "uncovered", tokens=tokens)


def _by_vendor(tokens: list[Token]) -> dict[Vendor, Token]:
    """Each vendor's best token. One that nobody signed stands in Chrome's place."""
    seen: dict[Vendor, Token] = {token.vendor or "chrome": token for token in for_webmcp(tokens)}
    return {vendor: last_valid(tokens, vendor) or token for vendor, token in seen.items()}
