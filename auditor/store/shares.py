"""The keys of shared links. Only a hash of each is stored."""

import secrets
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json, digest
from auditor.store.rows import Paged, Paging, execute, insert, scalar, select, select_page

_KEY_BYTES = 32


def create_share(db: Database, tag: str, now: datetime) -> str:
    """Returns the new key, which cannot be read again."""
    key = secrets.token_urlsafe(_KEY_BYTES)
    insert(db, "shares", key_hash=_hash(key), tag=tag, created_at=now)
    return key


def revoke_shares(db: Database, tag: str) -> int:
    """Ends every link to the tag, and returns how many there were."""
    return execute(db, "DELETE FROM shares WHERE tag = :tag", tag=tag)


def shared_tag(db: Database, key: str) -> str | None:
    tag: str | None = scalar(db, "SELECT tag FROM shares WHERE key_hash = :key_hash", key_hash=_hash(key))
    return tag


def list_tags(db: Database, paging: Paging, only: str = "") -> Paged:
    """Each tag with its number of sites and its links. A tag that has lost its last site may still have links."""
    found = select_page(
        db,
        "SELECT tag, sum(is_site) AS sites FROM (SELECT value AS tag, 1 AS is_site FROM sites, json_each(tags)"
        " WHERE active UNION ALL SELECT tag, 0 FROM shares) WHERE :only IN ('', tag) GROUP BY tag ORDER BY tag",
        paging,
        only=only,
    )
    return Paged([row | {"links": _links(db, row["tag"])} for row in found.items], found.more)


def _links(db: Database, tag: str) -> list[Json]:
    return select(db, "SELECT created_at FROM shares WHERE tag = :tag ORDER BY 1", tag=tag)


def _hash(key: str) -> str:
    # A key is random and long, so it needs no salt and no slow hash.
    return digest(key, 64)
