"""Where a connection may go. Pure: the gate applies it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from yarl import URL

from auditor.config import Config, Site
from auditor.config.values import Address, Route
from auditor.web.urls import host_of, is_local

_LOOPBACK = (IPv4Network("127.0.0.0/8"), IPv6Network("::1/128"))
_NAT64 = IPv6Network("64:ff9b::/96")
_IPV4_COMPATIBLE = IPv6Network("::/96")


@dataclass(frozen=True)
class AddressPolicy:
    routes: Sequence[Route] = ()
    sites: Collection[Address] = ()
    ranges: Sequence[IPv4Network | IPv6Network] = ()

    @classmethod
    def of(cls, config: Config, *, allows_loopback: bool = False) -> "AddressPolicy":
        sites = {address_of(url) for site in config.sites for url in (site.url, *(page.url for page in site.targets))}
        return cls(config.network.connect_to, sites, [*config.network.allow, *(_LOOPBACK if allows_loopback else ())])

    def destination(self, asked: Address) -> tuple[Address, bool]:
        """Where a connection really goes, and whether the config names that place, so that it may be private."""
        for route in self.routes:
            if route.host in ("", asked.host) and route.port in (0, asked.port):
                target = Address(route.to_host or asked.host, route.to_port or asked.port)
                return target, bool(route.to_host or route.host) or asked in self.sites
        return asked, asked in self.sites

    def permits(self, address: str) -> bool:
        return is_public(address) or any(_innermost(ip_address(address)) in network for network in self.ranges)


def may_use_loopback(site: Site) -> bool:
    """Only if its URL itself names this machine. Whoever controls a name's DNS can send that name to loopback."""
    return is_local(host_of(site.url))


def is_public(address: str) -> bool:
    ip = _innermost(ip_address(address))
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local)


def address_of(url: str) -> Address:
    parsed = URL(url)
    return Address(parsed.raw_host or "", parsed.port or 0)


def _innermost(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that carries an IPv4 one leads there."""
    if isinstance(ip, IPv4Address) or ip.is_loopback:
        return ip
    if ip in _NAT64 or ip in _IPV4_COMPATIBLE:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip
