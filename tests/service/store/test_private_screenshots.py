"""Pictures that were stored before their visit counted as private."""

import asyncio

from auditor.config import Site
from auditor.store.incident_evidence import find_screenshot
from auditor.store.writes import register_sites

SHOP = "https://shop.test"
PAGES = [f"{SHOP}/", f"{SHOP}/ (search)", f"{SHOP}/ (account)", f"{SHOP}/ (removed)"]
SCENARIOS = [
    {"name": "search", "steps": [{"fill": "#q", "value": "tea"}]},
    {"name": "account", "steps": [{"fill": "#password", "value": "${SHOP_PASSWORD}"}]},
]


def test_they_are_deleted_as_soon_as_the_config_is_read(store):
    def pages_with_a_picture(db):
        site = Site(url=SHOP, scenarios=SCENARIOS)
        register_sites(db, [site])
        for key in PAGES:
            page_id = db.execute(
                "INSERT INTO pages (site_id, key, position) SELECT id, ?, 0 FROM sites", [key]
            ).lastrowid
            db.execute("INSERT INTO screenshots VALUES (?, 0, ?)", [page_id, b"picture"])
        register_sites(db, [site])
        return [key for key in PAGES if find_screenshot(db, SHOP, key)]

    assert asyncio.run(store.write(pages_with_a_picture)) == PAGES[:2]
