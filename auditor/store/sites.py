"""Queries on how the sites stand now."""

from datetime import datetime
from typing import get_args

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.state import Health
from auditor.store.rows import Paged, Paging, scalar, select, select_page
from auditor.store.state import findings_of

STRIP_LENGTH = 24
_STATE = "CASE WHEN stale_at < :now THEN 'stale' ELSE health END"
_WORST_FIRST = "CASE state " + " ".join(f"WHEN '{name}' THEN {n}" for n, name in enumerate(get_args(Health))) + " END"
_OPEN_FINDINGS = "findings JOIN sites ON id = site_id WHERE active"
_SITES = (
    f"SELECT id, url, slug, tags, {_STATE} AS state, tools, passed, total, token_expires, swept_at, due_at FROM sites"
)


def list_sites(db: Database, now: datetime, paging: Paging, search: str = "", state: str = "", tag: str = "") -> Paged:
    found = select_page(
        db,
        f"{_SITES} WHERE active AND instr(lower(url), :search) AND :state IN ('', state)"
        f" AND (:tag = '' OR :tag IN (SELECT value FROM json_each(tags))) ORDER BY {_WORST_FIRST}, url",
        paging,
        now=now,
        search=search.strip().lower(),
        state=state,
        tag=tag.lower(),
    )
    return Paged([_with_details(db, site, now) for site in found.items], found.more)


def find_site(db: Database, slug: str, now: datetime) -> Json | None:
    found = select(
        db,
        f"SELECT *, (SELECT active FROM sites WHERE slug = :slug) AS active FROM ({_SITES} WHERE slug = :slug)",
        slug=slug,
        now=now,
    )
    return _with_details(db, found[0], now) if found else None


def all_sites(db: Database, now: datetime) -> list[Json]:
    """Without details, for metrics."""
    return select(db, f"{_SITES} WHERE active ORDER BY url", now=now)


def known_sites(db: Database) -> list[str]:
    return [row["url"] for row in select(db, "SELECT url FROM sites ORDER BY url")]


def count_by_state(db: Database, now: datetime) -> dict[str, int]:
    rows = select(db, f"SELECT {_STATE} AS state, count(*) AS sites FROM sites WHERE active GROUP BY 1", now=now)
    return dict.fromkeys(get_args(Health), 0) | {row["state"]: row["sites"] for row in rows}


def all_tags(db: Database) -> list[str]:
    sql = "SELECT DISTINCT value FROM (SELECT DISTINCT tags FROM sites WHERE active), json_each(tags) ORDER BY 1"
    return [row["value"] for row in select(db, sql)]


def count_findings(db: Database) -> list[Json]:
    return select(db, f"SELECT url, rule, severity, count(*) AS findings FROM {_OPEN_FINDINGS} GROUP BY 1, 2, 3")


def sites_by_rule(db: Database) -> dict[str, int]:
    sql = f"SELECT rule, count(DISTINCT site_id) AS sites FROM {_OPEN_FINDINGS} GROUP BY 1"
    return {row["rule"]: row["sites"] for row in select(db, sql)}


def list_tokens(db: Database, paging: Paging) -> Paged:
    return select_page(
        db,
        "SELECT url AS site, host, vendor, status, origin, third_party, expires FROM tokens JOIN sites ON id = site_id"
        " WHERE active ORDER BY expires, host, vendor",
        paging,
    )


def others_are_down(db: Database, site: str, fewest_sites: int) -> bool:
    """Whether the latest sweep of every other site failed to load, and there are enough to mean something."""
    if scalar(db, "SELECT 1 FROM sites WHERE active AND health != 'down' AND url != :site", site=site):
        return False
    return bool(scalar(db, "SELECT count(*) FROM sites WHERE active") >= fewest_sites)


def _with_details(db: Database, site: Json, now: datetime) -> Json:
    own = site.pop("id")
    recent = "SELECT at, health FROM sweeps WHERE site_id = :own ORDER BY at DESC LIMIT :limit"
    last = "SELECT id, type, at AS timestamp, data FROM events WHERE site_id = :own ORDER BY number DESC LIMIT 1"
    mutes = select(db, "SELECT rule, until FROM mutes WHERE site_id = :own AND until > :now", own=own, now=now)
    return site | {
        "findings": [finding.model_dump(exclude={"reminder_days"}) for finding in findings_of(db, own)],
        "recent_sweeps": select(db, recent, own=own, limit=STRIP_LENGTH)[::-1],
        "last_change": next(iter(select(db, last, own=own)), None),
        "mutes": [{"rule": mute["rule"] or None, "until": mute["until"]} for mute in mutes],
    }
