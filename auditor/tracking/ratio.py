"""The `ratio.changed` events of a sweep."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import cast

from auditor.config import Site
from auditor.diff.ratio import Flip, audit_flips, ratio_changed
from auditor.model.events import BrowserChange, Event, Suppression
from auditor.model.noise import AUDIT
from auditor.model.page_key import PageKey
from auditor.model.report import Outcome
from auditor.model.state import PageState
from auditor.tracking.comparison import PageComparison
from auditor.tracking.noise.damper import Damper


def ratio_events(
    site: Site,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    browser: BrowserChange | None,
    damper: Damper,
    now: datetime,
) -> list[Event]:
    groups: defaultdict[Suppression | None, list[Flip]] = defaultdict(list)
    for key, page in compared.items():
        confirmed = audit_flips(key, page.before, page.after)
        # The ratio is the phone's if there is one, so it is a first sweep when that screen comes or goes.
        if page.old.known_screens[-1:] != page.new.known_screens[-1:] or site.ignores.only_used:
            groups["unused" if site.ignores.only_used else "baseline"] += confirmed
            continue
        for flip in confirmed:
            is_held = damper.holds_back(AUDIT + flip.audit, str(key), flip.after)
            groups["noise" if is_held else None].append(flip)
        in_one_load = {flip.audit for known, first, _ in page.pairs_of_loads for flip in audit_flips(key, known, first)}
        for audit in 2 * sorted(in_one_load - {flip.audit for flip in confirmed}):
            # It flipped there and back within the sweep.
            damper.holds_back(AUDIT + audit, str(key), None)
    for subject, place, flips in damper.held_back():
        if subject.startswith(AUDIT) and not damper.is_active(flips):
            outcomes = cast("tuple[Outcome, Outcome]", (flips.told, flips.state))
            groups[None].append(Flip(PageKey.parse(place), subject.removeprefix(AUDIT), *outcomes))
    for flip in groups[None]:
        damper.tell(AUDIT + flip.audit, str(flip.page), flip.after)
    after = {key: page.report.agentic for key, page in pages.items() if page.report}
    before = after | {key: page.before.agentic for key, page in compared.items()}
    return [
        Event.of("ratio.changed", now, ratio_changed(site.key, flips, before, after, browser), suppressed)
        for suppressed, flips in groups.items()
        if any(flip.page in after for flip in flips)
    ]
