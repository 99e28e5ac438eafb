"""Brings the JSON in a database of the first release up to date. It runs once, after the SQL of its migration."""

import json
from datetime import datetime, timedelta
from typing import Any

from sqlite_utils import Database

from auditor.store.rows import execute, insert, scalar, select

Json = dict[str, Any]

_TITLES = {
    "annotation-mismatch": "A read-only tool seems to write",
    "call-failed": "A tool's call failed",
    "call-refused": "A configured call was not made",
    "call-slow": "A tool's call was slow",
    "consequential-hint-missing": "A risky tool lacks the consequential hint",
    "contract-broken": "A tool breaks its contract",
    "description-injection": "A description gives agents orders",
    "description-too-long": "A description is too long",
    "duplicate-tool-name": "Two tools have the same name",
    "enum-churn": "An enum's values keep changing",
    "evidence-cut-short": "The visit was cut short",
    "form-invalid": "A tool form is invalid",
    "form-required-hidden": "A required field looks optional to agents",
    "frame-not-delegated": "A frame may not offer tools",
    "frame-token-missing": "A frame has no working token",
    "frame-wildcard": "A frame may pass tools to any site",
    "host-uncovered": "The www or apex host has no working token",
    "insecure-context": "The page is not served over HTTPS",
    "invisible-characters": "A tool has invisible characters",
    "legacy-api": "The page uses a removed API",
    "monitor-fault": "The monitor has a fault",
    "name-too-long": "A name is too long",
    "no-tools": "No tool registers",
    "not-origin-isolated": "The page opts out of origin isolation",
    "page-blocked": "The page blocked our visit",
    "page-unreachable": "The page did not load",
    "parameter-undescribed": "A parameter has no description",
    "policy-blocks-tools": "A header turns tools off",
    "policy-ignored": "The browser ignores a tools policy",
    "polyfill-only": "Tools exist only in a polyfill",
    "registration-failed": "The browser refused a tool",
    "scenario-failed": "A scenario's step failed",
    "schema-invalid": "A tool's schema is invalid",
    "script-blocked": "The page's CSP blocks a script",
    "token-bad-signature": "The trial token's signature is not valid",
    "token-expired": "The trial token has expired",
    "token-expiring": "The trial token expires soon",
    "token-malformed": "The trial token is malformed",
    "token-misplaced": "The trial token is in the wrong place",
    "token-missing": "The page has no trial token",
    "token-too-late": "The trial token arrives too late",
    "token-wrong-origin": "The trial token is for another origin",
    "too-many-tools": "The page has too many tools",
    "tool-flapping": "A tool keeps coming and going",
}
_ADVICE = (
    "consequential-hint-missing",
    "description-too-long",
    "form-required-hidden",
    "name-too-long",
    "parameter-undescribed",
    "too-many-tools",
)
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
    finding.update(title=_TITLES.get(finding["rule"], ""), advice=finding["rule"] in _ADVICE)


def _key(finding: Json) -> str:
    return f"{finding['rule']} {finding['severity']} {finding['subject']}"


def _add_incident(db: Database, site_id: int, finding: Json, until: datetime | None, resolution: str | None) -> None:
    columns = {
        "rule": finding["rule"],
        "subject": finding["subject"],
        "since": datetime.fromisoformat(finding["since"]),
    }
    insert(db, "incidents", site_id=site_id, data=finding, until=until, resolution=resolution, **columns)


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
        longest = datetime.fromisoformat(old["swept_at"]) + timedelta(hours=1)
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
    part = times | {"changes": min(len(sweeps), 3)}
    return times | {
        "tool": tool,
        "path": path,
        "keyword": "enum",
        "parts": {"its values": part, "its values without a digit": part},
    }


def _upgrade_events(db: Database, site_id: int | None) -> dict[str, Json]:
    """Records each error that was resolved as an incident. Returns the findings that were opened and not resolved."""
    unresolved: dict[str, Json] = {}
    sql = "SELECT number, type, at, data FROM events WHERE site_id IS :site_id AND +type != 'ratio.changed'"
    for event in select(db, f"{sql} ORDER BY number", site_id=site_id):
        data = event["data"]
        if event["type"] == "tools.changed":
            _upgrade_changes(data)
        else:
            _describe(data)
            key, is_resolved = _key(data), event["type"] == "finding.resolved"
            data["resolution"] = "fixed" if is_resolved else None
            if not is_resolved:
                unresolved.setdefault(key, data | {"since": event["at"].isoformat()})
            elif (finding := unresolved.pop(key, None)) and site_id and finding["severity"] == "error":
                _add_incident(db, site_id, finding, event["at"], "fixed")
        execute(db, "UPDATE events SET data = :data WHERE number = :number", data=data, number=event["number"])
    return unresolved


def _upgrade_changes(data: Json) -> None:
    """The event's cause was that of one of its tools, so it is known to be right only where there is one."""
    for change in data["changes"]:
        change["cause"] = data["cause"] if len(data["changes"]) == 1 else None
        for difference in change["differences"]:
            difference["pages"] = change["pages"]


def _upgrade_findings(db: Database, site_id: int | None, unresolved: dict[str, Json]) -> None:
    for row in select(db, "SELECT rowid AS number, data FROM findings WHERE site_id IS :site_id", site_id=site_id):
        data = row["data"]
        _describe(data)
        data["announced"] = unresolved.pop(_key(data), None) is not None
        if data["rule"] == "enum-churn":
            data.update(severity="info", announced=False)
        sql = "UPDATE findings SET data = :data, severity = :severity WHERE rowid = :number"
        execute(db, sql, data=data, severity=data["severity"], number=row["number"])
        if site_id and data["severity"] == "error" and not data.get("held"):
            _add_incident(db, site_id, data, None, None)
    # The first release sent nothing when another error replaced one, or when its page left.
    for finding in unresolved.values():
        sql = "SELECT min(at) AS at FROM sweeps WHERE site_id = :site_id AND at > :since AND available"
        until = select(db, sql, site_id=site_id, since=datetime.fromisoformat(finding["since"]))[0]["at"]
        if site_id and until and finding["severity"] == "error":
            _add_incident(db, site_id, finding, until, "replaced")
