"""How long each site's visits take."""

from sqlite_utils import Database

from auditor.store.rows import select


def slowest_visits(db: Database) -> dict[str, int]:
    """By site: the milliseconds of the slowest visit in its last sweep."""
    sql = (
        "SELECT url, max(milliseconds) AS milliseconds FROM sites JOIN pages ON site_id = sites.id"
        " JOIN visits ON page_id = pages.id AND at = swept_at WHERE active GROUP BY sites.id"
    )
    return {row["url"]: row["milliseconds"] for row in select(db, sql)}
