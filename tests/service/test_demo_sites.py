"""The demo's sample sites, without a browser."""

import tomllib

from auditor.config.loading import validate
from auditor.demo.server import sample_sites
from auditor.demo.sites import sample
from tests.support.monitor import in_event_loop


@in_event_loop
async def test_the_demos_config_has_a_journey():
    async with sample_sites("127.0.0.1:0") as text:
        sites = validate(tomllib.loads(text)).sites
    assert [site.name for site in sites if any(map(site.writes_on, site.targets))] == ["Teashop"]


def test_the_teashops_product_page_breaks_and_recovers():
    assert [sample("teashop", seconds).serves_script for seconds in (0, 60, 100)] == [True, False, True]


def test_some_of_the_grocers_loads_lack_a_tool():
    assert {len(sample("grocer", loads=loads).tools) for loads in range(10)} == {1, 2}
