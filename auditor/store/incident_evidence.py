"""Queries on what is wrong with one site: its open incidents with their evidence, and its failing audits."""

from collections.abc import Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.visit import PageError
from auditor.rules.history import TOOL_LOST
from auditor.rules.identity import fault_id
from auditor.store.rows import scalar, select
from auditor.store.state import site_id

_RULES_WITH_PAGE_ERRORS = (TOOL_LOST.id, "script-failed", "script-threw")


def with_evidence(db: Database, site: str, findings: Sequence[Json]) -> list[Json]:
    """Each finding with the tools that it cost, the screens affected, its pages' errors, and their screenshots."""
    keys = sorted({key for finding in findings for key in finding["pages"]})
    pages = _evidence_by_page(db, site, keys)
    return [
        finding | _evidence(finding, [pages[key] for key in finding["pages"] if key in pages]) for finding in findings
    ]


def losses(db: Database, site: str) -> list[Json]:
    """Each loss that is not accepted, also where another error explains it."""
    sql = "SELECT pages.key, value AS data FROM pages, json_each(state, '$.lost') WHERE site_id = :site_id"
    return [
        {
            "tool": row["data"]["tool"]["name"],
            "page": row["key"],
            "screens": row["data"]["tool"]["devices"],
            "since": datetime.fromisoformat(row["data"]["since"]),
            "cause": row["data"]["cause"],
        }
        for row in select(db, sql, site_id=site_id(db, site))
    ]


def find_screenshot(db: Database, site: str, page: str) -> bytes | None:
    sql = "SELECT image FROM screenshots JOIN pages ON id = page_id WHERE site_id = :site_id AND key = :page"
    image: bytes | None = scalar(db, sql, site_id=site_id(db, site), page=page)
    return image


def failing_audits(db: Database, site: str) -> dict[str, list[str]]:
    """The pages on which each audit fails."""
    rows = select(
        db,
        "SELECT audit.key AS audit, json_group_array(pages.key) AS data"
        " FROM pages, json_each(state, '$.report.agentic.audits') audit"
        " WHERE site_id = :site_id AND audit.value = 'fail' GROUP BY 1",
        site_id=site_id(db, site),
    )
    return {row["audit"]: row["data"] for row in rows}


def _evidence_by_page(db: Database, site: str, keys: list[str]) -> dict[str, Json]:
    """Reads only these parts of each page's state, since one incident may concern hundreds of pages."""
    rows = select(
        db,
        "SELECT key, at, json_extract(state, '$.lost', '$.report.errors') AS data"
        " FROM pages LEFT JOIN screenshots ON page_id = id"
        " WHERE site_id = :site_id AND state NOT NULL AND key IN (SELECT value FROM json_each(:keys))",
        site_id=site_id(db, site),
        keys=keys,
    )
    pages = {}
    for row in rows:
        lost, errors = row["data"]
        pages[row["key"]] = {
            "key": row["key"],
            "screenshot_at": row["at"],
            "lost": lost or [],
            "errors": [PageError(**error) for error in errors or []],
        }
    return pages


def _evidence(finding: Json, pages: list[Json]) -> Json:
    losses = [loss for page in pages for loss in page["lost"] if _belongs_to(loss, finding)]
    mix = finding.get("mix") or {}
    errors = {error.key: error for error in (PageError(**each) for each in mix.get("errors", []))}
    if finding["rule"] in _RULES_WITH_PAGE_ERRORS:
        errors = {error.key: error for page in pages for error in _suspect_errors(page, finding)}
    return {
        "lost_tools": sorted({loss["tool"]["name"] for loss in losses}),
        "devices": mix.get("devices") or sorted({screen for loss in losses for screen in loss["tool"]["devices"]}),
        "errors": list(errors.values()),
        "screenshots": [{"page": page["key"], "at": page["screenshot_at"]} for page in pages if page["screenshot_at"]],
    }


def _belongs_to(loss: Json, finding: Json) -> bool:
    if finding["rule"] == TOOL_LOST.id:
        return loss["cause"] is None and loss["tool"]["name"] == finding["subject"]
    fault = fault_id(finding["rule"], finding.get("seen_as") or finding["subject"])
    return loss["cause"] is not None and fault_id(loss["cause"], loss["cause_subject"]) == fault


def _suspect_errors(page: Json, finding: Json) -> list[PageError]:
    """The errors that the finding names, or else those that the page did not have while the tools were there."""
    errors: list[PageError] = page["errors"]
    if named := [error for error in errors if error.url in finding["message"] and error.message in finding["message"]]:
        return named
    harmless = {key for loss in page["lost"] for key in loss.get("harmless_errors") or []}
    return [error for error in errors if error.key not in harmless]
