"""Headers, basic auth, saved sessions, login steps and scenarios."""

import asyncio
import base64
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

from auditor.collect.collector import Collector
from auditor.model.jobs import Job
from benchmarks.processes import AUDITOR
from tests.support.kit import SEARCH, enrolled, iframe, offer, redirect, register, script, text
from tests.support.product import audit, auditor, configured, eventually, names, rules, running, write_config

PASSWORD = "correct-horse-42"
LOGIN_FORM = (
    '<form method="post" action="/session"><input id="pw" name="pw" type="password"><button>Enter</button></form>'
)
CREDENTIAL_HEADERS = ("x-bypass", "authorization", "cookie")
STEPS = [{"goto": "/login"}, {"fill": "#pw", "value": "${SHOP_PASSWORD}"}, {"click": "button"}]


def cookie(domain, value):
    return {
        "name": "session",
        "value": value,
        "domain": domain,
        "path": "/",
        "expires": -1,
        "httpOnly": True,
        "secure": True,
        "sameSite": "None",
    }


@pytest.fixture
def members(web, monkeypatch):
    """A shop behind a login. Clearing the returned set ends every session."""
    sessions = {"saved"}

    async def log_in(request):
        if (await request.post()).get("pw") != PASSWORD:
            return redirect("/login")
        sessions.add(key := f"key{len(web.seen)}")
        return redirect("/", **{"Set-Cookie": f"session={key}"})

    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    web["shop.test"] = lambda r: (
        enrolled(offer("my_orders")) if r.cookies.get("session") in sessions else redirect("/login")
    )
    web["shop.test/login"], web["shop.test/session"] = enrolled(LOGIN_FORM), log_in
    return sessions


@pytest.fixture(scope="module")
def credentials_sent(shared_web, tmp_path_factory):
    """By URL, the credential headers that each request of one audit carried."""
    web, state = shared_web, tmp_path_factory.mktemp("login") / "state.json"
    state.write_text(json.dumps({"cookies": [cookie("shop.test", "ours"), cookie("third.test", "theirs")]}))
    other_origins = (
        iframe("https://third.test/")
        + iframe("/away")
        + script("fetch('/away',{mode:'no-cors'});fetch('https://api.shop.test/',{mode:'no-cors'})")
    )
    web["shop.test"], web["shop.test/home"] = redirect("/home"), enrolled(SEARCH + other_origins)
    web["shop.test/away"] = web["shop.test/llms.txt"] = redirect("https://third.test/landed")
    web["www.shop.test/home"] = enrolled()
    site = {
        "url": "shop.test",
        "headers": {"X-Bypass": "open-sesame-1"},
        "basic_auth": {"username": "me", "password": PASSWORD},
        "storage_state": str(state),
    }
    audit(web, site)
    sent = defaultdict(list)
    for seen in web.seen:
        sent[seen.url].append({name: seen.headers[name] for name in CREDENTIAL_HEADERS if name in seen.headers})
    return sent


@pytest.mark.parametrize("url", ["https://shop.test/home", "https://shop.test/llms.txt"])
def test_credentials_go_to_the_site(credentials_sent, url):
    basic = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    assert credentials_sent[url][-1] == {"x-bypass": "open-sesame-1", "authorization": basic, "cookie": "session=ours"}


def test_credentials_go_to_no_other_origin(credentials_sent):
    elsewhere = {url: sent for url, sent in credentials_sent.items() if not url.startswith("https://shop.test/")}
    assert {"https://third.test/landed", "https://api.shop.test/", "https://www.shop.test/home"} <= elsewhere.keys()
    assert [url for url, sent in elsewhere.items() if any(sent)] == []


def test_a_secret_that_the_page_echoes_is_not_reported(web):
    web["shop.test"] = lambda r: enrolled(
        offer("search") + script(f"history.replaceState(0,'','/?key={r.headers['X-Key']}')")
    )
    report = audit(web, {"url": "shop.test", "headers": {"X-Key": PASSWORD}})["shop.test"]
    assert report.final_url == "https://shop.test/?key=[secret]"
    assert PASSWORD not in report.model_dump_json()


def test_a_lapsed_login_is_blocked_not_empty(web, members, tmp_path):
    for name in ("saved", "lapsed"):
        (tmp_path / name).write_text(json.dumps({"cookies": [cookie(".shop.test", name)]}), "utf-16")
    web["basic.test"] = text("", status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    web["guest.shop.test"] = enrolled(SEARCH + '<a href="/in">Sign in</a>')
    web["marker.shop.test"] = enrolled()
    sites = {
        "shop.test/?saved": {"storage_state": str(tmp_path / "saved")},
        "shop.test/?lapsed": {"storage_state": str(tmp_path / "lapsed")},
        "shop.test/?no-file": {"storage_state": str(tmp_path / "missing")},
        "guest.shop.test": {"storage_state": str(tmp_path / "lapsed")},
        "marker.shop.test": {"storage_state": str(tmp_path / "lapsed"), "logged_in": ".avatar"},
        "basic.test": {"basic_auth": {"username": "me", "password": "wrong"}},
    }
    reports = audit(web, *({"url": url, **settings} for url, settings in sites.items()))
    assert names(reports.pop("shop.test/?saved").tools) == ["my_orders"]
    for url, report in reports.items():
        assert report.status == "blocked", url
        assert rules(report) == ["page-blocked"], url


def test_login_steps_run_once_and_again_when_the_login_lapses(web, members):
    async def logins_after_sweep(collector, batch):
        evidence = await collector.collect(Job(site="https://shop.test", url="https://shop.test/", batch=batch))
        assert names(evidence.visit.tools) == ["my_orders"]
        return len(web.requests("/session"))

    async def run():
        async with Collector(configured(web, {"url": "shop.test", "login": {"steps": STEPS}})) as collector:
            assert await logins_after_sweep(collector, "first") == 1
            assert await logins_after_sweep(collector, "second") == 1
            members.clear()
            assert await logins_after_sweep(collector, "third") == 2

    asyncio.run(run())


def test_a_wrong_password_is_tried_once_and_never_typed_elsewhere(web, members, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "wrong-password-1")
    web["other.test/login"], web["third.test"] = redirect("https://third.test/"), enrolled(LOGIN_FORM)
    web["shop.test/two"] = redirect("/login")
    reports = audit(
        web,
        {"url": "shop.test", "pages": ["/", "/two"], "login": {"steps": STEPS}},
        {"url": "other.test", "login": {"steps": STEPS}},
    )
    assert [rules(report) for report in reports.values()] == [["page-blocked"]] * 3
    assert "would type into https://third.test" in reports["other.test"].findings[0].message
    assert [seen.url for seen in web.seen if b"wrong-password" in seen.body] == ["https://shop.test/session"]


def test_each_scenario_has_its_own_inventory(web):
    app = '<input id="q" aria-label="Query"><button id="go">Go</button>' + script(
        f"go.onclick=()=>setTimeout(()=>{{if(q.value=='udon'){register('add_udon')};go.className='done'}},300)"
    )
    web["app.test"], web["app.test/cart"] = enrolled(SEARCH + app), enrolled(offer("view_cart"))
    found = {"name": "results", "steps": [{"fill": "#q", "value": "udon"}, {"click": "#go"}, {"wait": ".done"}]}
    scenarios = [found, {"name": "cart", "steps": [{"goto": "/cart"}]}]
    reports = audit(
        web, {"url": "app.test", "scenarios": scenarios, "expect": [{"tool": "add_udon", "scenario": "results"}]}
    )
    assert {key: names(report.tools) for key, report in reports.items()} == {
        "app.test": ["search"],
        "app.test/ (results)": ["add_udon", "search"],
        "app.test/ (cart)": ["view_cart"],
    }
    assert [key for key, report in reports.items() if rules(report)] == []


def test_the_login_command_needs_a_screen(web, tmp_path):
    config = write_config(tmp_path, network=web.network, sites=[{"url": "shop.test", "storage_state": "login.json"}])
    refused = auditor("login", "shop.test", "--config", config, env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert "no screen" in refused.stderr


def test_the_login_command_saves_a_session_from_a_visible_browser(web, members, tmp_path):
    web["shop.test/login"] = enrolled(LOGIN_FORM + script("pw.focus();pw.oninput=()=>fetch('/typing')"))
    config = write_config(tmp_path, network=web.network, sites=[{"url": "shop.test", "storage_state": "login.json"}])

    def person(*actions):
        return subprocess.run(["xdotool", "mousemove", "400", "400", *actions], env=os.environ | display, check=True)

    screen, log = tmp_path / "screen", tmp_path / "log"
    with running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", log=screen):
        display = {"DISPLAY": ":" + eventually(lambda: re.search(r"(?m)^\d+$", screen.read_text()))[0]}
        with running(AUDITOR, "login", "Shop.Test", "--config", config, log=log, env=display) as command:
            eventually(lambda: web.requests("/login") and person("key", "x") and web.requests("/typing"))
            person("key", "ctrl+a", "type", f"{PASSWORD}\n")
            eventually(lambda: any("cookie" in seen.headers for seen in web.seen))
            person("key", "ctrl+w")
            assert command.wait(60) == 0, log.read_text()
    assert json.loads((tmp_path / "login.json").read_text())["cookies"][0]["value"] in members
    assert (tmp_path / "login.json").stat().st_mode & 0o777 == 0o600
