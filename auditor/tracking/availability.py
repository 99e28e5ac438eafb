"""Whether agents could use a site's tools."""

from auditor.model.report import Severity
from auditor.model.state import SiteState
from auditor.rules.history import TOOL_INTERMITTENT, TOOL_LOST
from auditor.rules.registry import loss_errors

_TOOL_DOES_NOT_WORK = (
    TOOL_LOST.id,
    TOOL_INTERMITTENT.id,
    "page-unreachable",
    "contract-broken",
    "call-failed",
    "journey-failed",
)
_NO_VERDICT = {"page-blocked", "scenario-failed", "evidence-cut-short"}


def is_available(state: SiteState) -> bool | None:
    """None where we do not know: a visit was blocked or cut short, or no listed page has a verdict yet."""
    errors = {finding.rule for finding in state.findings if finding.severity is Severity.ERROR}
    if not errors.isdisjoint(_TOOL_DOES_NOT_WORK) or loss_errors(state.findings):
        return False
    return None if errors & _NO_VERDICT or state.health in ("pending", "down") else bool(state.tool_names)
