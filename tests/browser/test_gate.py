"""No watched page leads us into the private network. Every address here is our own server on loopback."""

import asyncio
import socket
import socketserver
import threading

import pytest

from tests.support.kit import SEARCH, enrolled, iframe, js, page, redirect, register, script, src, text
from tests.support.product import audit, finding, names, rules
from tests.support.web import serving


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
    assert "our own address guard refused it" in reports["http://bounce.test"].findings[0].message
    assert f"127.0.0.1:{listener.port}/frame" in finding(reports["http://lure.test"], "address-refused").message
    assert "/sitemap, where our own address guard" in finding(reports["http://lure.test"], "evidence-cut-short").message
    assert listener.heard == []


def test_a_listed_range_opens_every_one_of_those_ways(web, listener):
    audit(web, *lure(web, listener.port), network=web.network | {"allow": ["127.0.0.1/32"]})
    paths = {request.split()[1].decode() for request in listener.heard if request.startswith(b"GET ")}
    assert paths >= {"/fetch", "/socket", "/image", "/frame", "/catalog", "/sitemap", "/llms", "/redirect"}


def test_a_configured_site_may_be_on_loopback(web):
    web[web.local("/")] = page(body=SEARCH)
    (report,) = audit(web, {"url": web.local("/"), "force": True}).values()
    assert names(report.tools) == ["search"]


def test_only_a_site_whose_url_names_loopback_may_load_from_it(web):
    with serving() as assets:
        tools = assets.local("/tools.js")
        assets[tools] = js(register("search"))
        web[web.local("/")] = web["shop.test"] = enrolled(src(tools))
        local, routed = audit(web, {"url": web.local("/"), "force": True}, "shop.test").values()
    assert names(local.tools) == ["search"]
    assert rules(routed) == ["address-refused"]
    found = finding(routed, "address-refused")
    assert found.severity == "error"
    assert f"{tools}, and our own address guard refused it" in found.message
    assert "[network] allow" in found.fix


def test_an_outbound_proxy_carries_browser_and_plain_requests(web, listener, monkeypatch):
    # As behind a proxy, where no name resolves locally.
    monkeypatch.setattr("auditor.collect.network.gate.Gate._resolve", lambda *_: asyncio.sleep(0, []))
    web["shop.test"], listener.upstream = enrolled(), ("127.0.0.1", web.https)
    network = web.network | {"connect_to": [], "proxy": f"http://user:pass@127.0.0.1:{listener.port}"}
    assert names(audit(web, "shop.test", network=network)["shop.test"].tools) == ["search"]
    assert web.requests("shop.test/llms.txt")
    assert all(request.startswith(b"CONNECT ") and b"dXNlcjpwYXNz" in request for request in listener.heard)
