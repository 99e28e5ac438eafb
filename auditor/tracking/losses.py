"""The tools that pages have lost, and the `tool-lost` findings for them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from auditor.config import Site
from auditor.model.noise import Flapping
from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.model.screens import on_screens
from auditor.model.state import LostTool, PageState, SiteState
from auditor.rules import Problem
from auditor.rules.history import TOOL_LOST
from auditor.text.sentences import listing
from auditor.tracking.causes import explanation
from auditor.tracking.changes import SweepChanges
from auditor.tracking.comparison import PageComparison

_MAX_LOST_PER_PAGE = 1000


def with_losses(
    site: Site,
    old: SiteState,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    changes: SweepChanges,
    now: datetime,
) -> dict[PageKey, PageState]:
    """The pages, each with the tools that it has lost and what explains each loss now."""
    arrived = {change.tool for found in changes.real.values() for change in found if change.kind == "added"}
    moved_later = _back_on_other_pages(old, pages)
    updated = {}
    for key, page in pages.items():
        present = {tool.name for tool in page.tools}
        lost = [
            each
            for each in page.lost
            if each.tool.name not in present and not site.ignores.has_tool(each.tool.name)
            if on_screens([each.tool], site.devices)
        ]
        if comparison := compared.get(key):
            lost = [_explained(each, comparison) for each in lost]
            for change in changes.real.get(key, []):
                is_move = change.tool in arrived and change.cause is None
                if change.kind == "removed" and not is_move:
                    lost += _newly_lost(change.tool, comparison, now)
        lost = [each for each in lost if each.cause or each.tool.name not in moved_later]
        updated[key] = page.model_copy(update={"lost": lost[-_MAX_LOST_PER_PAGE:]})
    return updated


def findings(
    site: Site, old: SiteState, pages: Mapping[PageKey, PageState], flapping: Mapping[str, Flapping]
) -> Iterator[tuple[Finding, list[PageKey]]]:
    """A finding that is open stays open, even if a later error would explain the loss too."""
    on_site = {tool.name for page in pages.values() for tool in page.tools}
    already_open = {(each.subject, key) for each in old.findings if each.rule == TOOL_LOST.id for key in each.pages}
    losses: defaultdict[str, dict[PageKey, datetime]] = defaultdict(dict)
    for key, page in pages.items():
        for lost in page.lost:
            name = lost.tool.name
            is_flapping = name in flapping and flapping[name].is_learned and key in flapping[name].pages
            # The tools of a discovered page may depend on its content, such as a product that is in stock.
            matters = not page.discovered or name not in on_site
            if matters and not is_flapping and (lost.cause is None or (name, key) in already_open):
                losses[name][key] = lost.since
    for name, since in losses.items():
        command = shlex.join(["auditor", "accept", site.key, *(["--"] if name.startswith("-") else []), name])
        problem = Problem(
            f"{name} has been gone from {listing(map(str, since), 3)} since {min(since.values()):%Y-%m-%d %H:%M} UTC.",
            fix=f"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: {command}",
            subject=name,
            tools=[name],
        )
        yield TOOL_LOST.finding(problem), list(since)


def _newly_lost(name: str, page: PageComparison, now: datetime) -> Iterator[LostTool]:
    for tool in page.old_tools[name]:
        error = explanation(tool, page.after, page.before)
        cause = error.rule if error else None
        yield LostTool(tool=tool, since=now, harmless_errors=page.old.harmless_errors(name), cause=cause)


def _explained(lost: LostTool, page: PageComparison) -> LostTool:
    error = explanation(lost.tool, page.after, None, lost.cause)
    return lost.model_copy(update={"cause": error.rule if error else None})


def _back_on_other_pages(old: SiteState, pages: Mapping[PageKey, PageState]) -> set[str]:
    """The tools that the site had lost, and that are now only on pages that did not lose them."""
    returned = {tool.name for page in pages.values() for tool in page.tools} - old.tool_names
    for page in pages.values():
        returned -= {tool.name for tool in page.tools} & {each.tool.name for each in page.lost}
    return returned
