"""Writing the history of tools: which version was on which page, and for how long."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime

from sqlite_utils import Database

from auditor.model.state import PageState
from auditor.store.rows import execute, insert, select
from auditor.web.urls import origin_of

NOISE_VERSIONS_KEPT = 5
"""For each tool on each page, beside the versions before and after each real change."""


def save_spans(
    db: Database, site_id: int, pages: Mapping[int, PageState], changed: Collection[tuple[int, str]], now: datetime
) -> None:
    """`changed` has the page and name of each tool that really changed. Any other new version is noise."""
    current = Counter(
        (page_id, tool.name, "" if tool.in_top_frame else origin_of(tool.frame), tool.version)
        for page_id, page in pages.items()
        for tool in page.tools
    )
    present = {(page_id, name) for page_id, name, *_ in current}
    noisy = set()
    for span in select(db, "SELECT * FROM tool_spans WHERE site_id = :site_id AND until IS NULL", site_id=site_id):
        tool = (span["page_id"], span["name"])
        key = (*tool, span["frame"], span["version"])
        current[key] -= 1
        if current[key] < 0:
            ends_in_noise = tool in present and tool not in changed
            sql = "UPDATE tool_spans SET until = :now, noise = noise AND :ends_in_noise WHERE id = :id"
            execute(db, sql, now=now, ends_in_noise=ends_in_noise, id=span["id"])
            if ends_in_noise:
                noisy.add(tool)
    for page_id, name, frame, version in current.elements():
        columns = {"page_id": page_id, "name": name, "frame": frame, "version": version}
        insert(db, "tool_spans", site_id=site_id, since=now, noise=(page_id, name) in noisy, **columns)
    for page_id, name in noisy:
        _delete_old_noise(db, site_id, page_id, name)


def _delete_old_noise(db: Database, site_id: int, page_id: int, name: str) -> None:
    """The span before a deleted one is extended over it, so that the history has no gap."""
    same_tool = "site_id = :site_id AND name = :name AND page_id = :page_id"
    old_spans = select(
        db,
        f"SELECT * FROM tool_spans WHERE {same_tool} AND noise AND until NOT NULL"
        " ORDER BY since DESC LIMIT -1 OFFSET :kept",
        site_id=site_id,
        name=name,
        page_id=page_id,
        kept=NOISE_VERSIONS_KEPT - 1,
    )
    for span in old_spans:
        execute(
            db,
            "UPDATE tool_spans SET until = (SELECT until FROM tool_spans WHERE id = :id) WHERE id ="
            f" (SELECT min(id) FROM tool_spans WHERE {same_tool} AND frame = :frame AND until = :since)",
            **span,
        )
        execute(db, "DELETE FROM tool_spans WHERE id = :id", id=span["id"])
        execute(
            db,
            "DELETE FROM definitions WHERE version = :version"
            " AND NOT EXISTS (SELECT 1 FROM tool_spans WHERE version = :version)",
            version=span["version"],
        )
