"""Headers, cookies and a locale pin one version of a page."""

import pytest

from auditor.collect.auth.credentials import credentials_of
from auditor.config import Site
from tests.support.kit import SEARCH, enrolled, iframe, redirect, script
from tests.support.product import audit, names

TELL = script(
    "const told={cookie:document.cookie,language:navigator.language,number:1234.5.toLocaleString()};"
    "document.cookie='arm=script';fetch('/told?'+new URLSearchParams(told))"
)
PINS = {"cookies": {"arm": "b"}, "headers": {"X-Version": "next"}, "locale": "de_de"}
STEPS = {"steps": [{"wait": "h1"}]}


def moves_to_www(request):
    return redirect(f"https://www.{request.host}/", **{"Set-Cookie": f"arm=a; Domain={request.host}"})


def sets_cookies(request):
    if "visitor" not in request.cookies:
        return redirect("/", **{"Set-Cookie": "visitor=1"})
    return enrolled(SEARCH + TELL + iframe("https://third.test/"), headers={"Set-Cookie": "arm=a"})


@pytest.fixture(scope="module")
def web(shared_web):
    for host in ("plain.test", "steps.test"):
        shared_web[f"{host}/start"], shared_web[f"www.{host}"] = moves_to_www, sets_cookies
        shared_web[host] = enrolled()
    shared_web["headers.test"] = sets_cookies
    headers = {"cookie": "gate=open; arm=b", "Accept-Language": "fr-FR", "User-Agent": "Tester"}
    shared_web.reports = audit(
        shared_web,
        {"url": "plain.test", "devices": "phone", "scenarios": [{"name": "b", "page": "/start", **PINS}]},
        {"url": "steps.test", "devices": "phone", "scenarios": [{"name": "b", "page": "/start", **PINS, **STEPS}]},
        {"url": "headers.test", "devices": "phone", "headers": headers},
    )
    return shared_web


def cookies(seen):
    return set(seen.headers.get("cookie", "").split("; "))


@pytest.mark.parametrize("host", ["plain.test", "steps.test"])
def test_pins_survive_redirects_and_the_sites_own_cookies(web, host):
    assert names(web.reports[f"{host}/start (b)"].tools) == ["search"]
    (told,) = [seen for seen in web.requests(f"www.{host}/told") if "x-version" in seen.headers]
    assert cookies(told) == {"arm=b", "visitor=1"}
    assert told.headers["x-version"] == "next"
    assert "arm%3Db" in told.url
    assert "arm%3Da" not in told.url


@pytest.mark.parametrize("host", ["plain.test", "steps.test"])
def test_the_locale_reaches_the_server_and_the_scripts(web, host):
    (told,) = [seen for seen in web.requests(f"www.{host}/told") if "x-version" in seen.headers]
    assert told.headers["accept-language"] == "de-DE"
    assert "language=de-DE&number=1.234%2C5" in told.url


def test_plain_requests_have_the_same_pins(web):
    (seen,) = web.requests("www.plain.test/llms.txt")
    assert (seen.headers["x-version"], seen.headers["accept-language"]) == ("next", "de-DE")
    assert cookies(seen) == {"arm=b"}


def test_pins_go_to_no_other_site_and_no_other_page(web):
    others = [*web.requests("third.test"), *(seen for seen in web.seen if seen.url == "https://plain.test/")]
    assert len(others) >= 4
    assert [seen.url for seen in others if seen.headers.keys() & {"x-version", "cookie"}] == []


def test_configured_headers_replace_the_browsers_own(web):
    (told,) = web.requests("//headers.test/told")
    assert (told.headers["accept-language"], told.headers["user-agent"]) == ("fr-FR", "Tester")
    assert cookies(told) == {"gate=open", "arm=b", "visitor=1"}


def test_a_configured_cookie_joins_those_of_the_login():
    site = Site(url="shop.test", headers={"Cookie": "gate=open"})
    session = {"cookies": [{"name": "session", "value": "1", "domain": ".shop.test"}]}
    assert credentials_of(site, None, session).for_url(site.url)["cookie"] == "session=1; gate=open"


def test_of_the_sites_headers_only_the_language_follows_to_www():
    site = Site(url="shop.test", headers={"Accept-Language": "de-DE", "X-Key": "open-sesame"})
    assert credentials_of(site).headers["https://www.shop.test"] == {"accept-language": "de-DE"}
