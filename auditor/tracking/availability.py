"""Whether agents could use a site's tools."""

from auditor.model.state import SiteState
from auditor.rules.history import TOOL_LOST
from auditor.rules.registry import loss_errors

_TOOL_DOES_NOT_WORK = (TOOL_LOST.id, "contract-broken", "call-failed")


def is_available(state: SiteState) -> bool | None:
    """None where we do not know: a listed page blocked our visit, or none has a verdict yet."""
    outages = {page.outage.status for page in state.pages.values() if page.outage and not page.discovered}
    has_broken_tool = any(finding.rule in _TOOL_DOES_NOT_WORK for finding in state.findings)
    if "unreachable" in outages or has_broken_tool or loss_errors(state.findings):
        return False
    return None if outages or state.health == "pending" else bool(state.tool_names)
