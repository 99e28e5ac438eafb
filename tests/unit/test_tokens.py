import base64
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.collect.gatherers.token_sightings import sightings
from auditor.collect.tab.traffic import Document
from auditor.trials.format import from_header, from_paste, issue
from auditor.trials.keys import Keyring
from auditor.trials.verify import verify
from tests.support.kit import EDGE, EDGE_KEY, KEY, PUBLIC_KEY, STRANGER, meta, sign, token

KEYS, NOW, SHOP = Keyring.of([PUBLIC_KEY], EDGE_KEY), datetime.now(UTC), "https://shop.test"
GOOD, WIDE = token("shop.test"), token("shop.test", isSubdomain=True)


@pytest.mark.parametrize(
    ("text", "origin", "status", "vendor"),
    [
        (GOOD, SHOP, "valid", "chrome"),
        (token("shop.test", key=EDGE), SHOP, "valid", "edge"),
        (token("shop.test", version=2), SHOP, "valid", "chrome"),
        (WIDE, "https://a.b.shop.test", "valid", "chrome"),
        (GOOD, "https://www.shop.test", "wrong-origin", "chrome"),
        (WIDE, "https://myshop.test", "wrong-origin", "chrome"),
        (WIDE, "https://www.shop.test:8443", "wrong-origin", "chrome"),
        (token("www.shop.test", isSubdomain=True), SHOP, "wrong-origin", "chrome"),
        (token("other.test", -1), SHOP, "wrong-origin", "chrome"),
        (token("shop.test", -1), SHOP, "expired", "chrome"),
        (token("shop.test", -1, key=STRANGER), SHOP, "bad-signature", None),
        (token("shop.test", scheme="http", port=80), "http://shop.test", "insecure", "chrome"),
        (token("localhost", scheme="http", port=3000), "http://localhost:3000", "valid", "chrome"),
        (token("shop.test", version=4), SHOP, "malformed", None),
        (token("shop.test", isSubdomain="yes"), SHOP, "malformed", "chrome"),
        (sign(b"not JSON"), SHOP, "malformed", "chrome"),
        (GOOD[:-12], SHOP, "malformed", None),
        (f"{GOOD} ", SHOP, "malformed", None),
        ("A" * 7000, SHOP, "malformed", None),
    ],
)
def test_a_token_gets_its_status_and_vendor(text, origin, status, vendor):
    verdict = verify(text, KEYS, NOW, origin)
    assert verdict.status == status
    assert verdict.vendor == vendor


def test_a_third_party_token_needs_a_script_from_its_origin():
    text = token("vendor.test", isThirdParty=True)
    assert [verify(text, KEYS, NOW, SHOP, by).status for by in (["https://vendor.test"], [])] == [
        "valid",
        "wrong-origin",
    ]
    assert not verify(token("shop.test", version=2, isThirdParty=True), KEYS, NOW, SHOP).third_party


@pytest.mark.parametrize(
    "pasted",
    [
        f'"{GOOD}"',
        f"“{GOOD}”",
        f" {GOOD[:60]}\r\n  {GOOD[60:]}\n",
        meta(GOOD),
        f"<META CONTENT='{GOOD}' http-equiv=origin-trial>",
        f"Origin-Trial: {GOOD}",
        f"\ufeff'{GOOD}',",
    ],
)
def test_a_paste_is_forgiven(pasted):
    assert from_paste(pasted) == GOOD


def test_a_space_voids_a_header():
    assert from_header(f'{GOOD}, "{WIDE}"\n{GOOD}') == [GOOD, WIDE, GOOD]
    assert from_header(f"{GOOD} {WIDE}") == [f"{GOOD} {WIDE}"]


def test_an_escaped_meta_tag_is_still_a_served_one():
    trials = [{"tokensWithStatus": [{"rawTokenText": GOOD, "status": "Success"}]}]
    pages = (meta(GOOD.replace("+", "&#43;").replace("=", "&#61;")), f"<meta charset=utf-8><script>'{GOOD}'</script>")
    assert [sightings(trials, [], Document(SHOP), html)[0].source for html in pages] == ["meta", "script"]


@given(st.text() | st.binary().map(lambda raw: base64.b64encode(raw).decode()) | st.binary().map(sign))
def test_no_text_is_valid_or_raises(text):
    assert verify(from_paste(text), KEYS, NOW, SHOP).status in ("malformed", "bad-signature")


@given(st.integers(0, len(base64.b64decode(GOOD)) - 1), st.integers(1, 255))
def test_any_changed_byte_spoils_a_token(place, mask):
    raw = bytearray(base64.b64decode(GOOD))
    raw[place] ^= mask
    assert verify(base64.b64encode(raw).decode(), KEYS, NOW, SHOP).status in ("malformed", "bad-signature")


@given(st.from_regex(r"[a-w]{1,20}\.test", fullmatch=True), st.integers(1, 3000))
def test_what_we_issue_verifies(host, days):
    expires = (NOW + timedelta(days=days)).replace(microsecond=0)
    verdict = verify(issue(KEY, f"https://{host}:443", expires), KEYS, NOW, f"https://{host}")
    assert verdict.status == "valid"
    assert verdict.expires == expires
