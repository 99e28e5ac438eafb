"""Secrets are removed from what a page gives us, and public header values are not."""

import pytest

from auditor.collect.auth.redaction import redact
from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.tokens import Sighting
from auditor.model.tools import Tool
from auditor.model.visit import Failure, Frame, Visit


def redacted(data, **headers):
    return redact(data, Site(url="shop.test", headers=headers), None)


@pytest.mark.parametrize(
    "value",
    [
        "application/json",
        "Application/JSON; charset=UTF-8",
        "text/html, application/vnd.shop.v2+json;q=0.9, */*",
        "zh-Hant-TW",
        "de-DE,de;q=0.9,en;q=0.8",
        "Europe/Berlin",
        "2026-01-31",
        "no-cache",
    ],
)
def test_a_public_header_value_stays(value):
    assert redacted({"enum": [value]}, Format=value) == {"enum": [value]}


@pytest.mark.parametrize("value", ["open-sesame", "let-me-in", "abc/def+123==", "text/html; key=hunter2", "12345678"])
def test_any_other_header_value_is_redacted(value):
    assert redacted(f"a {value} b", Format=value) == "a [secret] b"


def test_a_credential_is_redacted_even_if_it_looks_public():
    assert redacted("2026-01-31", Authorization="2026-01-31") == "[secret]"


def test_a_value_from_a_variable_is_redacted_even_if_it_looks_public(monkeypatch):
    monkeypatch.setenv("GATE", "text/hunter2")
    assert redacted("text/hunter2", Format="${GATE}") == "[secret]"


def test_the_token_of_a_bearer_header_is_redacted():
    assert redacted("?t=abc%2F12345", Authorization="Bearer abc/12345") == "?t=[secret]"


def test_a_secret_in_a_key_is_redacted():
    assert redacted({"open-sesame": 1}, Gate="open-sesame") == {"[secret]": 1}


@pytest.fixture
def typing(monkeypatch):
    """A site whose scenario types this secret."""

    def site(secret, **more):
        monkeypatch.setenv("PIN", secret)
        steps = [{"fill": "#pin", "value": "pin-${PIN}"}]
        return Site(url="shop.test/de/cart", scenarios=[{"name": "account", "steps": steps}], **more)

    return site


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("x", "Hello x, next.", "Hello [secret], next."),
        ("bob", "https://bob.test/u/bob?q=a%20bob", "https://bob.test/u/[secret]?q=a%20[secret]"),
        ("4711", "user4711", "user[secret]"),
        ("a b!", "?p=a%20b!&q=a+b%21", "?p=[secret]&q=[secret]"),
        ("größe", "Ihre größe, gr%C3%B6%C3%9Fe", "Ihre [secret], [secret]"),
        ("鍵", "あなたの鍵です", "あなたの[secret]です"),
        ("de", "https://shop.test/de/cart?l=de", "https://shop.test/de/cart?l=[secret]"),
        ("secret", "[secret]", "[secret]"),
    ],
)
def test_a_value_from_a_variable_is_redacted_however_short(typing, secret, text, expected):
    assert redact(text, typing(secret), None) == expected


@pytest.mark.parametrize(
    "secret", ["string", "object", "phone", "search", "query", "type", "1", "tools", "test", "AAAA"]
)
def test_a_short_secret_changes_nothing_that_a_verdict_rests_on(typing, secret):
    schema = {"type": "object", "properties": {"query": {"type": "string", "minLength": 1}}, "required": ["query"]}
    tool = Tool(name="search_1", frame="https://shop.test/", devices=["phone"], input_schema=schema)
    token = Sighting(text="A+1/AAAA+type==", source="meta")
    visit = Visit(frames=[Frame(id="1", url=tool.frame, allow="tools", tokens=[token], tools=[tool])])
    assert redact(visit, typing(secret), None) == visit


def test_a_word_of_our_own_is_never_redacted(typing):
    failure = Failure(kind="rate-limit", reason="rate-limit")
    assert redact(failure, typing("rate-limit"), None) == Failure(kind="rate-limit", reason="[secret]")


def test_a_secret_is_redacted_in_a_schemas_values_and_names(typing):
    schema = {"properties": {"pin_4711": {"default": 4711, "enum": ["4711", "x"], "maximum": 4711}}}
    expected = {"properties": {"pin_[secret]": {"default": "[secret]", "enum": ["[secret]", "x"], "maximum": 4711}}}
    assert redact(schema, typing("4711"), None) == expected


def test_a_value_that_a_contract_spells_out_stays(typing):
    site = typing("EUR", expect=[{"tool": "price", "inputs": [{"currency": "EUR"}]}])
    assert redact({"enum": ["EUR"]}, site, None) == {"enum": ["EUR"]}


def test_a_pin_is_a_secret_if_it_comes_from_a_variable_or_is_named_like_one(monkeypatch):
    monkeypatch.setenv("ARM", "b7")
    pins = {"cookies": {"arm": "${ARM}", "session": "abc-12345"}, "headers": {"X-Version": "release-42"}}
    site = Site(url="shop.test", scenarios=[{"name": "b", **pins}])
    assert redact("b7 abc-12345 release-42", site, None) == "[secret] [secret] release-42"


@pytest.mark.parametrize(
    ("scenario", "is_private"),
    [
        ({"steps": [{"fill": "#pw", "value": "${PIN}"}]}, True),
        ({"cookies": {"arm": "${PIN}"}}, True),
        ({"headers": {"Authorization": "Bearer abc"}}, True),
        ({"steps": [{"fill": "#q", "value": "tea"}], "cookies": {"arm": "b"}, "locale": "de"}, False),
    ],
)
def test_any_secret_makes_a_visit_private(scenario, is_private):
    site = Site(url="shop.test", scenarios=[{"name": "it", **scenario}])
    assert site.allows_screenshot(PageKey(site.url, "it")) is not is_private
    assert site.allows_screenshot(PageKey(site.url))
