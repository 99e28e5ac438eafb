"""Which pages `auditor check` visits, and with which settings."""

from datetime import timedelta

import pytest

from auditor.check.plan import Overrides, make_plan
from auditor.config import ConfigError
from auditor.diff.baseline import Baseline
from auditor.model.page_key import PageKey
from tests.support.product import write_config
from tests.support.reports import SHOP, a_report, a_tool

PREVIEW = "https://preview.test/"
CLINIC = "https://clinic.test/"
CREDENTIALS = {
    "url": "shop.test",
    "headers": {"X-Key": "${SHOP_KEY}"},
    "basic_auth": {"username": "me", "password": "${SHOP_KEY}"},
    "storage_state": "login.json",
    "login": {"steps": [{"goto": "https://shop.test/login"}, {"goto": "https://sso.test/"}]},
}


@pytest.fixture
def plan(tmp_path):
    def plan(*sites, pages=(), saved=(), overrides=None, **flags):
        path = write_config(tmp_path, sites=list(sites)) if sites else None
        return make_plan(pages, path, Baseline.of(saved) if saved else None, overrides or Overrides(), **flags)

    return plan


def targets(plan):
    return [str(key) for site in plan.config.sites for key in site.targets]


@pytest.mark.parametrize("pages", [(), (SHOP, CLINIC)])
def test_wait_and_smoke_are_set_on_every_site(plan, pages):
    overrides = Overrides(site={"wait": timedelta(seconds=3), "smoke": True})
    sites = plan("shop.test", {"url": "clinic.test", "wait": "9s"}, pages=pages, overrides=overrides).config.sites
    assert [site.wait.total_seconds() for site in sites] == [3, 3]
    assert all(site.smoke for site in sites)


def test_a_flag_that_is_not_given_leaves_the_config_as_it_is(plan):
    (site,) = plan({"url": "shop.test", "smoke": True}, overrides=Overrides(site={"smoke": False})).config.sites
    assert site.smoke


def test_the_next_browser_is_set_for_a_preview_too(plan):
    made = plan("shop.test", overrides=Overrides(browser={"next": "beta"}), base_url=PREVIEW)
    assert made.config.browser.next == "beta"


def test_a_baseline_alone_gives_its_pages(plan):
    saved = [a_report(), a_report(url=f"{SHOP}cart"), a_report(url=CLINIC), a_report(scenario="open")]
    assert targets(plan(saved=saved)) == [SHOP, f"{SHOP}cart", CLINIC]


def test_a_baseline_of_scenarios_alone_needs_a_config(plan):
    with pytest.raises(ConfigError, match="add --config"):
        plan(saved=[a_report(scenario="open")])


def test_a_preview_has_the_pages_scenarios_contracts_and_calls_of_its_site(plan):
    shop = {
        "url": "shop.test/home",
        "pages": ["/home", "https://shop.test/cart?a=1", "https://www.shop.test/help"],
        "scenarios": [{"name": "open", "steps": [{"goto": "https://shop.test/menu"}]}],
        "expect": [{"tool": "search"}, {"tool": "menu", "scenario": "open"}],
        "calls": [{"tool": "total", "page": "https://shop.test/cart?a=1"}],
    }
    made = plan(shop, base_url=PREVIEW)
    (site,) = made.config.sites
    assert targets(made) == [f"{PREVIEW}{path}" for path in ("home", "cart?a=1", "help", "home (open)")]
    assert [step.goto for step in site.steps_of("open")] == [f"{PREVIEW}menu"]
    assert [each.tool for each in site.expectations_on(PageKey(f"{PREVIEW}home"))] == ["search"]
    assert [each.tool for each in site.expectations_on(PageKey(f"{PREVIEW}home", "open"))] == ["menu"]
    assert [each.tool for each in site.calls_on(PageKey(f"{PREVIEW}cart?a=1"))] == ["total"]


def test_a_preview_makes_no_call_on_another_live_host(plan):
    shop = {"url": "shop.test", "pages": ["https://pay.shop.test/", "/"], "calls": [{"tool": "order"}]}
    made = plan(shop, base_url=PREVIEW)
    assert targets(made) == [PREVIEW]
    assert made.config.sites[0].calls == []
    assert "https://pay.shop.test" in made.config.sites[0].live_origins
    assert made.notices[0].startswith("https://pay.shop.test/ is not checked on the preview")


def test_a_preview_neither_gets_nor_needs_the_credentials(plan):
    made = plan(CREDENTIALS, base_url=PREVIEW)
    assert not made.config.sites[0].has_credentials
    assert "--send-credentials" in made.notices[0]


def test_a_scenario_that_types_a_secret_does_not_run_on_a_preview(plan):
    shop = {"url": "shop.test", "scenarios": [{"name": "pin", "steps": [{"fill": "#pin", "value": "${PIN}"}]}]}
    made = plan(shop, base_url=PREVIEW)
    assert targets(made) == [PREVIEW]
    assert "uses a secret" in made.notices[0]


def test_a_flag_sends_the_credentials_and_moves_the_login(plan, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hunter2")
    (site,) = plan(CREDENTIALS, base_url=PREVIEW, send_credentials=True).config.sites
    assert site.headers["X-Key"].reveal() == "hunter2"
    assert [step.goto for step in site.login.steps] == [f"{PREVIEW}login", "https://sso.test/"]


def test_credentials_that_are_sent_must_be_in_the_environment(plan):
    with pytest.raises(ConfigError, match=r"shop\.test: headers\.X-Key: the environment variable SHOP_KEY"):
        plan(CREDENTIALS, base_url=PREVIEW, send_credentials=True)


@pytest.mark.parametrize("live", [SHOP, "https://www.shop.test/", "http://shop.test/", "https://shop-moved.test/"])
def test_a_redirect_to_any_origin_of_the_live_site_is_noticed(plan, live):
    saved = [a_report(a_tool("search", frame="https://shop-moved.test/"))]
    reports = [a_report(url=PREVIEW, final_url=live), a_report(url=f"{PREVIEW}cart", final_url=f"{PREVIEW}cart")]
    assert plan("shop.test", saved=saved, base_url=PREVIEW).result(reports).redirected_to_live == [PageKey(PREVIEW)]


@pytest.mark.parametrize(("page", "is_preview"), [(PREVIEW, True), ("https://www.shop.test/", False), (SHOP, False)])
def test_a_named_page_of_another_host_than_the_baselines_is_a_preview(plan, page, is_preview):
    result = plan(pages=[page], saved=[a_report("search")]).result([a_report("search", url=page, final_url=SHOP)])
    assert bool(result.redirected_to_live) is is_preview


def test_a_step_keeps_its_captured_values_on_a_preview(plan):
    addresses = ["/tea/{{id}}", "{{id}}", "HTTPS://www.shop.test/tea/{{id}}", "//shop.test", "https://shop.test.evil/"]
    steps = [{"call": "search", "capture": {"id": "$.id"}}, *({"goto": address} for address in addresses)]
    (site,) = plan({"url": "shop.test", "scenarios": [{"name": "buy", "steps": steps}]}, base_url=PREVIEW).config.sites
    moved = [*addresses[:2], PREVIEW + "tea/{{id}}", PREVIEW.rstrip("/"), addresses[-1]]
    assert [step.goto for step in site.steps_of("buy")[1:]] == moved


def test_a_listed_site_has_the_lists_name_and_the_configs_settings(tmp_path):
    (tmp_path / "list.csv").write_text("name,url\nAcme,shop.test\nClinic,clinic.test\n")
    config = write_config(tmp_path, defaults={"discover": 2}, sites=[{"url": "shop.test", "discover": 5}, "other.test"])
    sites = make_plan([], config, None, Overrides(), sites_file=tmp_path / "list.csv").config.sites
    assert [(site.name, site.discover) for site in sites] == [("Acme", 5), ("Clinic", 2)]


def test_a_preview_of_several_sites_asks_for_one(plan):
    with pytest.raises(ConfigError, match=r"--site: shop\.test and clinic\.test"):
        plan("shop.test", "clinic.test", base_url=PREVIEW)


def test_a_preview_with_a_path_is_refused(plan):
    with pytest.raises(ConfigError, match="an origin with no path"):
        plan("shop.test", base_url=f"{PREVIEW}pr-7/")


@pytest.mark.parametrize("typed", ["CLINIC.test", "https://clinic.test/", "the clinic"])
def test_a_site_is_picked_by_address_or_name(plan, typed):
    assert targets(plan(CREDENTIALS, {"url": "clinic.test", "name": "The Clinic"}, site_name=typed)) == [CLINIC]


def test_a_mistyped_site_gets_a_suggestion(plan):
    with pytest.raises(ConfigError, match=r"did you mean 'https://shop\.test'"):
        plan("shop.test", "clinic.test", site_name="shopp.test")


def test_a_preview_expects_the_saved_tools_of_its_site_also_on_pages_to_discover(plan):
    saved = [a_report("search"), a_report("total", url=f"{SHOP}found"), a_report("book", url=CLINIC)]
    made = plan("shop.test", "clinic.test", saved=saved, site_name="shop.test", base_url=PREVIEW)
    expected = {key.url: [tool.name for tool in tools] for key, tools in made.expected_tools().items()}
    assert expected == {PREVIEW: ["search"], f"{PREVIEW}found": ["total"]}
