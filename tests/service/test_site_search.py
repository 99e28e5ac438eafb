"""Finding a site by what a person types or pastes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.text.site_names import SiteSearch, readable_address

BOOKS = "https://xn--bcher-kva.example"


@pytest.mark.parametrize(
    "typed",
    [
        "SHOP",
        " shop.example ",
        "https://shop.example/",
        "http://shop.example",
        "HTTPS://WWW.Shop.Example/cart?id=1#top",
        "shop.example/cart",
        "https://shop.example:443/",
        "https://sho",
        "www.shop.example",
        "www.shop",
        "acme t",
    ],
)
def test_a_site_is_found(typed):
    assert SiteSearch(typed).matches("https://shop.example", "Acme Tea")


@pytest.mark.parametrize(
    "typed", ["https://shop.example.org/", "https://myshop.example/", "shop.example:8443", "%", "www.hop"]
)
def test_another_site_is_not_found(typed):
    assert not SiteSearch(typed).matches("https://shop.example", None)


@pytest.mark.parametrize("typed", ["bücher", "BÜCH", "bu\u0308cher", "https://bücher.example/neu", "xn--bcher"])
def test_an_international_name_is_found(typed):
    assert SiteSearch(typed).matches(BOOKS, None)


def test_the_www_host_finds_a_site_that_has_a_port():
    assert SiteSearch("www.shop.example").matches("https://shop.example:8443", None)


def test_a_pasted_origin_finds_a_site_below_it():
    assert SiteSearch("https://www.shop.example/").matches("https://shop.example/de", None)


def test_a_pasted_page_does_not_find_a_site_on_another_path():
    assert not SiteSearch("https://shop.example/fr/cart").matches("https://shop.example/de", None)


@pytest.mark.parametrize(
    ("url", "shown"), [(BOOKS, "bücher.example"), (f"{BOOKS}:8443/neu", "bücher.example:8443/neu")]
)
def test_an_international_name_is_shown_in_its_own_letters(url, shown):
    assert readable_address(url) == shown


@given(st.text(st.sampled_from("aü./:@[]%?#- \\") | st.characters(), min_size=1, max_size=30))
def test_any_name_finds_its_own_site(name):
    assert SiteSearch(name).matches(BOOKS, name)
