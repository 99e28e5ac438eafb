"""The tools that pages have lost, and what explains each loss."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.model.screens import on_screens
from auditor.model.state import LostTool, PageState
from auditor.model.tools import Screen
from auditor.rules.causes import explanation, is_explained_by
from auditor.rules.registry import loss_errors
from auditor.tracking.changes import SweepChanges
from auditor.tracking.comparison import PageComparison

_MAX_LOST_PER_PAGE = 1000


def with_losses(
    site: Site,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    changes: SweepChanges,
    now: datetime,
) -> dict[PageKey, PageState]:
    """A loss belongs to its page. Only that of a page which has gone ends when another page has the tool."""
    on_site, moved = {tool.name for page in pages.values() for tool in page.tools}, _moved(changes, compared)
    updated = {}
    for key, page in pages.items():
        lost = list(_still_lost(page, site.screens_of(key)))
        if comparison := compared.get(key):
            lost = [_with_cause(each, _current_cause(each, comparison)) for each in lost]
            for change in changes.real.get(key, []):
                is_move = change.tool in moved and change.kind == "removed" and not change.cause
                gone = comparison.gone(change.tool)
                for tool in on_screens(gone, moved[change.tool]) if is_move else gone:
                    errors = comparison.old.harmless_errors(tool.name)
                    loss = LostTool(tool=tool, since=now, harmless_errors=errors, renamed_to=change.renamed_to)
                    lost.append(_with_cause(loss, explanation(tool, comparison.after, comparison.before)))
        lost = [each for each in lost if not site.ignores.has_tool(each.tool.name)]
        lost = [each for each in lost if not (page.is_gone and each.tool.name in on_site)]
        updated[key] = page.model_copy(update={"lost": lost[-_MAX_LOST_PER_PAGE:]})
    return updated


def _moved(changes: SweepChanges, compared: Mapping[PageKey, PageComparison]) -> dict[str, set[Screen]]:
    """The tools that went from one page to one other, each with the screens that it has lost on the way.

    A return to a page that had lost the tool is no arrival.
    """
    plain = [(key, change) for key, found in changes.real.items() for change in found if not change.cause]
    left = Counter(change.tool for _, change in plain if change.kind == "removed")
    added = ((change.tool, compared[key]) for key, change in plain if change.kind == "added")
    arrivals = [(name, page) for name, page in added if name not in page.lost_tools]
    arrived = Counter(name for name, _ in arrivals)
    return {name: {*page.screens} - {*page.flips(name)} for name, page in arrivals if left[name] == arrived[name] == 1}


def _still_lost(page: PageState, screens: list[Screen]) -> Iterator[LostTool]:
    for loss in page.lost:
        back_on = {screen for tool in page.tools if tool.name == loss.tool.name for screen in tool.devices}
        if loss.tool.devices or not back_on:
            for tool in on_screens([loss.tool], [screen for screen in screens if screen not in back_on]):
                yield loss.model_copy(update={"tool": tool})


def _current_cause(loss: LostTool, page: PageComparison) -> Finding | None:
    """When a loss's error ends, one that takes its place explains the loss. No later error does."""
    if loss.cause is None:
        return None
    same = (error for error in loss_errors(page.after.findings) if is_explained_by(loss, error))
    still = next((error for error in same if not error.tools or loss.tool.name in error.tools), None)
    return still or explanation(loss.tool, page.after, page.before)


def _with_cause(loss: LostTool, error: Finding | None) -> LostTool:
    return loss.model_copy(update={"cause": error and error.rule, "cause_subject": error.subject if error else ""})
