"""Findings that open or end only because we see more than before: after an upgrade, or on a new screen."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from auditor.model.events import ToolChange
from auditor.model.page_key import PageKey
from auditor.model.report import Report, Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules import RULES
from auditor.rules.history import TOOL_LOST
from auditor.tracking.comparison import PageComparison

NEVER_BASELINE = (TOOL_LOST.id, "breaks-in-next-browser")
"""These rules are sent even in a page's first sweep."""


@dataclass(frozen=True)
class NewBaseline:
    old: SiteState
    pages: Mapping[PageKey, PageState]
    compared: Mapping[PageKey, PageComparison]
    sent_changes: Sequence[ToolChange]

    def reveals(self, finding: OpenFinding, pages: Collection[PageKey]) -> bool:
        """Whether a finding that is new on these pages may have been there before."""
        if not (pages and self._sees_more_on.issuperset(pages)) or finding.rule in NEVER_BASELINE:
            return False
        if any(_is_known_to_be_new(finding, self.compared[key]) for key in pages if key in self.compared):
            return False
        if finding.expires:
            return finding.expires not in {date for report in self.old.reports for date in _token_dates(report)}
        goes_with_change = any(finding.rule == each.cause or each.tool in finding.tools for each in self.sent_changes)
        return not (finding.severity is Severity.ERROR and goes_with_change)

    def corrects(self, finding: OpenFinding) -> bool:
        """Whether an upgrade alone may have ended a finding, such as `no-tools` on a page whose tools come late."""
        if not (
            finding.pages and all(key in self.compared and self.compared[key].old.upgraded for key in finding.pages)
        ):
            return False
        if finding.expires or finding.rule in ("token-expired", *NEVER_BASELINE) or finding.rule not in RULES:
            return False
        if finding.severity is Severity.WARNING or RULES[finding.rule].last_resort:
            return True
        present = {tool.name for key in finding.pages for tool in self.pages[key].tools}
        newly_seen = present - self.old.tool_names - {change.tool for change in self.sent_changes}
        return bool(newly_seen.intersection(finding.tools))

    @cached_property
    def _sees_more_on(self) -> set[PageKey]:
        keys = {key for key, page in self.compared.items() if page.old.upgraded or page.has_new_screen}
        # An upgrade also discovers pages that were there before.
        if self.old.reports and all(page.upgraded for page in self.old.pages.values() if page.report):
            keys |= {key for key, page in self.pages.items() if page.discovered and key not in self.old.pages}
        return keys


def _is_known_to_be_new(finding: OpenFinding, page: PageComparison) -> bool:
    """Whether the page's last report would have shown the finding, had it been there."""
    if finding.expires:
        return any(token.expires == finding.expires for token in page.after.tokens)
    if finding.rule == "host-uncovered":
        return any(host.origin == finding.subject and host.state == "covered" for host in page.before.hosts)
    if finding.rule == "call-failed":
        earlier = [call.works for call in page.before.calls if call.tool in finding.tools]
        failing = [call for call in page.after.calls if call.tool in finding.tools and not call.works]
        # The first release made no smoke calls, and checked neither a call's requests nor its output schema.
        is_new_check = page.old.upgraded and all(call.smoke or call.fault for call in failing)
        return bool(earlier) and all(earlier) and not is_new_check
    return finding.rule == "token-expired"


def _token_dates(report: Report) -> Iterator[datetime | None]:
    yield report.token_expires
    yield from (token.expires for host in report.hosts for token in host.tokens.values())
    yield from (token.expires for frame in report.frames for token in frame.tokens.values())
