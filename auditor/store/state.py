"""A site's stored state, with each tool's definition kept once, by its hash."""

import json

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.report import Host
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.model.tools import Definition, Tool
from auditor.store.rows import Paged, Paging, scalar, select, select_page

_TOOL_LISTS = ("tools", "dormant_tools")
_PAGES = "SELECT key, state FROM pages WHERE site_id = :own AND state NOT NULL ORDER BY position"


def site_id(db: Database, site: str | None) -> int | None:
    found: int | None = scalar(db, "SELECT id FROM sites WHERE url = :site", site=site)
    return found


def load_state(db: Database, site: str) -> SiteState:
    own = site_id(db, site)
    state = scalar(db, "SELECT state FROM site_states WHERE site_id = :own", own=own)
    if state is None:
        return SiteState()
    pages = {PageKey.parse(row["key"]): _unpacked(db, row["state"]) for row in select(db, _PAGES, own=own)}
    return SiteState(**json.loads(state), pages=pages, findings=findings_of(db, own))


def list_pages(db: Database, site: str, paging: Paging) -> Paged:
    found = select_page(db, _PAGES, paging, own=site_id(db, site))
    pages = {row["key"]: _unpacked(db, row["state"]) for row in found.items}
    items = [
        {"key": key, "discovered": page.discovered, "report": page.report, "outage": page.outage}
        for key, page in pages.items()
    ]
    return Paged(items, found.more)


def hosts_of(db: Database, site: str) -> list[Host]:
    """Those of the first page, which answers for the twin."""
    hosts = scalar(db, f"SELECT json_extract(state, '$.report.hosts') FROM ({_PAGES} LIMIT 1)", own=site_id(db, site))
    return [Host(**host) for host in json.loads(hosts or "[]")]


def findings_of(db: Database, own: int | None) -> list[OpenFinding]:
    """With no site, the monitor's own."""
    rows = select(db, "SELECT data FROM findings WHERE site_id IS :own ORDER BY rowid", own=own)
    return [OpenFinding(**row["data"]) for row in rows]


def load_definition(db: Database, version: str) -> Definition | None:
    text = scalar(db, "SELECT definition FROM definitions WHERE version = :version", version=version)
    return Definition(**json.loads(text)) if text else None


def packed(page: PageState) -> Json:
    """The page's JSON, with a hash in place of each definition."""
    data = page.model_dump(mode="json", exclude={"report": set(_TOOL_LISTS)})
    for name in _TOOL_LISTS if page.report else ():
        tools: list[Tool] = getattr(page.report, name)
        shared = set(Definition.model_fields)
        data["report"][name] = [
            tool.model_dump(mode="json", exclude=shared) | {"version": tool.version} for tool in tools
        ]
    return data


def _unpacked(db: Database, state: str) -> PageState:
    data = json.loads(state)
    for name in _TOOL_LISTS if data["report"] else ():
        data["report"][name] = [
            dict(load_definition(db, tool["version"]) or {}) | tool for tool in data["report"][name]
        ]
    return PageState(**data)
