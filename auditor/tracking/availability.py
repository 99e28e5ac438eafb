"""Whether agents could use a site's tools."""

from auditor.model.report import Severity
from auditor.model.state import SiteState
from auditor.rules.history import TOOL_INTERMITTENT, TOOL_LOST
from auditor.rules.registry import loss_errors

_TOOL_DOES_NOT_WORK = (TOOL_LOST.id, TOOL_INTERMITTENT.id, "contract-broken", "call-failed", "journey-failed")


def is_available(state: SiteState) -> bool | None:
    """None where we do not know: a listed page blocked our visit, or none has a verdict yet."""
    listed = [page for page in state.pages.values() if not page.discovered]
    failed = [outage for page in listed for outage in (page.outage, *(each.outage for each in page.screens.values()))]
    outages = {outage.status for outage in failed if outage}
    errors = {finding.rule for finding in state.findings if finding.severity is Severity.ERROR}
    has_broken_tool = not errors.isdisjoint(_TOOL_DOES_NOT_WORK)
    if "unreachable" in outages or has_broken_tool or loss_errors(state.findings):
        return False
    return None if outages or state.health == "pending" else bool(state.tool_names)
