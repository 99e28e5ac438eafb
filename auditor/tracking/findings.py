"""The findings that are open on a site, and which of the known ones they continue."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.tracking.identity import identity, key_before_upgrade
from auditor.tracking.reminders import reminder_days

SiteFinding = tuple[Finding, list[PageKey]]
"""A finding that comes from the site's history and not from a visit, with its pages."""


class Tracked(NamedTuple):
    finding: OpenFinding
    was: OpenFinding | None
    """The open or hidden finding that it continues."""


def open_findings(
    old: SiteState,
    pages: Mapping[PageKey, PageState],
    of_site: Iterable[SiteFinding],
    now: datetime,
    outage_after: int | None,
) -> list[Tracked]:
    """One for each fault, with the pages that have it, the worst first. With no `outage_after`, outages are held."""
    known = {_seen_key(finding): finding for finding in (*old.hidden_findings, *old.findings)}
    current = _current(known, pages, of_site, now, outage_after)
    by_old_identity: defaultdict[str, list[OpenFinding]] = defaultdict(list)
    for finding in known.values():
        by_old_identity[identity(finding, finding.seen_as)].append(finding)
    open_keys = {finding.key for finding in old.findings}
    tracked = []
    for key, finding in current.items():
        was = known.get(key) or _renamed(finding, by_old_identity[identity(finding)], current)
        if was is None and any(page in old.pages and old.pages[page].upgraded for page in finding.pages):
            was = next((each for each in old.findings if each.key == key_before_upgrade(finding)), None)
        if was:
            seen_as = None if was.subject == finding.subject else finding.subject
            carried = {"subject": was.subject, "seen_as": seen_as, "announced": was.announced}
            is_same_period = was.key in open_keys and (was.held or not finding.held)
            finding = finding.model_copy(update=carried | {"since": was.since if is_same_period else now})
        tracked.append(Tracked(finding, was))
    return sorted(tracked, key=lambda each: (-each.finding.severity.rank, each.finding.rule, each.finding.subject))


def _seen_key(finding: OpenFinding) -> str:
    """Its key in the latest reports."""
    return finding.model_copy(update={"subject": finding.seen_as}).key if finding.seen_as else finding.key


def _renamed(
    finding: OpenFinding, similar: Sequence[OpenFinding], current: Mapping[str, OpenFinding]
) -> OpenFinding | None:
    """The similar finding that this one has replaced on some page, as when a frame's URL has a new version."""
    for was in similar:
        remaining = current[_seen_key(was)].pages if _seen_key(was) in current else []
        if set(finding.pages) & set(was.pages) - set(remaining):
            return was
    return None


def _current(
    known: Mapping[str, OpenFinding],
    pages: Mapping[PageKey, PageState],
    of_site: Iterable[SiteFinding],
    now: datetime,
    outage_after: int | None,
) -> dict[str, OpenFinding]:
    found: dict[str, Finding] = {}
    confirmed: defaultdict[str, list[PageKey]] = defaultdict(list)
    held: defaultdict[str, list[PageKey]] = defaultdict(list)
    # A visit that failed can still judge the sibling host. That counts only while no page that loads can do it.
    is_site_down = all(page.outage for page in pages.values() if not page.discovered)
    for finding, on_pages in of_site:
        found[finding.key], confirmed[finding.key] = finding, on_pages
    for key, page in pages.items():
        for finding in page.report.findings if page.report else []:
            found[finding.key] = _joined(found.get(finding.key), finding)
            confirmed[finding.key].append(key)
        for finding in page.outage.findings if page.outage and not page.discovered else []:
            if finding.rule == "host-uncovered" and not is_site_down:
                continue
            was = known.get(finding.key)
            has_lasted = outage_after is not None and page.failures >= outage_after
            if not confirmed[finding.key]:
                found[finding.key] = finding
            if has_lasted or (was and not was.held and key in was.pages):
                confirmed[finding.key].append(key)
            else:
                held[finding.key].append(key)
    return {
        key: OpenFinding(
            **dict(finding),
            pages=list(dict.fromkeys(confirmed[key] or held[key])),
            since=now,
            held=bool(held[key]) and not confirmed[key],
            reminder_days=reminder_days(finding, now),
        )
        for key, finding in found.items()
    }


def _joined(first: Finding | None, other: Finding) -> Finding:
    """One fault on two pages. It has the tools of both, and the earlier of their dates."""
    if first is None:
        return other
    if first.expires and other.expires and other.expires < first.expires:
        return other
    return (
        first
        if first.tools == other.tools
        else first.model_copy(update={"tools": sorted({*first.tools, *other.tools})})
    )
