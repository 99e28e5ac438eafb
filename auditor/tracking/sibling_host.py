"""One page of a site also checks the sibling host (www or apex). What it found moves with that duty."""

from collections.abc import Sequence

from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.model.state import SiteState
from auditor.web.urls import origin_of


def candidates(listed: Sequence[PageKey]) -> list[PageKey]:
    """The pages that may check it, the preferred one first."""
    return [key for key in listed if origin_of(key.url) == origin_of(listed[0].url)]


def handed_to(state: SiteState, key: PageKey) -> SiteState:
    """The state as if this page had checked the sibling host last time, so that the move itself is no change."""
    for other_key, other in state.pages.items():
        page = state.pages.get(key)
        if page and page.report and other_key != key and other.report and len(other.report.hosts) > 1:
            own_host, sibling = other.report.hosts[:2]
            moved = [finding for finding in other.report.findings if _is_about(finding, sibling.origin)]
            kept = [finding for finding in other.report.findings if finding not in moved]
            from_report = other.report.model_copy(update={"hosts": [own_host], "findings": kept})
            to_report = page.report
            if len(page.report.hosts) == 1:
                update = {"hosts": [*page.report.hosts, sibling], "findings": page.report.findings + moved}
                to_report = page.report.model_copy(update=update)
            pages = state.pages | {
                other_key: other.model_copy(update={"report": from_report}),
                key: page.model_copy(update={"report": to_report}),
            }
            state = state.model_copy(update={"pages": pages})
    return state


def _is_about(finding: Finding, origin: str) -> bool:
    return finding.rule in ("host-uncovered", "token-expiring") and finding.subject.partition(" ")[0] == origin
