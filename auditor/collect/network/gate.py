"""The gate: a SOCKS5 proxy on loopback. The browser and aiohttp reach watched sites only through it."""

import asyncio
import contextlib
import os
import socket
import ssl
from functools import partial
from ipaddress import ip_address
from typing import Self

import aiohappyeyeballs
from cachetools import LRUCache, TTLCache
from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from python_socks.async_.asyncio import Proxy

from auditor.collect.network.addresses import AddressPolicy, address_of, is_public
from auditor.config import Config
from auditor.config.values import Address
from auditor.web.urls import is_address

CONTROL_HOST = "control.invalid"

_CONNECT_SECONDS = 15
_CHUNK_BYTES = 2**16
_CERTIFICATE_MEMORY_SECONDS = 30
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECTED, _UNREACHABLE = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 4))
_TLS_HANDSHAKE = b"\x16"


class NoConnectionError(Exception):
    """The text says why there is no connection."""


class GuardError(NoConnectionError):
    def __init__(self, asked: Address) -> None:
        super().__init__(
            f"our own address guard refused it, because {asked.host}:{asked.port} is a private address "
            "(to allow it, add its IP address or range to allow in the config's [network])"
        )


class Gate:
    """Resolves each name once, checks the address, and connects to that very address."""

    def __init__(self, config: Config, *, allows_loopback: bool = False) -> None:
        self._allows_loopback = allows_loopback
        self._failures: LRUCache[Address, NoConnectionError] = LRUCache(1000)
        self._verified: TTLCache[Address, bool] = TTLCache(1000, _CERTIFICATE_MEMORY_SECONDS)
        self._tunnels: set[asyncio.Task[None]] = set()
        self.configure(config)

    def configure(self, config: Config) -> None:
        self._policy, self._network = AddressPolicy.of(config, allows_loopback=self._allows_loopback), config.network
        self._tls: ssl.SSLContext | None = None

    @property
    def tls(self) -> ssl.SSLContext:
        """Made when it is first needed, because the system's certificates are slow to read."""
        if self._tls is None:
            self._tls = ssl.create_default_context()
            if self._network.ca_file:
                self._tls.load_verify_locations(self._network.ca_file)
        return self._tls

    async def __aenter__(self) -> Self:
        # Two ports, because aiohttp checks certificates itself, and a second check would double its handshakes.
        self._servers = [
            await asyncio.start_server(partial(self._accept, for_browser), "127.0.0.1", 0, backlog=1024)
            for for_browser in (True, False)
        ]
        self.browser_url, self.http_url = (
            f"socks5://127.0.0.1:{each.sockets[0].getsockname()[1]}" for each in self._servers
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)

    def failure(self, url: str) -> str | None:
        """Why the last connection for this URL failed. A SOCKS client only learns that it did."""
        failure = self._failures.get(address_of(url))
        return str(failure) if failure else None

    def refusal(self, url: str) -> str | None:
        """The same, if it was the address guard that stopped it."""
        # A page can ask for a URL that only a browser parses.
        with contextlib.suppress(ValueError):
            if isinstance(failure := self._failures.get(address_of(url)), GuardError):
                return str(failure)
        return None

    def _accept(self, for_browser: bool, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnel = asyncio.create_task(self._tunnel(for_browser, reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)

    async def _tunnel(self, for_browser: bool, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            asked = await _read_request(reader, writer)
            try:
                far_reader, far_writer = await asyncio.open_connection(sock=await self._connect(asked))
            except NoConnectionError as error:
                self._failures[asked] = error.with_traceback(None)
                writer.write(_UNREACHABLE)
                return
            with contextlib.closing(far_writer):
                writer.write(_CONNECTED)
                first = await reader.read(_CHUNK_BYTES)
                try:
                    if for_browser and first.startswith(_TLS_HANDSHAKE) and self._network.ca_file:
                        await self._verify_certificate(asked)
                except NoConnectionError as error:
                    self._failures[asked] = error.with_traceback(None)
                    return
                self._failures.pop(asked, None)
                far_writer.write(first)
                await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))

    async def _connect(self, asked: Address) -> socket.socket:
        if asked.host == CONTROL_HOST:
            raise NoConnectionError("it is our own control page")
        target, named = self._policy.destination(asked)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                found = await self._resolve(target)
                allowed = [info for info in found if named or self._policy.permits(str(info[4][0]))]
                if found and not allowed:
                    raise GuardError(asked)
                # We reach a private address ourselves, and a public one through the proxy.
                if self._network.proxy and all(is_public(str(info[4][0])) for info in found):
                    return await self._through_proxy(target)
                if not found:
                    raise NoConnectionError(f"the name {target.host} does not resolve")
                return await aiohappyeyeballs.start_connection(allowed, happy_eyeballs_delay=0.25)
        except TimeoutError:
            raise NoConnectionError(f"{asked.host} accepted no connection within {_CONNECT_SECONDS} s") from None
        except OSError as error:
            raise NoConnectionError(
                f"connecting to {asked.host} failed: {os.strerror(error.errno or 0).lower()}"
            ) from None

    async def _resolve(self, target: Address) -> list[aiohappyeyeballs.AddrInfoType]:
        # As in browsers, these names never go to DNS.
        host = "localhost" if target.host.endswith(".localhost") else target.host
        try:
            if is_address(host):
                return list(socket.getaddrinfo(host, target.port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST))
            return list(await asyncio.get_running_loop().getaddrinfo(host, target.port, type=socket.SOCK_STREAM))
        except (socket.gaierror, UnicodeError):
            return []

    async def _through_proxy(self, target: Address) -> socket.socket:
        assert self._network.proxy
        try:
            connection: socket.socket = await Proxy.from_url(self._network.proxy.reveal(), rdns=True).connect(*target)
        except (ProxyConnectionError, ProxyTimeoutError):
            raise NoConnectionError("the outbound proxy does not answer") from None
        except ProxyError:
            raise NoConnectionError(f"the outbound proxy did not connect to {target.host}") from None
        return connection

    async def _verify_certificate(self, asked: Address) -> None:
        """Chromium takes no CA file, so with one it checks no certificate, and this does instead."""
        if asked in self._verified:
            return
        try:
            _, probe = await asyncio.open_connection(
                sock=await self._connect(asked),
                ssl=self.tls,
                server_hostname=asked.host,
                ssl_handshake_timeout=_CONNECT_SECONDS,
            )
        except ssl.SSLCertVerificationError as error:
            raise NoConnectionError(certificate_fault(error)) from None
        probe.transport.abort()
        self._verified[asked] = True


def certificate_fault(error: ssl.SSLCertVerificationError) -> str:
    return f"its certificate is refused: {error.verify_message.rstrip('.')}"


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Address:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    version, command, _, kind = await reader.readexactly(4)
    if (version, command) != (5, 1):
        raise ValueError("not a SOCKS5 CONNECT")
    if kind == 3:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == 1 else 16)))
    return Address(host.strip("[]").lower(), int.from_bytes(await reader.readexactly(2)))


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
