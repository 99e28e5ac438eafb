"""All database code. Queries and writes are functions of a connection, which `Store` runs on threads."""

from auditor.store.database import Store, StoreError

__all__ = ["Store", "StoreError"]
