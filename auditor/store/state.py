"""A site's stored state. A tool's definition is kept once, and the state refers to it by its hash."""

import json
from collections.abc import Collection
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.report import Host
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.model.tools import Definition, Tool
from auditor.store.rows import Paged, Paging, scalar, select, select_page

_PAGES = "SELECT key, state FROM pages WHERE site_id = :site_id AND state NOT NULL {condition} ORDER BY position"
_HAS_VERDICT = "AND coalesce(json_extract(state, '$.report.status'), json_extract(state, '$.outage.status')) NOT NULL"


def site_id(db: Database, site: str | None) -> int | None:
    found: int | None = scalar(db, "SELECT id FROM sites WHERE url = :site", site=site)
    return found


def load_state(db: Database, site: str) -> SiteState:
    site_number = site_id(db, site)
    text = scalar(db, "SELECT state FROM site_states WHERE site_id = :site_id", site_id=site_number)
    if text is None:
        return SiteState()
    data = json.loads(text)
    data["former_tools"] = {
        name: [load_definition(db, version) for version in versions] for name, versions in data["former_tools"].items()
    }
    rows = select(db, _PAGES.format(condition=""), site_id=site_number)
    pages = {PageKey.parse(row["key"]): _unpacked_page(db, row["state"]) for row in rows}
    return SiteState(**data, pages=pages, findings=findings_of(db, site_number))


def revision_of(db: Database, site: str) -> int:
    sql = "SELECT json_extract(state, '$.revision') FROM site_states WHERE site_id = :site_id"
    return int(scalar(db, sql, site_id=site_id(db, site)) or 0)


def list_pages(db: Database, site: str, paging: Paging, keys: Collection[str] | None = None) -> Paged:
    """All pages, or those with these keys. `screens` says when each screen last gave a verdict."""
    condition = f"{_HAS_VERDICT} AND (:keys IS NULL OR key IN (SELECT value FROM json_each(:keys)))"
    wanted = None if keys is None else list(keys)
    found = select_page(db, _PAGES.format(condition=condition), paging, site_id=site_id(db, site), keys=wanted)
    pages = {row["key"]: _unpacked_page(db, row["state"]) for row in found.items}
    items = [
        {
            "key": key,
            "discovered": page.discovered,
            "report": page.report,
            "outage": page.outage,
            "screens": {screen: state.seen_at for screen, state in sorted(page.screens.items()) if state.seen_at},
        }
        for key, page in pages.items()
    ]
    return Paged(items, found.more)


def planned_removals(db: Database, site: str, now: datetime) -> list[Json]:
    """Each `tool` whose loss is accepted ahead, and `until` when."""
    sql = "SELECT key, value FROM site_states, json_each(state, '$.plans') WHERE site_id = :site_id ORDER BY key"
    plans = [
        {"tool": row["key"], "until": datetime.fromisoformat(row["value"])}
        for row in select(db, sql, site_id=site_id(db, site))
    ]
    return [plan for plan in plans if plan["until"] >= now]


def hosts_of(db: Database, site: str) -> list[Host]:
    """The hosts of the page that checked the sibling host, or else of the first page."""
    sql = (
        "SELECT json_extract(state, '$.report.hosts') FROM pages WHERE site_id = :site_id AND state NOT NULL"
        " AND NOT json_extract(state, '$.discovered')"
        " ORDER BY json_array_length(state, '$.report.hosts') DESC, position LIMIT 1"
    )
    return [Host(**host) for host in json.loads(scalar(db, sql, site_id=site_id(db, site)) or "[]")]


def findings_of(db: Database, site_number: int | None) -> list[OpenFinding]:
    """With no site, the findings are the monitor's faults."""
    rows = select(db, "SELECT data FROM findings WHERE site_id IS :site_id ORDER BY rowid", site_id=site_number)
    return [OpenFinding(**row["data"]) for row in rows]


def load_definition(db: Database, version: str) -> Definition | None:
    text = scalar(db, "SELECT definition FROM definitions WHERE version = :version", version=version)
    return Definition(**json.loads(text)) if text else None


def packed_site(state: SiteState) -> Json:
    """The JSON of the parts of the state that have no table of their own."""
    former = {name: [each.version for each in definitions] for name, definitions in state.former_tools.items()}
    return state.model_dump(mode="json", exclude={"pages", "findings", "former_tools"}) | {"former_tools": former}


def packed_page(page: PageState) -> Json:
    """Dormant and unconfirmed tools are not in the history, so their definitions are stored here."""
    tools = {"report": {"tools"}}
    data = page.model_dump(mode="json", exclude={**tools, "screens": {"__all__": tools}, "lost": {"__all__": {"tool"}}})
    for screen, state in page.screens.items():
        if state.report:
            data["screens"][screen]["report"]["tools"] = list(map(_packed_tool, state.report.tools))
    if page.report:
        data["report"]["tools"] = list(map(_packed_tool, page.tools))
    for entry, lost in zip(data["lost"], page.lost, strict=True):
        entry["tool"] = _packed_tool(lost.tool) | {"name": lost.tool.name}
    return data


def _packed_tool(tool: Tool) -> Json:
    return tool.model_dump(mode="json", exclude=set(Definition.model_fields)) | {"version": tool.version}


def _unpacked_page(db: Database, text: str) -> PageState:
    data = json.loads(text)
    packed_tools = [*(data["report"]["tools"] if data["report"] else []), *(each["tool"] for each in data["lost"])]
    for tool in packed_tools:
        tool.update(load_definition(db, tool["version"]) or {})
    # A definition that only the desktop has is not in the history. The joined report has it.
    joined = data["report"]["tools"] if data["report"] else []
    on_desktop = [Definition(**each) for tool in joined if (each := tool.get("desktop_definition"))]
    definitions = {tool["version"]: tool for tool in joined} | {each.version: dict(each) for each in on_desktop}
    for state in data["screens"].values():
        for tool in state["report"]["tools"] if state.get("report") else []:
            tool.update({field: definitions[tool["version"]][field] for field in Definition.model_fields})
    return PageState(**data)
