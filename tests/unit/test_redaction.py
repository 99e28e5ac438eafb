"""Secrets are removed from what a page gives us, and public header values are not."""

import pytest

from auditor.collect.auth.credentials import redact
from auditor.config import Site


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
