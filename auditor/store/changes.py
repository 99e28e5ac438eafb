"""Finding events, and reading those that have one cause as a group."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.report import Severity
from auditor.rules.history import TOOL_INTERMITTENT, TOOL_LOST
from auditor.store.rows import Paged, Paging, scalar, select, select_page
from auditor.store.sites import STATE

_SITE_NAME = "(SELECT name FROM sites WHERE sites.id = site_id) AS site_name"
_EVENTS = (
    f"SELECT id, type, at AS timestamp, data, suppressed, unsent_reason IS 'muted' AS muted, {_SITE_NAME} FROM events"
)
# These name the tools that they cost, even where no event has removed those, as when a script hangs.
_NAME_THEIR_LOSS = (TOOL_LOST.id, TOOL_INTERMITTENT.id, "script-failed")
_IS_END = "type = 'finding.resolved'"
# The first test is a quick one, which spares most events the parsing of their JSON.
_NAMES_TOOL_OR_SOURCE = """instr(lower(data), :text) AND (
    instr(lower(json_extract(data, '$.tools', '$.source', '$.party')), :text)
    OR EXISTS (SELECT 1 FROM json_each(data, '$.changes')
        WHERE instr(lower(json_extract(value, '$.tool', '$.source')), :text))
)"""


@dataclass(frozen=True)
class EventFilter:
    """An empty field matches every event."""

    site: str | None = None
    kind: str = ""
    since: datetime | None = None
    group: str = ""
    without_noise: bool = False
    site_ids: Sequence[int] | None = None
    text: str = ""
    """In lower case: a part of a tool's name, or of the address of a script or frame."""
    sites_with_text: Sequence[int] | None = None
    """The sites whose own name or address has the text. All their events match it."""

    @property
    def sql(self) -> str:
        conditions = {
            "site_id = (SELECT id FROM sites WHERE url = :site)": self.site,
            # The plus sign makes SQLite use the index on the site or the group, which is the narrower one.
            "+type = :kind" if self.site or self.group else "type = :kind": self.kind,
            "at >= :since": self.since,
            "group_key = :group": self.group,
            "coalesce(suppressed, '') NOT IN ('noise', 'flapping')": self.without_noise,
            "site_id IN (SELECT value FROM json_each(:site_ids))": self.site_ids is not None,
            f"(site_id IN (SELECT value FROM json_each(:sites_with_text)) OR {_NAMES_TOOL_OR_SOURCE})": self.text,
        }
        return " AND ".join(condition for condition, applies in conditions.items() if applies) or "1"


def list_events(db: Database, wanted: EventFilter, paging: Paging) -> Paged:
    """The newest first."""
    return select_page(db, f"{_EVENTS} WHERE {wanted.sql} ORDER BY number DESC", paging, **vars(wanted))


def find_event(db: Database, event_id: str) -> Json | None:
    return next(iter(select(db, f"{_EVENTS} WHERE id = :id", id=event_id)), None)


def list_grouped(db: Database, wanted: EventFilter, paging: Paging) -> Paged:
    """Like `list_events`, but what one cause did to several sites is one row, and so is its end.

    That row is the group's first change of tools, or else its first event. `sites` says for how many it stands.
    """
    start = (paging.number - 1) * paging.size
    found = list(islice(_rows(db, wanted), start, start + paging.size + 1))
    sql = f"{_EVENTS} WHERE number = :number"
    rows = [select(db, sql, number=number)[0] | {"sites": sites} for number, sites in found[: paging.size]]
    return Paged(rows, len(found) > paging.size)


def sites_of_group(db: Database, group: str, now: datetime) -> list[Json]:
    """Each site with its first event, and the tools that it lost through this cause and is still without."""
    sites = select(
        db,
        f"SELECT url, name, {STATE} AS state, events.id AS event_id, at, min(number) AS number"
        " FROM events JOIN sites ON sites.id = site_id WHERE group_key = :group GROUP BY site_id ORDER BY number",
        group=group,
        now=now,
    )
    lost = lost_in_group(db, group)
    for site in sites:
        del site["number"]
        site["lost_tools"] = lost.get(site["url"], [])
    return sites


def lost_in_group(db: Database, group: str) -> dict[str, list[str]]:
    """By site: the tools that the group's cause has cost it, as long as the error that it opened there is open."""
    sql = "SELECT type, data FROM events WHERE group_key = :group ORDER BY number"
    removals: defaultdict[str, list[Json]] = defaultdict(list)
    errors: dict[tuple[str, str, str], Json] = {}
    for row in select(db, sql, group=group):
        data = row["data"]
        if row["type"] == "tools.changed":
            removals[data["site"]] += [change for change in data["changes"] if change["kind"] == "removed"]
        elif data["severity"] == Severity.ERROR and row["type"] == "finding.opened":
            errors[data["site"], data["rule"], data["subject"]] = data
        elif data["severity"] == Severity.ERROR:
            errors.pop((data["site"], data["rule"], data["subject"]), None)
    lost: defaultdict[str, set[str]] = defaultdict(set)
    for (site, rule, _), error in errors.items():
        lost[site].update(each["tool"] for each in removals[site] if each["cause"] == rule)
        lost[site].update(error["tools"] if rule in _NAME_THEIR_LOSS else [])
    return {site: sorted(tools) for site, tools in lost.items() if tools}


def last_resolution(db: Database, site: str, tool: str, since: datetime) -> str | None:
    """How the latest error about this tool ended, if one has ended since then."""
    wanted = EventFilter(site, "finding.resolved", since)
    resolution: str | None = scalar(
        db,
        f"SELECT json_extract(data, '$.resolution') FROM events WHERE {wanted.sql}"
        " AND json_extract(data, '$.severity') = 'error' AND :tool IN (SELECT value FROM json_each(data, '$.tools'))"
        " ORDER BY number DESC",
        tool=tool,
        **vars(wanted),
    )
    return resolution


def _rows(db: Database, wanted: EventFilter) -> Iterator[tuple[int, int]]:
    """Each row's event number and number of sites. It reads no further than the caller asks."""
    groups: dict[tuple[str, int], Json] = {}
    for number, group, is_end in _newest_first(db, wanted):
        is_new = (group, is_end) not in groups
        if group and is_new:
            groups[group, is_end] = _summary(db, wanted, group, is_end)
        summary = groups.get((group, is_end))
        if summary is None or summary["sites"] == 1:
            yield number, 1
        elif is_new:
            yield summary["number"], summary["sites"]


def _newest_first(db: Database, wanted: EventFilter) -> Iterator[tuple[int, str, int]]:
    sql = f"SELECT number, group_key, {_IS_END} AS is_end FROM events WHERE number < :before AND {wanted.sql}"
    before = sys.maxsize
    while batch := select(db, f"{sql} ORDER BY number DESC LIMIT 200", before=before, **vars(wanted)):
        yield from ((row["number"], row["group_key"], row["is_end"]) for row in batch)
        before = batch[-1]["number"]


def _summary(db: Database, wanted: EventFilter, group: str, is_end: int) -> Json:
    return select(
        db,
        "SELECT count(DISTINCT site_id) AS sites,"
        " coalesce(min(number) FILTER (WHERE type = 'tools.changed'), min(number)) AS number"
        f" FROM events WHERE group_key = :key AND ({_IS_END}) = :is_end AND {wanted.sql}",
        key=group,
        is_end=is_end,
        **vars(wanted),
    )[0]
