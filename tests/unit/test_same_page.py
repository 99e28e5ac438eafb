"""Which redirects lead to another page."""

import pytest

from auditor.web.same_page import is_same_page


@pytest.mark.parametrize(
    "landed",
    [
        "https://www.shop.test/cart",
        "https://de.shop.test/cart",
        "https://shop.test/cart/?from=mail#top",
        "https://shop.test/pt-BR/cart",
        "https://shop.test/ch/fr/Cart/index.html",
    ],
)
def test_a_variant_of_its_address_is_the_same_page(landed):
    assert is_same_page("http://shop.test/cart", landed)
    assert is_same_page(landed, "http://shop.test/cart")


@pytest.mark.parametrize(
    ("asked", "landed"),
    [("/cart", "/"), ("/cart", "/en/"), ("/me", "/"), ("/de/cart", "/de"), ("/cart", "/cart/empty"), ("/a", "/old/a")],
)
def test_another_path_is_another_page(asked, landed):
    assert not is_same_page(f"https://shop.test{asked}", f"https://shop.test{landed}")


def test_another_host_is_another_page():
    assert not is_same_page("https://shop.test/cart", "https://parked.test/cart")


def test_one_language_may_lead_to_another():
    assert is_same_page("https://shop.test/de", "https://shop.test/en/")
    assert is_same_page("https://shop.test/de/größe", "https://shop.test/fr/gr%C3%B6%C3%9Fe")
