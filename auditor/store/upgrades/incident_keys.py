"""Stores the `dedup_key` that each alert of an older database was given, so that its incident can still be ended.

The database does not say which receivers are pagers, so all alerts get one. Only a pager reads it.
"""

import hashlib
import json

from sqlite_utils import Database


def store_incident_keys(db: Database) -> None:
    events = db.execute(
        "SELECT number, id, data FROM events"
        " WHERE number IN (SELECT event_number FROM deliveries UNION SELECT event_number FROM openings)"
    ).fetchall()
    for number, event_id, data in events:
        for table in ("deliveries", "openings"):
            db.execute(f"UPDATE {table} SET incident = ? WHERE event_number = ?", [_key(event_id, data), number])


def _key(event_id: str, data: str) -> str:
    finding = json.loads(data)
    if "rule" not in finding:
        return event_id
    identity = f"{finding['site']} {finding['rule']} {finding['severity']} {finding['subject']}"
    return f"{finding['rule']}-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
