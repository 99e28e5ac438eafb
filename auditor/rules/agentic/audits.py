"""The five audits of the page itself."""

from auditor.model.page_facts import Shift
from auditor.model.visit import Visit
from auditor.rules.agentic.result import NOT_APPLICABLE, NOT_MEASURED, Result, pass_unless
from auditor.rules.forms import explain_issue
from auditor.text.sentences import listing

GOOD_LAYOUT_SHIFT = 0.1
_SESSION_GAP, _SESSION_LENGTH = 1000, 5000


def accessibility_tree(visit: Visit) -> Result:
    if visit.violations is None:
        return NOT_MEASURED
    return pass_unless(
        f"{each.help} ({each.rule}): {element}" for each in visit.violations for element in each.elements
    )


def form_coverage(visit: Visit) -> Result:
    if not (visit.top.api and visit.landmarks.forms):
        return NOT_APPLICABLE
    plain = [f"{form} is not a tool." for form in visit.landmarks.plain_forms]
    return Result("informative" if plain else "pass", plain)


def registered_tools(visit: Visit) -> Result:
    return Result("informative", []) if visit.top.api else NOT_APPLICABLE


def schema_validity(visit: Visit) -> Result:
    if not (visit.top.api and (visit.tools or visit.form_issues)):
        return NOT_APPLICABLE
    return pass_unless(explain_issue(issue)[0] for issue in visit.form_issues)


def layout_shift(visit: Visit) -> Result:
    """The worst session: shifts less than a second apart, for five seconds at most."""
    if visit.shifts is None:
        return NOT_MEASURED
    sessions: list[list[Shift]] = []
    for shift in sorted(visit.shifts, key=lambda shift: shift.at):
        last = sessions[-1] if sessions else None
        if last and shift.at - last[-1].at <= _SESSION_GAP and shift.at - last[0].at <= _SESSION_LENGTH:
            last.append(shift)
        else:
            sessions.append([shift])
    worst = max(sessions, key=_score, default=[])
    if _score(worst) <= GOOD_LAYOUT_SHIFT:
        return Result("pass", [])
    moved = listing(shift.element or "an element" for shift in sorted(worst, key=lambda shift: -shift.score))
    return pass_unless([f"The layout shifts by {_score(worst):.2f}, past {GOOD_LAYOUT_SHIFT}: {moved} moved."])


def _score(session: list[Shift]) -> float:
    return sum(shift.score for shift in session)
