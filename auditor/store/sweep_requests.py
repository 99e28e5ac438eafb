"""Sweeps that were promised. They are rows, so that a restart forgets none."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlite_utils import Database

from auditor.model.status import SweepRequest
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import site_id

_REMOVED = ""


def add(db: Database, sites: Iterable[str], request: SweepRequest) -> None:
    """An equal request is replaced and gets a new ID, so that a sweep which has already started does not clear it."""
    for site in sites:
        if (site_number := site_id(db, site)) is not None:
            insert(db, "sweep_requests", site_id=site_number, **request.model_dump())


def waiting(db: Database) -> dict[str, list[SweepRequest]]:
    found = defaultdict(list)
    for row in select(db, "SELECT url, trigger, kind FROM sweep_requests JOIN sites ON sites.id = site_id"):
        found[row["url"]].append(SweepRequest(**row))
    return dict(found)


def latest(db: Database, site: str) -> int:
    """The ID of the site's latest request, or 0."""
    return int(scalar(db, "SELECT max(id) FROM sweep_requests WHERE site_id = :site", site=site_id(db, site)) or 0)


def clear(db: Database, site: str, up_to: int) -> None:
    execute(db, "DELETE FROM sweep_requests WHERE site_id = :site AND id <= :id", site=site_id(db, site), id=up_to)


def request_edited(db: Database, digests: Mapping[str, str]) -> None:
    """`digests` has each site of the config. A site that has no stored digest is not taken for edited."""
    for row in select(db, "SELECT id, url, digest FROM sites LEFT JOIN site_settings ON site_id = id"):
        digest = digests.get(row["url"], _REMOVED)
        if digest == row["digest"]:
            continue
        insert(db, "site_settings", site_id=row["id"], digest=digest)
        if digest == _REMOVED:
            execute(db, "DELETE FROM sweep_requests WHERE site_id = :site_id", site_id=row["id"])
        elif row["digest"] is not None:
            add(db, [row["url"]], SweepRequest(trigger="schedule", kind="schedule"))


def never_swept(db: Database) -> list[str]:
    return [row["url"] for row in select(db, "SELECT url FROM sites WHERE active AND swept_at IS NULL")]
