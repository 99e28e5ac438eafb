"""The numbers that /metrics gives for each site, read only for the sites that have changed."""

from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.calls import CallResult
from auditor.store.rows import scalar, select
from auditor.store.sites import STATE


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
    return checkpoint, [site | _findings_and_calls(db, site["id"]) for site in sites]


def _findings_and_calls(db: Database, site_id: int) -> Json:
    findings = "SELECT rule, severity, count(*) AS number FROM findings WHERE site_id = :site_id GROUP BY 1, 2"
    # A page that is down keeps its last report, whose calls are not current.
    calls = (
        "SELECT value AS data FROM pages, json_each(state, '$.report.calls')"
        " WHERE site_id = :site_id AND json_extract(state, '$.outage') IS NULL"
    )
    return {
        "findings": select(db, findings, site_id=site_id),
        "calls": [CallResult(**row["data"]) for row in select(db, calls, site_id=site_id)],
    }
