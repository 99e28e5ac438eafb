"""All that a database holds, to compare."""

import sqlite3
from contextlib import closing


def dump(path):
    """Without the revisions of sites, which every registration of the sites raises."""
    with closing(sqlite3.connect(path)) as connection:
        return [line for line in connection.iterdump() if "site_revisions" not in line]
