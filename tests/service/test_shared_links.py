"""A shared link shows one tag's sites, and nothing else. Every route is tried through one."""

import json
import re
from urllib.request import urlopen

import pytest
from click.testing import CliRunner

from auditor.cli import main
from auditor.store.rows import select
from auditor.store.scope import Scope, within
from dashboards.app import all_routes, shared_routes
from tests.support.agency import PRIVATE, RIVAL, SITES, serving_agency
from tests.support.product import write_config

SHARED_PATHS = [path for _, path in shared_routes()]
SCREENSHOT_PATH = "/sites/{slug}/screenshot.jpg"
PRIVATE_ROUTES = [route for route in all_routes() if route not in shared_routes()]


@pytest.fixture(scope="module")
def agency(tmp_path_factory, shared_web):
    """With a password, a mute, and a receiver that is down."""
    with serving_agency(tmp_path_factory.mktemp("agency"), shared_web) as board:
        board.post("/api/sites/shop.test/mute", {"until": "2099-01-01"})
        del shared_web.replies[shared_web.local("/ops")]
        board.post("/api/deliveries/1/retry", {})
        assert "ops-room" in board.get("/").text
        board.events = {name: board.api(f"changes?site={name}.test")["events"][0]["id"] for name in ("shop", "rival")}
        board.rival_version = board.api("sites/rival.test/tool?name=search")["to"]
        board.link = board.share("acme").rstrip("/")
        board.configure(dashboard={"password": "secret"})
        yield board


@pytest.fixture
def run_share(agency, tmp_path):
    config = write_config(tmp_path, database=str(agency.story.store.path), sites=SITES)
    return lambda *args: CliRunner().invoke(main, ["share", *args, "--config", str(config)])


def filled(path, agency, site):
    path = path.replace("{slug}", f"{site}.test").replace("{id}", agency.events[site]).replace("{name}", "app.js")
    query = f"page=https://{site}.test/" if path.endswith(".jpg") else "name=search"
    return re.sub(r"\{id:.*\}", "1", path) + f"?{query}"


def shared_json(agency, path):
    return json.loads(agency.get(f"{agency.link}/api/{path}").text)


def test_a_screenshot_needs_no_password(agency):
    with urlopen(agency.url + agency.link + filled(SCREENSHOT_PATH, agency, "shop")) as answer:
        assert answer.headers.get_content_type() == "image/jpeg"


@pytest.mark.parametrize("path", [path for path in SHARED_PATHS if path != SCREENSHOT_PATH])
def test_a_route_needs_no_password_and_names_nothing_private(agency, path):
    answer = agency.get(agency.link + filled(path, agency, "shop"))
    assert answer.status == 200
    assert [word for word in PRIVATE if word in answer.text.lower()] == []
    assert 'method="post"' not in answer.text


@pytest.mark.parametrize("path", [path for path in SHARED_PATHS if "{slug}" in path or "{id}" in path])
def test_another_clients_site_is_not_found(agency, path):
    assert agency.get(agency.link + filled(path, agency, "rival")).status == 404


@pytest.mark.parametrize(("method", "path"), PRIVATE_ROUTES)
def test_every_other_route_is_refused(agency, method, path):
    path = agency.link + filled(path, agency, "shop")
    answer = agency.get(path) if method == "GET" else agency.post(path, {})
    assert answer.status == 404


@pytest.mark.parametrize("path", SHARED_PATHS)
def test_a_wrong_key_opens_nothing(agency, path):
    answer = agency.get(f"{agency.link}x{filled(path, agency, 'shop')}")
    assert answer.status == 404
    assert "not valid" in answer.text


@pytest.mark.parametrize("query", ["tag=rival", "tag=secret-plan", "q=rival"])
def test_a_filter_does_not_reach_past_the_tag(agency, query):
    assert shared_json(agency, f"sites?{query}")["sites"] == []
    assert shared_json(agency, f"changes?{query}")["events"] == []


def test_counts_are_of_the_tags_sites_only(agency):
    assert sum(shared_json(agency, "sites")["counts"].values()) == 7


def test_a_rule_counts_the_tags_sites_only(agency):
    rules = json.loads(agency.get(f"{agency.share('secret-plan')}api/rules").text)["rules"]
    assert [rule["id"] for rule in rules if rule["sites"] and rule["id"].startswith(("token-", "page-"))] == []


def test_a_removed_site_leaves_the_link(agency):
    assert agency.get(f"{agency.link}/sites/removed.test").status == 404


def test_mutes_are_not_shown(agency):
    assert shared_json(agency, "sites/shop.test")["site"]["mutes"] == []


def test_another_clients_version_of_a_tool_is_not_found_by_its_hash(agency):
    assert agency.get(f"{agency.link}/sites/shop.test/tool?name=search&to={agency.rival_version}").status == 404


def test_no_table_shows_a_row_of_another_client(agency):
    def rows_by_table(db):
        names = [row["name"] for row in select(db, "SELECT name FROM main.sqlite_master WHERE type = 'table'")]
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in names if "sqlite" not in name}

    rows = agency.run(agency.story.store.read(within, Scope(tag="no'body"), rows_by_table))
    assert [table for table, found in rows.items() if found] == ["definitions"]


def test_the_scope_ends_with_its_query(agency):
    for _ in range(8):
        agency.get(f"{agency.link}/sites/none.test")
        assert RIVAL in agency.get("/api/sites", Authorization="Bearer secret").text


def test_the_command_prints_a_link_whose_key_is_not_stored(agency, run_share):
    key = re.fullmatch(r"http://127.0.0.1:8080/share/([\w-]{43})/\n", run_share("Rival").stdout)[1]
    assert "Rival Coffee" in agency.get(f"/share/{key}/").text
    database = agency.story.store.path
    assert key.encode() not in database.read_bytes() + database.with_name(f"{database.name}-wal").read_bytes()


def test_revoking_ends_every_link_to_the_tag_and_no_other(agency, run_share):
    links = [agency.share("rival"), agency.share("rival")]
    assert run_share("rival", "--revoke").exit_code == 0
    assert [agency.get(link).status for link in links] == [404, 404]
    assert agency.get(f"{agency.link}/").status == 200


@pytest.mark.parametrize(("args", "reason"), [(["acmee"], "acme"), (["other", "--revoke"], "There is no link")])
def test_a_mistyped_tag_is_refused(run_share, args, reason):
    result = run_share(*args)
    assert result.exit_code == 2
    assert reason in result.stderr
