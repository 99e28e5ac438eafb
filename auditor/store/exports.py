"""The rows of `auditor export`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_jsonable_python
from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.events import Event
from auditor.store import history, sites, state
from auditor.store.changes import EventFilter, list_events
from auditor.store.rows import Paging, select
from auditor.text.events import details, headline, label


class Table(NamedTuple):
    rows: Callable[[Database, str, datetime | None], Iterable[Json]]
    own_columns: str

    @property
    def columns(self) -> list[str]:
        """Those of the CSV. New ones go last, for programs that read by position."""
        return [*self.own_columns.split(), "site_name", "tags"]


def rows_of_site(db: Database, table: Table, site: str, since: datetime | None) -> list[Json]:
    (about,) = select(db, "SELECT url AS site, name AS site_name, tags FROM sites WHERE url = :site", site=site)
    return [to_jsonable_python(row | about) for row in table.rows(db, site, since)]


def _events(db: Database, site: str, since: datetime | None) -> Iterator[Json]:
    for row in reversed(list_events(db, EventFilter(site, since=since), Paging(size=sys.maxsize - 1)).items):
        event = Event(**row)
        yield row | {"level": label(event), "summary": headline(event), "details": " ".join(details(event))}


def _tools(db: Database, site: str, _: datetime | None) -> Iterator[Json]:
    for report in state.load_state(db, site).reports:
        yield from ({"page": str(report.key), **tool.model_dump()} for tool in report.tools)


def _findings(db: Database, site: str, _: datetime | None) -> Iterator[Json]:
    for finding in state.load_state(db, site).findings:
        yield {**sites.public_finding(finding), "reminder_days": finding.reminder_days}


TABLES = {
    "events": Table(_events, "timestamp site type level summary details id suppressed"),
    "visits": Table(history.list_visits, "at site page status tools passed total milliseconds browser"),
    "tools": Table(_tools, "site page name kind frame description annotations input_schema"),
    "findings": Table(_findings, "site since severity rule message fix pages"),
}
