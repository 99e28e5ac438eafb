"""Screenshots that the config does not allow, or no longer does."""

from collections.abc import Sequence

from sqlite_utils import Database

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.store.rows import execute, select


def delete_private_screenshots(db: Database, sites: Sequence[Site]) -> None:
    """Also those of a site or scenario that the config no longer has, since nothing shows that they are public."""
    by_key = {site.key: site for site in sites}
    sql = "SELECT page_id, key, url FROM screenshots JOIN pages ON pages.id = page_id JOIN sites ON sites.id = site_id"
    for row in select(db, sql):
        site, key = by_key.get(row["url"]), PageKey.parse(row["key"])
        is_configured = site and (key.scenario is None or site.scenario(key.scenario))
        if not (site and is_configured and site.allows_screenshot(key)):
            # Otherwise SQLite may leave the picture in the file's free pages.
            db.execute("PRAGMA secure_delete = ON")
            execute(db, "DELETE FROM screenshots WHERE page_id = :page_id", page_id=row["page_id"])
