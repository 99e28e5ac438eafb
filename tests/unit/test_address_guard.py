"""Which addresses a connection may go to."""

from ipaddress import ip_network

import pytest

from auditor.collect.network.addresses import AddressPolicy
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


@pytest.mark.parametrize(
    ("asked", "target", "named"),
    [
        (("shop.test", 443), ("127.0.0.1", 8443), True),
        (("127.0.0.1", 8443), ("127.0.0.1", 8443), False),
        (("intranet", 3000), ("intranet", 3000), True),
        (("intranet", 3001), ("intranet", 3001), False),
        (("intranet", 80), ("intranet", 8080), False),
    ],
)
def test_only_what_the_config_names_may_be_private(asked, target, named):
    policy = AddressPolicy(
        [parse_route("shop.test:443:127.0.0.1:8443"), parse_route(":80::8080")], {Address("intranet", 3000)}
    )
    assert policy.destination(Address(*asked)) == (target, named)


def test_an_ipv6_range_does_not_open_ipv4_addresses():
    assert not AddressPolicy(ranges=[ip_network("fd00::/8")]).permits("10.0.0.1")


@pytest.mark.parametrize("address", ["240.0.0.1", "ff0e::1", "4000::1"])
def test_reserved_and_multicast_addresses_are_refused(address):
    assert not AddressPolicy().permits(address)


def test_a_route_for_one_host_that_changes_only_the_port_names_that_host():
    policy = AddressPolicy([parse_route("intranet:80::8080")])
    assert policy.destination(Address("intranet", 80)) == (Address("intranet", 8080), True)


def test_a_route_does_not_apply_to_another_port():
    policy = AddressPolicy([parse_route("shop.test:443:127.0.0.1:8443")])
    assert policy.destination(Address("shop.test", 22)) == (Address("shop.test", 22), False)


def test_a_configured_site_stays_allowed_under_a_route_for_any_host():
    policy = AddressPolicy([parse_route(":80::8080")], {Address("intranet", 80)})
    assert policy.destination(Address("intranet", 80)) == (Address("intranet", 8080), True)


def test_the_config_names_its_sites_and_their_pages():
    config = validate({"sites": [{"url": "http://intranet:3000", "pages": ["http://docs:4000/"]}]})
    assert AddressPolicy.of(config).sites == {Address("intranet", 3000), Address("docs", 4000)}
