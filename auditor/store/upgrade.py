"""Brings the JSON in a database of the first release up to date. It runs once, after the SQL of its migration."""

import json
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.report import Finding, Severity
from auditor.model.state import OpenFinding
from auditor.rules import RULES
from auditor.rules.history import ENUM_CHURN
from auditor.store.incidents import add_incident
from auditor.store.rows import execute, scalar, select
from auditor.tracking.backoff import LONGEST_PAUSE
from auditor.tracking.noise.memory import CHANGES_TO_LEARN
from auditor.tracking.noise.parts import ENUM_NAMES, ENUM_VALUES

_WARNINGS = (
    "SELECT 1 FROM findings WHERE site_id = sites.id AND severity = 'warning' AND NOT json_extract(data, '$.advice')"
)


def upgrade_first_release(db: Database) -> None:
    for row in select(db, "SELECT id FROM pages WHERE state NOT NULL"):
        _upgrade_page(db, row["id"])
    for row in select(db, "SELECT site_id, state FROM site_states"):
        state = _upgraded_site(json.loads(row["state"]), _page_keys(db, row["site_id"]))
        execute(
            db, "UPDATE site_states SET state = :state WHERE site_id = :site_id", state=state, site_id=row["site_id"]
        )
    for site_id in [None, *(row["id"] for row in select(db, "SELECT id FROM sites"))]:
        _upgrade_findings(db, site_id, _upgrade_events(db, site_id))
    # Advice no longer sets a site's state.
    execute(db, f"UPDATE sites SET health = 'healthy' WHERE health = 'warning' AND NOT EXISTS ({_WARNINGS})")


def _describe(finding: Json) -> None:
    if rule := RULES.get(finding["rule"]):
        finding.update(title=rule.title, advice=rule.advice)


def _upgrade_page(db: Database, page_id: int) -> None:
    page = json.loads(scalar(db, "SELECT state FROM pages WHERE id = :id", id=page_id))
    report = page["report"]
    page.update(lost=[], upgraded=report is not None)
    for each in filter(None, (report, page["outage"])):
        for finding in each["findings"]:
            _describe(finding)
    for tool in report["dormant_tools"] if report else []:
        sql = "SELECT definition FROM definitions WHERE version = :version"
        tool.update(json.loads(scalar(db, sql, version=tool.pop("version"))))
    execute(db, "UPDATE pages SET state = :state WHERE id = :id", state=page, id=page_id)


def _page_keys(db: Database, site_id: int) -> list[str]:
    sql = "SELECT key FROM pages WHERE site_id = :site_id AND state NOT NULL"
    return [row["key"] for row in select(db, sql, site_id=site_id)]


def _upgraded_site(old: Json, pages: list[str]) -> Json:
    """Tools that went before the upgrade are no incident. Discovered pages that were banned may be found again."""
    not_before = old["not_before"]
    if not_before:
        longest = datetime.fromisoformat(old["swept_at"]) + LONGEST_PAUSE
        not_before = min(datetime.fromisoformat(not_before), longest).isoformat()
    return {
        "sweeps": old["sweeps"],
        "swept_at": old["swept_at"],
        "not_before": not_before,
        "former_tools": old["lost"],
        "flapping": {name: _upgraded_flapping(record, pages) for name, record in old["flapping"].items()},
        "field_noise": {subject: _enum_noise(subject, sweeps, old) for subject, sweeps in old["enum_changes"].items()},
    }


def _upgraded_flapping(old: Json, pages: list[str]) -> Json:
    return {"sweeps": old["sweeps"], "pages": pages, "is_learned": old["quiet"], "unsent": old["untold"]}


def _enum_noise(subject: str, sweeps: list[int], site: Json) -> Json:
    tool, _, path = subject.removesuffix("#enum").partition(":")
    times = {"changed_in": sweeps[-1], "changed_at": site["swept_at"]}
    part = times | {"changes": min(len(sweeps), CHANGES_TO_LEARN)}
    return times | {"tool": tool, "path": path, "keyword": "enum", "parts": {ENUM_VALUES: part, ENUM_NAMES: part}}


def _upgrade_events(db: Database, site_id: int | None) -> dict[str, OpenFinding]:
    """Records each error that was resolved as an incident. Returns the findings that were opened and not resolved."""
    unresolved: dict[str, OpenFinding] = {}
    sql = "SELECT number, type, at, data FROM events WHERE site_id IS :site_id AND +type != 'ratio.changed'"
    for event in select(db, f"{sql} ORDER BY number", site_id=site_id):
        data = event["data"]
        if event["type"] == "tools.changed":
            _upgrade_changes(data)
        else:
            _describe(data)
            key, is_resolved = Finding(**data).key, event["type"] == "finding.resolved"
            data["resolution"] = "fixed" if is_resolved else None
            if not is_resolved:
                unresolved.setdefault(key, OpenFinding(**data, since=event["at"]))
            elif (finding := unresolved.pop(key, None)) and site_id and finding.severity is Severity.ERROR:
                add_incident(db, site_id, finding, event["at"], "fixed")
        execute(db, "UPDATE events SET data = :data WHERE number = :number", data=data, number=event["number"])
    return unresolved


def _upgrade_changes(data: Json) -> None:
    """The event's cause was that of one of its tools, so it is known to be right only where there is one."""
    for change in data["changes"]:
        change["cause"] = data["cause"] if len(data["changes"]) == 1 else None
        for difference in change["differences"]:
            difference["pages"] = change["pages"]


def _upgrade_findings(db: Database, site_id: int | None, unresolved: dict[str, OpenFinding]) -> None:
    for row in select(db, "SELECT rowid AS number, data FROM findings WHERE site_id IS :site_id", site_id=site_id):
        data = row["data"]
        _describe(data)
        data["announced"] = unresolved.pop(Finding(**data).key, None) is not None
        if data["rule"] == ENUM_CHURN.id:
            data.update(severity=ENUM_CHURN.severity, announced=False)
        sql = "UPDATE findings SET data = :data, severity = :severity WHERE rowid = :number"
        execute(db, sql, data=data, severity=data["severity"], number=row["number"])
        finding = OpenFinding(**data)
        if site_id and finding.severity is Severity.ERROR and not finding.held:
            add_incident(db, site_id, finding)
    # The first release sent nothing when another error replaced one, or when its page left.
    for finding in unresolved.values():
        sql = "SELECT min(at) AS at FROM sweeps WHERE site_id = :site_id AND at > :since AND available"
        until = select(db, sql, site_id=site_id, since=finding.since)[0]["at"]
        if site_id and until and finding.severity is Severity.ERROR:
            add_incident(db, site_id, finding, until, "replaced")
