"""No watched page leads us into the private network. Every address here is our own server on loopback."""

import asyncio
import socket
import socketserver
import threading
from ipaddress import ip_network

import pytest

from auditor.collect.network.addresses import AddressPolicy
from auditor.config.values import Address, parse_route
from tests.support.kit import SEARCH, enrolled, iframe, page, redirect, script, text
from tests.support.product import audit, names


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
    assert [policy.permits(address) for address in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1")] == [True, True, False]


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


@pytest.fixture
def listener():
    """A private service, which records what reaches it. As a proxy, it tunnels all to `upstream`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.heard.append(self.request.recv(4096))
            if server.upstream:
                with socket.create_connection(server.upstream) as far:
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    threading.Thread(target=relay, args=(far, self.request), daemon=True).start()
                    relay(self.request, far)

    def relay(source, sink):
        try:
            while chunk := source.recv(2**16):
                sink.sendall(chunk)
        except OSError:
            return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.heard, server.upstream, server.port = True, [], None, server.server_address[1]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def lure(web, port):
    private = f"http://127.0.0.1:{port}"
    reach = (
        f"fetch('{private}/fetch',{{mode:'no-cors'}});new WebSocket('ws://localhost:{port}/socket');"
        f"new Image().src='http://2130706433:{port}/image'"
    )
    web["http://lure.test/"] = page(
        body=iframe(f"{private}/frame") + script(reach) + f'<link rel="ard" href="{private}/catalog">'
    )
    web["http://lure.test/robots.txt"] = text(f"Sitemap: {private}/sitemap")
    web["http://lure.test/llms.txt"] = redirect(f"{private}/llms")
    web["http://bounce.test/"] = redirect(f"{private}/redirect")
    return {"url": "http://lure.test", "discover": 2}, "http://bounce.test"


def test_nothing_reaches_a_private_address(web, listener):
    reports = audit(web, *lure(web, listener.port))
    assert reports["http://lure.test"].status == "loaded"
    assert "is a private address" in reports["http://bounce.test"].findings[0].message
    assert listener.heard == []


def test_a_listed_range_opens_every_one_of_those_ways(web, listener):
    audit(web, *lure(web, listener.port), network=web.network | {"allow": ["127.0.0.1/32"]})
    paths = {request.split()[1].decode() for request in listener.heard if request.startswith(b"GET ")}
    assert paths >= {"/fetch", "/socket", "/image", "/frame", "/catalog", "/sitemap", "/llms", "/redirect"}


def test_a_configured_site_may_be_on_loopback(web):
    web[web.local("/")] = page(body=SEARCH)
    (report,) = audit(web, {"url": web.local("/"), "force": True}).values()
    assert names(report.tools) == ["search"]


def test_an_outbound_proxy_carries_browser_and_plain_requests(web, listener, monkeypatch):
    # As behind a proxy, where no name resolves locally.
    monkeypatch.setattr("auditor.collect.gate.Gate._resolve", lambda *_: asyncio.sleep(0, []))
    web["shop.test"], listener.upstream = enrolled(), ("127.0.0.1", web.https)
    network = web.network | {"connect_to": [], "proxy": f"http://user:pass@127.0.0.1:{listener.port}"}
    assert names(audit(web, "shop.test", network=network)["shop.test"].tools) == ["search"]
    assert web.requests("shop.test/llms.txt")
    assert all(request.startswith(b"CONNECT ") and b"dXNlcjpwYXNz" in request for request in listener.heard)
