"""Queries on what happened to one site from some time on, for the report."""

from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.state import OpenFinding
from auditor.store.rows import select
from auditor.store.sites import public_finding
from auditor.store.state import site_id


def sweeps_since(db: Database, site: str, since: datetime) -> list[Json]:
    """The oldest first, from the last sweep before that time. `thinned` says that sweeps after it were deleted."""
    return select(
        db,
        "SELECT at, available, s.passed, s.total, at < thinned_at AS thinned FROM sweeps s JOIN sites ON id = site_id"
        " WHERE site_id = :site_id"
        " AND at >= coalesce((SELECT max(at) FROM sweeps WHERE site_id = :site_id AND at <= :since), 0) ORDER BY at",
        site_id=site_id(db, site),
        since=since,
    )


def incidents_since(db: Database, site: str, since: datetime) -> list[Json]:
    """The incidents that were open at any moment since then, the newest first."""
    rows = select(
        db,
        "SELECT data, since, until, resolution FROM incidents"
        " WHERE site_id = :site_id AND (until IS NULL OR until > :since) ORDER BY since DESC",
        site_id=site_id(db, site),
        since=since,
    )
    return [public_finding(OpenFinding(**row.pop("data") | {"since": row["since"]})) | row for row in rows]


def tokens_of(db: Database, site: str) -> list[Json]:
    sql = "SELECT host, in_frame, vendor, status, expires FROM tokens WHERE site_id = :site_id"
    return select(db, f"{sql} ORDER BY expires NULLS LAST, host, vendor", site_id=site_id(db, site))
