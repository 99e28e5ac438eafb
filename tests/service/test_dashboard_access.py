"""Who may use the dashboard, and under which path."""

import base64
import json
import re
from urllib.parse import urljoin

import pytest

from tests.support.dashboard import serving_board
from tests.support.stories import SHOP, loaded

BASIC = "Basic " + base64.b64encode("anyone:pässword".encode()).decode()
PUBLIC_URL = "https://audit.test/webmcp"
FROM_OUTSIDE = {"Host": "audit.test", "Origin": "https://audit.test"}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with serving_board(tmp_path_factory.mktemp("access"), {"url": SHOP, "tags": ["acme"]}) as board:
        board.sweep(loaded("search"))
        yield board


@pytest.mark.parametrize(
    ("settings", "headers", "reads", "acts"),
    [
        ({}, {}, 200, 200),
        ({}, {"Host": "localhost:1"}, 200, 200),
        ({}, {"Host": "rebound.test"}, 403, 403),
        ({"url": PUBLIC_URL}, {}, 200, 200),
        ({"url": PUBLIC_URL}, {"Host": "audit.test"}, 403, 403),
        ({"url": PUBLIC_URL}, {"X-Forwarded-Host": "audit.test"}, 403, 403),
        ({"url": PUBLIC_URL, "behind_auth_proxy": True}, FROM_OUTSIDE, 200, 200),
        ({"url": PUBLIC_URL, "public": True}, FROM_OUTSIDE, 200, 403),
        ({"url": PUBLIC_URL, "password": "pässword"}, FROM_OUTSIDE | {"Authorization": BASIC}, 200, 200),
        ({"url": PUBLIC_URL, "token": "t0ken"}, FROM_OUTSIDE, 401, 401),
        ({"public": True}, {"Host": "rebound.test"}, 403, 403),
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
def test_who_may_read_and_act(board, settings, headers, reads, acts):
    board.configure(dashboard=settings)
    for path in ("/", "/api/sites", "/metrics"):
        assert board.get(path, **headers).status == reads
    for action in ("mute", "accept"):
        assert board.post(f"/api/sites/shop.test/{action}", {}, **headers).status == acts


def test_healthz_needs_no_password_and_gives_no_reasons(board):
    board.configure(dashboard={"password": "secret"})
    assert json.loads(board.get("/healthz").text) == {"ok": True}


def test_an_answer_has_a_strict_content_security_policy(board):
    policy = board.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize("passed_on", ["", "/webmcp"])
@pytest.mark.parametrize("path", ["/", "/sites/shop.test", "/sites/shop.test/tool?name=search", "/changes", "/no/such"])
def test_every_link_stays_under_the_prefix(board, passed_on, path):
    board.configure(dashboard={"url": PUBLIC_URL})
    body = board.get(passed_on + path).text
    links = {urljoin(PUBLIC_URL + path, link) for link in re.findall(r'(?:href|src|action)="([^":]*)"', body)}
    assert links >= {f"{PUBLIC_URL}/static/style.css", f"{PUBLIC_URL}/rules"}
    assert all(link.startswith(f"{PUBLIC_URL}/") for link in links)


def test_routes_follow_a_changed_prefix(board):
    board.configure(dashboard={"url": "https://audit.test/old"})
    assert board.get("/old/api/sites").status == 200
    board.configure(dashboard={"url": "https://audit.test/new/path"})
    assert board.get("/new/path/api/sites").status == 200
    assert board.get("/new/path/static/style.css").status == 200
    assert board.get("/old/api/sites").status == 404


@pytest.mark.parametrize("path", ["/sites/shop.test", "/sites/sites/shop.test"])
def test_a_prefix_may_be_the_name_of_a_route(board, path):
    board.configure(dashboard={"url": "https://audit.test/sites"})
    assert "Check now" in board.get(path).text


def test_a_prefix_without_its_closing_slash_is_redirected(board):
    board.configure(dashboard={"url": PUBLIC_URL})
    assert board.get("/webmcp").url == f"{board.url}/webmcp/"


def test_a_shared_link_works_under_the_prefix(board):
    board.configure(dashboard={"url": PUBLIC_URL, "password": "secret"})
    assert board.get(f"/webmcp{board.share('acme')}sites/shop.test").status == 200
