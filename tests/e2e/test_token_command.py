"""`auditor token`, as a process of its own."""

import json

from tests.support.kit import PUBLIC_KEY, meta, token
from tests.support.product import auditor

GOOD = token("shop.test")


def test_a_pasted_tag_is_judged_for_an_origin():
    tag = meta(token("shop.test", isSubdomain=True))
    result = auditor("token", tag, "--origin", "WWW.Shop.Test", "--trial-key", PUBLIC_KEY, "--json")
    claims = json.loads(result.stdout)
    assert result.returncode == 0
    assert claims["status"] == "valid"
    assert claims["origin"] == "https://shop.test"
    assert claims["subdomains"]


def test_a_token_from_standard_input_is_judged_at_a_date():
    result = auditor("token", "-", "--at", "2037-12-31", "--trial-key", PUBLIC_KEY, input=GOOD)
    assert result.returncode == 1
    assert "expired on" in result.stdout


def test_an_ambiguous_date_is_refused():
    assert auditor("token", GOOD, "--at", "01/02/2027").returncode == 2


def test_a_terminal_that_is_not_utf8_still_gets_the_verdict():
    result = auditor("token", GOOD, "--trial-key", PUBLIC_KEY, env={"PYTHONIOENCODING": "latin-1"})
    assert result.returncode == 0
    assert result.stdout.startswith("? Valid for")
