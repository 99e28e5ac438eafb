"""The keys of shared links. Only a hash of each is stored."""

import secrets
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import digest
from auditor.store.rows import execute, insert, scalar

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


def _hash(key: str) -> str:
    # A key is random and long, so it needs no salt and no slow hash.
    return digest(key, 64)
