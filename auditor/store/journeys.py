"""The history of journeys: each step's outcome and time, in each run."""

from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.journeys import JourneyRun, StepResult
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.store.rows import insert, select

_LATEST_RUNS = """
WITH page AS (SELECT pages.id FROM pages JOIN sites ON sites.id = site_id WHERE url = :site AND key = :key)
SELECT at, screen, number, action, target, outcome, milliseconds, detail FROM journey_steps
WHERE page_id IN page
    AND at IN (SELECT DISTINCT at FROM journey_steps WHERE page_id IN page ORDER BY at DESC LIMIT :limit)
ORDER BY at DESC, screen, number
"""


class PastRun(NamedTuple):
    at: datetime
    run: JourneyRun


def save_run(db: Database, page_id: int, report: Report) -> None:
    if run := report.journey:
        for step in run.steps:
            columns = step.model_dump(include={"number", "action", "target", "outcome", "detail"})
            columns["milliseconds"] = None if step.seconds is None else round(step.seconds * 1000)
            insert(db, "journey_steps", page_id=page_id, at=report.checked_at, screen=run.screen, **columns)


def latest_runs(db: Database, site: str, page: PageKey, limit: int = 20) -> list[PastRun]:
    """The newest first."""
    rows = select(db, _LATEST_RUNS, site=site, key=str(page), limit=limit)
    return [
        PastRun(at, JourneyRun(screen=screen, steps=list(map(_step, steps))))
        for (at, screen), steps in groupby(rows, lambda row: (row["at"], row["screen"]))
    ]


def _step(row: Json) -> StepResult:
    return StepResult(**row, seconds=None if row["milliseconds"] is None else row["milliseconds"] / 1000)
