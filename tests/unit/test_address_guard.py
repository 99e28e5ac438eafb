"""Which addresses a connection may go to."""

from ipaddress import ip_network

import pytest

from auditor.collect.network.addresses import AddressPolicy, may_use_loopback
from auditor.config import Site
from auditor.config.loading import validate
from auditor.config.values import Address, parse_route


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
     "0.0.0.0", "224.0.0.1", "::1", "::", "fe80::1",
     "fd00::1", "fec0::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "::127.0.0.1"],
)  # fmt: skip
def test_private_addresses_are_refused(address):
    assert not AddressPolicy().permits(address)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_public_addresses_are_permitted(address):
    assert AddressPolicy().permits(address)


def test_listed_ranges_are_permitted():
    policy = AddressPolicy(ranges=[ip_network("10.1.0.0/16")])
    assert policy.permits("10.1.2.3")
    assert policy.permits("::ffff:10.1.2.3")
    assert not policy.permits("10.2.0.1")


def test_an_ipv6_range_does_not_open_ipv4_addresses():
    assert not AddressPolicy(ranges=[ip_network("fd00::/8")]).permits("10.0.0.1")


@pytest.mark.parametrize("address", ["240.0.0.1", "ff0e::1", "4000::1"])
def test_reserved_and_multicast_addresses_are_refused(address):
    assert not AddressPolicy().permits(address)


def test_the_ipv6_loopback_address_can_be_listed():
    assert AddressPolicy(ranges=[ip_network("::1/128")]).permits("::1")


@pytest.mark.parametrize("address", ["::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::"])
def test_a_listed_range_covers_the_ipv6_addresses_that_lead_into_it(address):
    assert AddressPolicy(ranges=[ip_network("10.1.0.0/16")]).permits(address)


@pytest.mark.parametrize("address", ["64:ff9b:1::93.184.216.34", "::1:0:93.184.216.34"])
def test_a_reserved_address_that_only_ends_like_a_public_one_is_refused(address):
    assert not AddressPolicy().permits(address)


def policy_with(*routes):
    return AddressPolicy([parse_route(route) for route in routes], {Address("intranet", 3000)})


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ([], Address("shop.test", 443)),
        (["shop.test:443:127.0.0.1:8443"], Address("127.0.0.1", 8443)),
        (["shop.test::127.0.0.1:"], Address("127.0.0.1", 443)),
        ([":443::8443"], Address("shop.test", 8443)),
        (["other.test:443:127.0.0.1:8443"], Address("shop.test", 443)),
        (["shop.test:80:127.0.0.1:8443"], Address("shop.test", 443)),
        ([":443::8443", ":443::9443"], Address("shop.test", 8443)),
    ],
)
def test_a_connection_follows_the_first_route_that_matches(routes, expected):
    target, _ = policy_with(*routes).destination(Address("shop.test", 443))
    assert target == expected


@pytest.mark.parametrize(
    ("routes", "asked"),
    [
        ([], Address("intranet", 3000)),
        ([":3000::8080"], Address("intranet", 3000)),
        (["shop.test:443::8443"], Address("shop.test", 443)),
        ([":443:127.0.0.1:8443"], Address("shop.test", 443)),
    ],
)
def test_a_place_that_the_config_names_may_be_private(routes, asked):
    _, may_be_private = policy_with(*routes).destination(asked)
    assert may_be_private


@pytest.mark.parametrize(
    ("routes", "asked"),
    [
        ([], Address("intranet", 3001)),
        ([":80::3000"], Address("intranet", 80)),
        (["shop.test:443:127.0.0.1:8443"], Address("127.0.0.1", 8443)),
        (["shop.test:443:127.0.0.1:8443"], Address("shop.test", 22)),
        (["shop.test:443:127.0.0.1:8443"], Address("other.test", 443)),
    ],
)
def test_any_other_place_must_be_public(routes, asked):
    _, may_be_private = policy_with(*routes).destination(asked)
    assert not may_be_private


def test_the_config_names_its_sites_and_their_pages():
    sites = [{"url": "http://intranet:3000", "pages": ["http://docs:4000/"]}, {"url": "https://bücher.test"}]
    assert AddressPolicy.of(validate({"sites": sites})).sites == {
        Address("intranet", 3000),
        Address("docs", 4000),
        Address("xn--bcher-kva.test", 443),
    }


def test_the_configs_routes_apply():
    policy = AddressPolicy.of(validate({"network": {"connect_to": ["shop.test:443:127.0.0.1:8443"]}}))
    target, _ = policy.destination(Address("shop.test", 443))
    assert target == Address("127.0.0.1", 8443)


@pytest.mark.parametrize(
    ("url", "may"),
    [("localhost:3000", True), ("app.localhost", True), ("http://[::1]:80", True), ("localhost.test", False)],
)
def test_only_a_url_that_names_this_machine_may_use_loopback(url, may):
    assert may_use_loopback(Site(url=url)) is may


def test_loopback_opens_no_other_private_address():
    policy = AddressPolicy.of(validate({}), allows_loopback=True)
    assert [policy.permits(address) for address in ("127.0.0.2", "::1", "10.0.0.1")] == [True, True, False]


def test_the_configs_ranges_apply():
    assert AddressPolicy.of(validate({"network": {"allow": ["10.1.0.0/16"]}})).permits("10.1.2.3")
