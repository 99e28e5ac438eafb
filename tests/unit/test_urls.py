"""Sibling hosts, and which URLs are the same file after a deploy."""

import pytest

from auditor.web.urls import same_resource, sibling_url


@pytest.mark.parametrize(
    ("url", "sibling"),
    [
        ("https://shop.co.uk/a", "https://www.shop.co.uk/a"),
        ("https://www.shop.com/", "https://shop.com/"),
        ("https://app.shop.com/", None),
        ("https://someone.github.io/", None),
        ("https://shop.vercel.app/", None),
        ("http://localhost/", None),
        ("http://127.0.0.1/", None),
    ],
)
def test_only_an_apex_or_www_host_has_a_sibling(url, sibling):
    assert sibling_url(url) == sibling


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/main-4f9c2a1b.js", "/main-deadbe3f.js"),
        ("/assets/index-BxKpQwRt.js", "/assets/index-C_x9-aZq.js"),
        ("/4.1.0/widget.html", "/4.2.11/widget.html"),
        ("/app.js?v=1", "/app.js?v=2"),
    ],
)
def test_a_new_version_is_the_same_resource(old, new):
    assert same_resource(f"https://shop.test{old}", f"https://shop.test{new}")


@pytest.mark.parametrize(
    ("one", "other"), [("/cart.js", "/search.js"), ("/a-checkout.js", "/a-tracking.js"), ("/t1.js", "/t2.js")]
)
def test_another_file_is_another_resource(one, other):
    assert not same_resource(f"https://shop.test{one}", f"https://shop.test{other}")
