"""Writing the history of incidents. An incident is the time for which one error was open on a site."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlite_utils import Database

from auditor.model.events import Resolution
from auditor.model.report import Severity
from auditor.model.state import OpenFinding
from auditor.store.rows import execute, insert, select


def save_incidents(
    db: Database, site_id: int, findings: Iterable[OpenFinding], resolutions: Mapping[str, Resolution], now: datetime
) -> None:
    """`findings` are those that are open now. `resolutions` says how the others ended, by their keys."""
    errors = {each.key: each for each in findings if each.severity is Severity.ERROR and not each.held}
    for row in select(db, "SELECT id, data FROM incidents WHERE site_id = :site_id AND until IS NULL", site_id=site_id):
        key = OpenFinding(**row["data"]).key
        if finding := errors.pop(key, None):
            execute(
                db,
                "UPDATE incidents SET data = :data WHERE id = :id",
                data=finding.model_dump(mode="json"),
                id=row["id"],
            )
        else:
            sql = "UPDATE incidents SET until = :now, resolution = :resolution WHERE id = :id"
            execute(db, sql, now=now, resolution=resolutions.get(key, "fixed"), id=row["id"])
    for finding in errors.values():
        columns = {"rule": finding.rule, "subject": finding.subject, "since": finding.since}
        insert(db, "incidents", site_id=site_id, data=finding.model_dump(mode="json"), **columns)
