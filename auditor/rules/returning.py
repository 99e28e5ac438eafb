"""Tools that a visitor loses on coming back."""

from collections.abc import Iterator

from auditor.model.evidence import Evidence
from auditor.model.jobs import ExpectedTool
from auditor.model.policy import Ignores
from auditor.model.report import Severity
from auditor.model.tools import Tool
from auditor.model.visit import Failure, Return, Visit
from auditor.rules.judge import judge
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, loss_errors, rule
from auditor.text.sentences import listing
from auditor.web.urls import without_query, without_version


@rule("lost-on-return", Severity.ERROR, Topic.REGISTRATION, title="Returning visitors lose tools")
def lost_on_return(page: Page) -> Iterator[Problem]:
    """A tool registers on a first visit, and not once the site's service worker serves the page."""
    back = page.visit.on_return
    if back is None or back.seen is None:
        return
    lost = [tool for tool in page.visit.tools if tool.name in back.lost and not page.policy.ignores.has_tool(tool.name)]
    if lost:
        worker, names = without_query(back.worker), [tool.name for tool in lost]
        yield Problem(
            f"A returning visitor does not get {listing(names)}, once the service worker {worker} serves the page. "
            + _cause(page, back, back.seen, lost),
            fix=f"Make {worker} serve the current page and scripts: ask the network first, "
            "or renew its cache with each deploy and each new token.",
            subject=without_version(worker),
            tools=names,
        )


def _cause(page: Page, back: Return, seen: Visit | Failure, lost: list[Tool]) -> str:
    if isinstance(seen, Failure):
        return f"The page then does not load: {seen.reason}."
    harmless = [error.key for error in page.visit.errors]
    job = page.evidence.job.model_copy(update={"expected": [ExpectedTool.of(tool, harmless) for tool in lost]})
    evidence = Evidence(job=job, at=page.evidence.at, browser=page.evidence.browser, visit=seen)
    findings = judge(evidence, page.policy.model_copy(update={"ignores": Ignores(), "discovered": False})).findings
    if causes := [each for each in loss_errors(findings) if not each.tools or set(each.tools) & set(back.lost)]:
        return " ".join(f"The cause is {cause.rule}: {cause.message}" for cause in causes)
    sources = [without_query(tool.script or tool.frame) for tool in lost]
    if stale := [url for url in sources if url in back.served]:
        return f"The worker answers for {listing(stale)} with an old or different version."
    return f"What the worker serves does not run {listing(sources)} as a first visit does."
