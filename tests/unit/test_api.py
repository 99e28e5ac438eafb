"""The dashboard's routes and guards, over real HTTP, on a history that was swept without a browser."""

import asyncio
import base64
import json
import re
from datetime import timedelta
from urllib.parse import urljoin

import pytest
from aiohttp.test_utils import TestClient, TestServer
from prometheus_client.parser import text_string_to_metric_families

from auditor.model.base import utcnow
from auditor.service.monitor import Monitor
from auditor.store.rows import scalar
from dashboards.app import create_app
from tests.support.stories import SHOP, failing, loaded

OTHER = "https://other.test"
BASIC = "Basic " + base64.b64encode("anyone:pässword".encode()).decode()


@pytest.fixture
def ask(story):
    """One request to a dashboard with these settings. The answer has its body as `body`."""
    sites = [{"url": SHOP, "tags": ["a"]}, {"url": OTHER}]
    story.rewrite(*sites)
    story.sweep(loaded("a"), site=OTHER)
    story.sweep(loaded("a", "b"))
    story.sweep(loaded("a", "b", days=-1))

    def ask(path, method="GET", headers=None, data=None, **dashboard):
        async def run():
            app = create_app(story.store, Monitor(story, story.store, story))
            async with TestClient(TestServer(app)) as client:
                answer = await client.request(method, path, headers=headers, json=data, allow_redirects=False)
                answer.body = await answer.text()
                return answer

        story.rewrite(*sites, dashboard=dashboard)
        return asyncio.run(run())

    return ask


def listed(answer):
    return [(site["url"], site["state"]) for site in json.loads(answer.body)["sites"]]


def test_sites_come_worst_first_with_their_findings_and_are_filtered_and_paged(ask):
    first = json.loads(ask("/api/sites?per_page=1").body)
    assert ([each["rule"] for each in first["sites"][0]["findings"]], first["next_page"]) == (["token-expired"], 2)
    for query in ("per_page=1&page=2", "state=Healthy", "q=OTHER"):
        assert listed(ask(f"/api/sites?{query}")) == [(OTHER, "healthy")]
    assert (listed(ask("/api/sites?tag=a")), listed(ask("/api/sites?q=%25'"))) == ([(SHOP, "error")], [])


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("sites", "sites page next_page counts tags"),
        ("sites/shop.test", "site pages page next_page hosts sweeps timeline events"),
        ("sites/shop.test/sweeps", "sweeps page next_page"),
        ("sites/shop.test/tool?name=a", "site tool parameters versions page next_page from to previous differences"),
        ("changes?site=shop.test&type=tools.changed", "events page next_page"),
        ("tokens", "tokens page next_page"),
        ("deliveries", "deliveries page next_page"),
        ("rules", "rules"),
    ],
)
def test_the_promised_fields(ask, path, fields):
    assert json.loads(ask(f"/api/{path}").body).keys() >= set(fields.split())


@pytest.mark.parametrize(
    ("path", "data", "status"),
    [
        ("sites?page=0", None, 400),
        ("sites?per_page=²", None, 400),
        ("sites?state=fine", None, 400),
        ("sites/none.test", None, 404),
        ("sites/shop.test/tool?name=a&from=x", None, 404),
        ("changes/x", None, 404),
        ("nothing", None, 404),
        ("sites/shop.test/mute", {"until": "soon"}, 400),
        ("sites/shop.test/mute", {"until": "2001-01-01"}, 400),
        ("sites/shop.test/mute", {"until": "2099-01-01", "rule": "x"}, 400),
        ("sites/shop.test/mute", [1], 400),
        ("deliveries/7/retry", {}, 404),
    ],
)
def test_a_bad_request_gets_a_reason(ask, path, data, status):
    answer = ask(f"/api/{path}", "GET" if data is None else "POST", data=data)
    assert (answer.status, list(json.loads(answer.body))) == (status, ["error"])


def test_hosts_are_those_of_the_first_page_once_it_has_loaded(ask, story):
    site = json.loads(ask("/api/sites/other.test").body)
    assert [(host["origin"], host["tokens"]["chrome"]["status"]) for host in site["hosts"]] == [(OTHER, "valid")]
    assert site["hosts"] == site["pages"][0]["report"]["hosts"]
    assert json.loads(ask("/api/sites/other.test?page=2").body)["hosts"] == site["hosts"]
    story.rewrite({"url": "down.test"}, {"url": "unswept.test"})
    story.sweep(failing())
    assert [json.loads(ask(f"/api/sites/{name}.test").body)["hosts"] for name in ("down", "unswept")] == [[], []]


def test_metrics_and_badges(ask):
    families = text_string_to_metric_families(ask("/metrics").body)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert (samples["auditor_healthy",], samples["auditor_site_tools", OTHER]) == (1, 1)
    assert samples["auditor_site_findings", "token-expired", "error", SHOP] == 1
    badge = ask("/sites/other.test/badge.svg")
    assert (badge.content_type, ">1 tool<" in badge.body) == ("image/svg+xml", True)


def test_when_sweeps_stop_sites_look_stale_and_healthz_fails(ask, story, monkeypatch):
    assert ask("/healthz").status == 200
    story.write(scalar, "UPDATE sites SET stale_at = 1")
    assert listed(ask("/api/sites?q=other")) == [(OTHER, "stale")]
    assert "has not happened" in ask("/sites/other.test").body
    monkeypatch.setattr("auditor.service.monitor.utcnow", lambda: utcnow() + timedelta(minutes=6))
    assert (ask("/healthz").status, "Sweeps have stopped" in ask("/").body) == (503, True)


@pytest.mark.parametrize(
    ("settings", "headers", "reads", "acts"),
    [
        ({}, {}, 200, 200),
        ({}, {"Host": "localhost:1"}, 200, 200),
        ({}, {"Host": "rebound.test"}, 403, 403),
        ({"url": "https://audit.test"}, {"Host": "audit.test", "Origin": "https://audit.test"}, 200, 200),
        ({}, {"Origin": "https://evil.test"}, 200, 403),
        ({}, {"Origin": "null"}, 200, 403),
        ({}, {"Sec-Fetch-Site": "same-site"}, 200, 403),
        ({"password": "pässword"}, {}, 401, 401),
        ({"password": "pässword"}, {"Authorization": BASIC}, 200, 200),
        ({"password": "other"}, {"Authorization": BASIC}, 401, 401),
        ({"token": "t0ken"}, {"Authorization": "bearer t0ken"}, 200, 200),
        ({"token": "t0ken"}, {"Authorization": "Basic ü"}, 401, 401),
        ({"public": True}, {}, 200, 403),
        ({"public": True, "token": "t0ken"}, {}, 200, 401),
        ({"listen": "0.0.0.0:1", "behind_auth_proxy": True}, {"Host": "any.test"}, 200, 200),
    ],
)
def test_who_may_read_and_act(ask, settings, headers, reads, acts):
    assert {ask(path, headers=headers, **settings).status for path in ("/", "/api/sites", "/metrics")} == {reads}
    assert ask("/api/sites/shop.test/mute", "POST", headers, {}, **settings).status == acts


def test_a_probe_needs_no_password_and_learns_nothing(ask):
    answer = ask("/healthz", password="secret")
    assert json.loads(answer.body) == {"ok": True}
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize("passed_on", ["", "/webmcp"])
@pytest.mark.parametrize("path", ["/", "/sites/shop.test", "/sites/shop.test/tool?name=a", "/changes", "/no/such/page"])
def test_every_link_stays_under_a_path_prefix(ask, passed_on, path):
    base = "https://audit.test/webmcp"
    body = ask(passed_on + path, url=base).body
    links = {urljoin(base + path, link) for link in re.findall(r'(?:href|src|action)="([^":]*)"', body)}
    assert links >= {f"{base}/static/style.css", f"{base}/rules"}
    assert all(link.startswith(f"{base}/") for link in links)
