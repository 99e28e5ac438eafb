"""The numbers that /metrics gives for each site, read only for the sites that have changed."""

from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.calls import CallResult
from auditor.store.current_journeys import current_journeys
from auditor.store.rows import scalar, select
from auditor.store.sites import STATE
from auditor.store.state import findings_of


class Checkpoint(NamedTuple):
    """Up to where the changes have been read."""

    revision: int = 0
    at: datetime | None = None


def changed_sites(db: Database, since: Checkpoint, now: datetime) -> tuple[Checkpoint, list[Json]]:
    """A site changes when it is written, and also when it becomes stale, which needs no write."""
    sites = select(
        db,
        f"SELECT id, url, active, {STATE} AS state, tools, passed, total, token_expires, swept_at FROM sites"
        " WHERE id IN (SELECT site_id FROM site_revisions WHERE revision > :revision"
        " UNION SELECT id FROM sites WHERE stale_at BETWEEN min(:then, :now) AND max(:then, :now))",
        revision=since.revision,
        then=since.at,
        now=now,
    )
    checkpoint = Checkpoint(scalar(db, "SELECT max(revision) FROM site_revisions") or 0, now)
    return checkpoint, [site | _details(db, site["id"], site["url"]) for site in sites]


def mutes_in_force(db: Database, now: datetime) -> list[Json]:
    return select(db, "SELECT url, rule FROM mutes JOIN sites ON id = site_id WHERE active AND until > :now", now=now)


def _details(db: Database, site_id: int, url: str) -> Json:
    findings = "SELECT rule, severity, count(*) AS number FROM findings WHERE site_id = :site_id GROUP BY 1, 2"
    # A page that is down keeps its last report, whose calls are not current.
    calls = (
        "SELECT value AS data FROM pages, json_each(state, '$.report.calls')"
        " WHERE site_id = :site_id AND json_extract(state, '$.outage') IS NULL"
    )
    return {
        "findings": select(db, findings, site_id=site_id),
        "calls": [CallResult(**row["data"]) for row in select(db, calls, site_id=site_id)],
        "intermittent": [finding for finding in findings_of(db, site_id) if finding.mix],
        "journeys": [journey for journey in current_journeys(db, url) if not journey["page_is_down"]],
    }
