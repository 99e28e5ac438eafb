"""Pages that give no verdict, or only part of one."""

from collections.abc import Iterator

from auditor.model.jobs import Job
from auditor.model.report import Finding, Severity
from auditor.model.tools import Screen
from auditor.model.visit import Failure
from auditor.rules.page import Page
from auditor.rules.registry import RULES, Problem, Topic, declare, rule
from auditor.text.sentences import listing
from auditor.web.urls import origin_of, without_query

UNREACHABLE = declare(
    "page-unreachable",
    Severity.ERROR,
    Topic.LOADING,
    title="The page did not load",
    text="No verdict: the page did not load, crashed, or never stopped working. Its last known tools are kept.",
)
BLOCKED = declare(
    "page-blocked",
    Severity.ERROR,
    Topic.LOADING,
    title="The page blocked our visit",
    text="No verdict: a bot wall, a rate limit or a login answered instead.",
)
SCENARIO_FAILED = declare(
    "scenario-failed",
    Severity.ERROR,
    Topic.LOADING,
    title="A scenario's step failed",
    text="No verdict: a step of a scenario could not be carried out.",
)
_BY_KIND = {
    "unreachable": (
        UNREACHABLE,
        "Open it in a browser. If it is a private or staging host, see [network] in the config.",
    ),
    "wall": (
        BLOCKED,
        "Let the user agent webmcp-auditor through, or put a bypass header in the site's headers.",
    ),
    "rate-limit": (BLOCKED, "Exempt the user agent webmcp-auditor, or sweep this site less often."),
    "login": (
        BLOCKED,
        "Check the site's basic_auth, headers or login steps, or save a new session with `auditor login`. "
        "If the page is as it should be, set logged_in to a selector that it matches.",
    ),
    "scenario": (SCENARIO_FAILED, "Bring the scenario's selectors up to date with the page."),
}


def no_verdict(job: Job, failure: Failure) -> Finding:
    message = f"{job.key} gave no verdict: {failure.reason}."
    if failure.kind == "interrupted":
        fix = "The fault is the monitor's. Check its memory, and the logs of its workers."
        return evidence_cut_short.finding(Problem(message, fix, subject="monitor", severity=Severity.ERROR))
    cause, fix = _BY_KIND[failure.kind]
    subject = job.scenario if failure.kind == "scenario" else origin_of(job.url)
    return cause.finding(Problem(message, fix, subject=subject or ""))


def no_verdict_on(screen: Screen, job: Job, failure: Failure) -> Finding:
    """For a page that loads on the other screen."""
    whole = no_verdict(job, failure)
    problem = Problem(
        f"{job.key} gave no verdict on a {screen}: {failure.reason}.",
        fix=f"Open it on a {screen}. If it is not meant for one, leave {screen} out of the site's devices.",
        subject=f"{whole.subject} {screen}",
    )
    return RULES[whole.rule].finding(problem)


@rule("page-redirected", Severity.WARNING, Topic.LOADING, title="A listed page leads to another page")
def page_redirected(page: Page) -> Iterator[Problem]:
    """A listed page leads to another page. A language prefix, a trailing slash, a query, and the www or apex host do
    not count, nor does any redirect from `/`."""
    if page.visit.redirected_to and not page.policy.discovered:
        asked, landed = page.evidence.job.url, without_query(page.visit.redirected_to)
        yield Problem(
            f"{asked} leads to {landed}, so the tools and findings here are those of that page.",
            fix=f"If the page has moved, list {landed} in its place. "
            "If it needs a login or a full cart, get there with a login or a scenario.",
            subject=asked,
        )


@rule("evidence-cut-short", Severity.WARNING, Topic.LOADING, title="The visit was cut short")
def evidence_cut_short(page: Page) -> Iterator[Problem]:
    """A limit or deadline stopped the visit or one of our requests. What is missing is unknown, and is no change."""
    if page.visit.cut_short:
        yield Problem(
            f"The visit was cut short: {listing(page.visit.cut_short, 3)}. Tools may be missing from this report.",
            fix="Bring the page within the limit, or raise the site's timeout if it is only slow. "
            "If the monitor's machine is too busy, lower [browser] concurrency.",
            subject="visit",
        )
    elif page.visit.violations is None and page.visit is page.evidence.visit and page.visit.shifts is not None:
        yield Problem(
            "axe did not finish on this page, so the accessibility audit is left out of the ratio.",
            fix="Raise the site's timeout.",
            subject="axe",
        )
    if unread := [tool.name for tool in page.tools if tool.schema_unknown]:
        yield Problem(
            f"The browser did not give us the input schema of {listing(unread)}, so we cannot tell if it has changed.",
            fix="If the page registers its tools again and again, register them once. Otherwise upgrade our browser.",
            subject="schema",
            tools=unread,
        )
    if page.evidence.cut_short:
        yield Problem(
            f"A request was cut short: {listing(page.evidence.cut_short, 3)}.",
            fix="Serve that file whole, promptly, and within the limit.",
            subject="request",
        )
