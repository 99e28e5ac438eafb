"""All that touches the database. Queries and writes are functions of a connection, which `Store` runs off the loop."""

from auditor.store.database import Store, StoreError

__all__ = ["Store", "StoreError"]
