"""A client's link behind a real nginx, on a dashboard that has a public address and no password."""

import json
import re
import shutil

import pytest

from benchmarks.processes import free_port
from tests.support.dashboard import serving_board
from tests.support.product import ROOT, eventually, fetch, running
from tests.support.stories import SHOP, loaded

PUBLIC_URL = "https://audit.test/webmcp/"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:PORT; LOCATION }
}
"""
LOCATIONS = {
    "shipped": re.search(r"location .*?\}", (ROOT / "deploy/nginx.conf").read_text(), re.S)[0],
    # It sends our own loopback address as the Host, and adds no header.
    "plain": "location /webmcp/ { proxy_pass http://127.0.0.1:8080; }",
}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    sites = [{"url": SHOP, "name": "Acme Tea", "tags": ["acme"]}, {"url": "https://rival.test"}]
    with serving_board(tmp_path_factory.mktemp("board"), *sites) as board:
        board.sweep(loaded("search"))
        board.configure(dashboard={"url": PUBLIC_URL})
        yield board


@pytest.fixture(scope="module", params=LOCATIONS)
def through_proxy(request, board, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    location = LOCATIONS[request.param].replace("http://127.0.0.1:8080", board.url)
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("LOCATION", location))

    def ask(path, data=None, host="audit.test"):
        return fetch(f"http://127.0.0.1:{port}/webmcp{path}", data, Host=host)

    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with running(nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr", log=folder / "log"):
        eventually(lambda: ask("/healthz"))
        yield ask


def test_a_link_opens_with_its_styles_and_its_json(board, through_proxy):
    link = board.share("acme")
    page = through_proxy(link).text
    assert "Acme Tea" in page
    assert "rival" not in page
    assert [through_proxy(link + path).status for path in ("static/style.css", "api/sites")] == [200, 200]


@pytest.mark.parametrize("host", ["audit.test", "localhost"])
def test_a_shortened_link_opens_nothing(through_proxy, host):
    for path in ("/", "/share/", "/sites/rival.test", "/api/sites", "/deliveries", "/metrics"):
        answer = through_proxy(path, host=host)
        assert answer.status == 403
        assert "rival" not in answer.text


def test_no_action_gets_through(board, through_proxy):
    assert through_proxy("/api/sites/shop.test/mute", b"until=2099-01-01").status == 403
    assert board.api("sites/shop.test")["site"]["mutes"] == []


def test_healthz_answers_without_its_reasons(through_proxy):
    assert json.loads(through_proxy("/healthz").text) == {"ok": True}


def test_the_operator_still_has_the_whole_dashboard_on_loopback(board):
    assert len(board.api("sites")["sites"]) == 2
