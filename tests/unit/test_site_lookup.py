"""Finding the configured site that a name, an address or a page belongs to."""

import pytest

from auditor.check.plan import Overrides, make_plan
from auditor.config import ConfigError
from auditor.config.loading import validate
from auditor.config.lookup import find_site, find_site_key
from auditor.model.page_key import PageKey
from tests.support.product import write_config

SITES = validate({"sites": [{"url": "shop.test", "name": "Acme Tea"}, {"url": "http://clinic.test"}]}).sites
TEA, COFFEE = "https://shop.test/tea", "https://shop.test/coffee"


@pytest.mark.parametrize("typed", ["Acme Tea", " acme  TEA ", "SHOP.test", "https://shop.test/"])
def test_a_site_is_found_by_its_name_or_address(typed):
    assert find_site(typed, SITES, "is unknown").key == "https://shop.test"


def test_an_address_without_a_scheme_finds_an_http_site():
    assert find_site("clinic.test", SITES, "is unknown").key == "http://clinic.test"


@pytest.mark.parametrize("typed", ["Acme Tee", "AcmeTea"])
def test_a_mistyped_name_gets_a_suggestion(typed):
    with pytest.raises(ConfigError, match="did you mean 'acme tea'"):
        find_site(typed, SITES, "is unknown")


def test_a_name_that_two_sites_share_is_refused():
    sites = validate({"sites": [{"url": "a.test", "name": "Acme"}, {"url": "b.test", "name": "ACME"}]}).sites
    with pytest.raises(ConfigError, match=r"https://a\.test and https://b\.test"):
        find_site("acme", sites, "is unknown")


def test_a_named_site_must_be_among_the_known_ones():
    with pytest.raises(ConfigError, match=r"https://shop\.test has no history"):
        find_site_key("Acme Tea", SITES, ["http://clinic.test"], "has no history")


@pytest.fixture
def plan_of_two_sites_on_one_origin(tmp_path):
    sites = [
        {"url": TEA, "expect": [{"tool": "brew"}], "ignore_tools": "tea_*"},
        {"url": COFFEE, "expect": [{"tool": "grind"}], "ignore_tools": "coffee_*"},
    ]
    return make_plan([TEA, COFFEE], write_config(tmp_path, sites=sites), None, Overrides())


def test_a_checked_page_has_the_contract_of_the_site_that_lists_it(plan_of_two_sites_on_one_origin):
    tea, coffee = plan_of_two_sites_on_one_origin.config.sites
    assert [each.tool for each in tea.expectations_on(PageKey(TEA))] == ["brew"]
    assert [each.tool for each in coffee.expectations_on(PageKey(COFFEE))] == ["grind"]


def test_a_checked_page_has_the_ignores_of_the_site_that_lists_it(plan_of_two_sites_on_one_origin):
    assert plan_of_two_sites_on_one_origin.ignores_on(TEA).tools == ["tea_*"]
    assert plan_of_two_sites_on_one_origin.ignores_on(COFFEE).tools == ["coffee_*"]
