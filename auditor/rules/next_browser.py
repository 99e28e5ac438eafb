"""Tools that register in today's browser, and not in the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from auditor.model.cache import NextBrowserCache, NextBrowserLoss
from auditor.model.policy import Policy
from auditor.model.report import Finding, Report, Severity
from auditor.model.tools import Tool
from auditor.rules.registry import Problem, Topic, declare, loss_errors
from auditor.text.sentences import listing

BREAKS_IN_NEXT_BROWSER = declare(
    "breaks-in-next-browser",
    Severity.WARNING,
    Topic.REGISTRATION,
    title="Tools will break in the next Chrome",
    text="A tool registers in today's browser, and in two visits not in the one that `[browser] next` names.",
)
_UNKNOWN_CAUSE = "We found no cause."
_UNKNOWN_FIX = "Open the page in that browser, and look at its console."


def next_browser_losses(today: Sequence[Tool], in_next: Report) -> list[NextBrowserLoss]:
    """One for each cause."""
    missing = {tool.name for tool in today} - {tool.name for tool in in_next.tools} - set(in_next.unknown_tools)
    causes = loss_errors(in_next.findings)
    by_cause: defaultdict[int | None, list[str]] = defaultdict(list)
    for name in sorted(missing):
        fitting = (index for index, cause in enumerate(causes) if name in cause.tools or not cause.tools)
        by_cause[next(fitting, None)].append(name)
    return [
        NextBrowserLoss(tools=names, cause=_UNKNOWN_CAUSE, fix=_UNKNOWN_FIX)
        if index is None
        else NextBrowserLoss(tools=names, rule=causes[index].rule, cause=causes[index].message, fix=causes[index].fix)
        for index, names in by_cause.items()
    ]


def next_browser_findings(checked: NextBrowserCache, policy: Policy) -> Iterator[Finding]:
    for loss in checked.losses:
        if names := [name for name in loss.tools if not policy.ignores.has_tool(name)]:
            cause = f"The cause is {loss.rule}: {loss.cause}" if loss.rule else loss.cause
            message = f"In Chromium {checked.version}, the page loses {listing(names)}. {cause}"
            yield BREAKS_IN_NEXT_BROWSER.finding(Problem(message, loss.fix, subject=loss.rule or "", tools=names))
