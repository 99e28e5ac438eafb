"""Queries on the current state of the sites."""

from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.report import Finding, Severity
from auditor.model.state import Health, OpenFinding
from auditor.rules import RULES, Topic
from auditor.store.rows import Paged, Paging, scalar, select, select_page
from auditor.store.state import findings_of
from auditor.text.site_names import SiteSearch

STRIP_LENGTH = 24
"""How many recent sweeps a site lists, and the overview draws."""
STATE = "CASE WHEN NOT active THEN 'removed' WHEN stale_at < :now THEN 'stale' ELSE health END"
OUTDATED_STATES = ("down", "stale", "removed")
"""In these, all that we know of a site's tools comes from an earlier sweep."""

_WORST_FIRST = "CASE state " + " ".join(f"WHEN '{name}' THEN {n}" for n, name in enumerate(get_args(Health))) + " END"
_SITES = (
    f"SELECT id, url, name, slug, tags, active, {STATE} AS state, tools, passed, total, token_expires, swept_at, due_at"
    " FROM sites"
)
_PUBLIC_FINDING_FIELDS = {*Finding.model_fields, "pages", "since", "held"}


@dataclass(frozen=True)
class SiteFilter:
    """An empty field matches every site."""

    search: str = ""
    tag: str = ""
    rule: str = ""
    severity: str = ""
    """Of the findings of `rule`."""

    def __bool__(self) -> bool:
        return bool(self.search or self.tag or self.rule)


def matching_ids(db: Database, wanted: SiteFilter) -> list[int] | None:
    """The watched sites that match. None means that there is no filter."""
    if not wanted:
        return None
    rows = db.execute(
        "SELECT id, url, name FROM sites WHERE active AND (:tag = '' OR :tag IN (SELECT value FROM json_each(tags)))"
        " AND (:rule = '' OR id IN"
        " (SELECT site_id FROM findings WHERE rule = :rule AND :severity IN ('', severity)))",
        vars(wanted),
    )
    search = SiteSearch(wanted.search)
    return [row_id for row_id, url, name in rows if not wanted.search or search.matches(url, name)]


def list_sites(db: Database, now: datetime, paging: Paging, ids: list[int] | None = None, state: str = "") -> Paged:
    found = select_page(
        db,
        f"{_SITES} WHERE {_watched(ids)} AND :state IN ('', state)"
        f" ORDER BY {_WORST_FIRST}, coalesce(name, substr(url, instr(url, '//') + 2)) COLLATE NOCASE, url",
        paging,
        now=now,
        ids=ids,
        state=state,
    )
    return Paged([_with_details(db, site, now) for site in found.items], found.more)


def count_by_state(db: Database, now: datetime, ids: list[int] | None = None) -> dict[str, int]:
    sql = f"SELECT {STATE} AS state, count(*) AS sites FROM sites WHERE {_watched(ids)} GROUP BY 1"
    counts = {row["state"]: row["sites"] for row in select(db, sql, now=now, ids=ids)}
    return dict.fromkeys(get_args(Health), 0) | counts


def find_site(db: Database, slug: str, now: datetime) -> Json | None:
    found = select(db, f"{_SITES} WHERE slug = :slug", slug=slug, now=now)
    return _with_details(db, found[0], now) if found else None


def known_sites(db: Database) -> list[str]:
    return [row["url"] for row in select(db, "SELECT url FROM sites ORDER BY url")]


def with_tag(db: Database, tag: str) -> list[str]:
    sql = "SELECT url FROM sites WHERE active AND :tag IN (SELECT value FROM json_each(tags))"
    return [row["url"] for row in select(db, sql, tag=tag)]


def all_tags(db: Database) -> list[str]:
    sql = "SELECT DISTINCT value FROM (SELECT DISTINCT tags FROM sites WHERE active), json_each(tags) ORDER BY 1"
    return [row["value"] for row in select(db, sql)]


def sites_by_rule(db: Database) -> dict[str, Json]:
    """For each rule that is open somewhere: on how many `sites`, and on how many `by_severity`, the worst first."""
    counts = ", ".join(f"count(DISTINCT site_id) FILTER (WHERE severity = '{each}') AS {each}" for each in Severity)
    sql = f"SELECT rule, count(DISTINCT site_id) AS sites, {counts} FROM findings JOIN sites ON id = site_id"
    return {
        row["rule"]: {
            "sites": row["sites"],
            "by_severity": {each: row[each] for each in reversed(Severity) if row[each]},
        }
        for row in select(db, f"{sql} WHERE active GROUP BY 1")
    }


def list_tokens(db: Database, now: datetime, paging: Paging) -> Paged:
    """The first to expire comes first. A frame's token has the frame's origin as its host."""
    return select_page(
        db,
        f"SELECT url AS site, name AS site_name, {STATE} AS site_state, host, in_frame, vendor, status, origin,"
        " third_party, expires FROM tokens JOIN sites ON id = site_id"
        " WHERE active ORDER BY expires NULLS LAST, host, vendor",
        paging,
        now=now,
    )


def frame_tokens(db: Database, site: str) -> list[Json]:
    sql = "SELECT host, vendor, status, origin, expires FROM tokens JOIN sites ON id = site_id"
    return select(db, f"{sql} WHERE url = :site AND in_frame ORDER BY host, expires DESC", site=site)


def others_are_down(db: Database, site: str, min_sites: int) -> bool:
    """Whether the latest sweep of every other site failed to load, and there are at least `min_sites` sites."""
    if scalar(db, "SELECT 1 FROM sites WHERE active AND health != 'down' AND url != :site", site=site):
        return False
    return bool(scalar(db, "SELECT count(*) FROM sites WHERE active") >= min_sites)


def latest_swept(db: Database, limit: int) -> list[str]:
    sql = "SELECT url FROM sites WHERE active ORDER BY swept_at DESC LIMIT :limit"
    return [row["url"] for row in select(db, sql, limit=limit)]


def public_finding(finding: OpenFinding) -> Json:
    return finding.model_dump(include=_PUBLIC_FINDING_FIELDS)


def _watched(ids: list[int] | None) -> str:
    return "active" if ids is None else "id IN (SELECT value FROM json_each(:ids))"


def _with_details(db: Database, site: Json, now: datetime) -> Json:
    site_id = site.pop("id")
    recent = "SELECT at, health, trigger FROM sweeps WHERE site_id = :site_id ORDER BY at DESC LIMIT :limit"
    last_change = (
        "SELECT id, type, at AS timestamp, data FROM events WHERE site_id = :site_id AND suppressed IS NULL"
        " ORDER BY number DESC LIMIT 1"
    )
    mutes = "SELECT nullif(rule, '') AS rule, until FROM mutes WHERE site_id = :site_id AND until > :now"
    first_token = (
        "SELECT host, in_frame, vendor FROM tokens WHERE site_id = :site_id AND status = 'valid' AND expires = :expires"
        " ORDER BY in_frame, vendor, rowid"
    )
    findings = sorted(findings_of(db, site_id), key=lambda finding: -finding.severity.rank)
    return site | {
        "last_known": site["state"] in OUTDATED_STATES or _lacks_a_verdict(db, site_id, findings),
        "token_status": _token_status(db, site_id, site["token_expires"], findings),
        "first_token": next(iter(select(db, first_token, site_id=site_id, expires=site["token_expires"])), None),
        "findings": [public_finding(finding) for finding in findings],
        "recent_sweeps": select(db, recent, site_id=site_id, limit=STRIP_LENGTH)[::-1],
        "last_change": next(iter(select(db, last_change, site_id=site_id)), None),
        "mutes": select(db, mutes, site_id=site_id, now=now),
    }


def _lacks_a_verdict(db: Database, site_id: int, findings: list[OpenFinding]) -> bool:
    """On a screen, a page or a tool. Only a site that has a fault is worth the parsing of each page's JSON."""
    sql = (
        "SELECT 1 FROM pages WHERE site_id = :site_id AND state NOT NULL"
        " AND ((SELECT status FROM visits WHERE page_id = id ORDER BY at DESC LIMIT 1) != 'loaded'"
        " OR (:has_fault AND json_array_length(state, '$.report.unknown_tools')))"
    )
    has_fault = any(finding.is_fault for finding in findings)
    return Topic.LOADING in _topics_of_errors(findings) or bool(scalar(db, sql, site_id=site_id, has_fault=has_fault))


def _topics_of_errors(findings: list[OpenFinding]) -> set[Topic]:
    return {RULES[each.rule].topic for each in findings if each.severity == Severity.ERROR and each.rule in RULES}


def _token_status(db: Database, site_id: int, expires: datetime | None, findings: list[OpenFinding]) -> str | None:
    """A bad token beside a working one counts only while an error about tokens is open. Chrome's token comes first."""
    if expires and _topics_of_errors(findings).isdisjoint((Topic.TOKENS, Topic.FRAMES)):
        return "valid"
    sql = "SELECT status FROM tokens WHERE site_id = :site_id ORDER BY vendor != 'chrome', status = 'valid' LIMIT 1"
    status: str | None = scalar(db, sql, site_id=site_id)
    return status
