"""Our own requests to watched sites, bounded in time and size."""

import asyncio
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from cachetools import FIFOCache

from auditor import __version__
from auditor.collect import limits
from auditor.collect.network.gate import Gate, certificate_fault
from auditor.web.urls import origin_of, resolve

ROBOT_NAME = "webmcp-auditor"
PRODUCT = f"{ROBOT_NAME}/{__version__}"
# Some servers send the token's header only to requests that accept HTML.
_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; {PRODUCT})", "Accept": "text/html,*/*;q=0.8"}
_SHARED_ANSWERS = 200
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass
class Answer:
    url: str
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray)
    error: str | None = None
    cut_short: str | None = None

    @property
    def ok(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")


@dataclass(frozen=True)
class Credentials:
    """Headers that go to one origin, and no other."""

    origin: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def for_url(self, url: str) -> Mapping[str, str]:
        return self.headers if origin_of(url) == self.origin else {}


ANONYMOUS = Credentials()


class Http:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._shared: FIFOCache[tuple[str, str], asyncio.Task[Answer]] = FIFOCache(_SHARED_ANSWERS)

    async def __aenter__(self) -> Self:
        connector = ProxyConnector.from_url(
            self._gate.http_url, rdns=True, limit=0, limit_per_host=0, keepalive_timeout=2
        )
        self._session = aiohttp.ClientSession(
            connector=connector, headers=_HEADERS, cookie_jar=aiohttp.DummyCookieJar(), max_field_size=2**16
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        for request in self._shared.values():
            request.cancel()
        await self._session.close()

    async def get_once(self, batch: str, url: str, credentials: Credentials) -> Answer:
        """One request for all the pages of a batch."""
        if (batch, url) not in self._shared:
            self._shared[batch, url] = asyncio.create_task(self.get(url, credentials))
        return await asyncio.shield(self._shared[batch, url])

    async def get(
        self,
        url: str,
        credentials: Credentials = ANONYMOUS,
        max_bytes: int = limits.BODY_BYTES,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        answer = Answer(url)
        try:
            async with asyncio.timeout(limits.FETCH_SECONDS):
                await self._follow(answer, credentials, max_bytes, headers or {})
        except TimeoutError:
            answer.status, answer.error = None, f"no whole answer within {limits.FETCH_SECONDS} s"
            answer.cut_short = f"{url} gave {answer.error}"
        except ssl.SSLCertVerificationError as error:
            answer.status, answer.error = None, certificate_fault(getattr(error, "certificate_error", error))
        except aiohttp.ClientPayloadError:
            answer.status, answer.error = None, "its body is broken or cut off"
        except (
            aiohttp.ClientError,
            ProxyError,
            ProxyConnectionError,
            ProxyTimeoutError,
            OSError,
            EOFError,
            ValueError,
        ):
            answer.status, answer.error = None, self._gate.failure(answer.url) or "the connection or its TLS failed"
        return answer

    async def _follow(
        self, answer: Answer, credentials: Credentials, max_bytes: int, extra_headers: Mapping[str, str]
    ) -> None:
        """Redirects are followed here, because aiohttp would carry custom headers to another origin."""
        for _ in range(limits.FETCH_REDIRECTS):
            headers = {**extra_headers, **credentials.for_url(answer.url)}
            async with self._session.get(answer.url, headers=headers, allow_redirects=False, ssl=self._gate.tls) as got:
                location = got.status in _REDIRECTS and resolve(answer.url, got.headers.get("Location", ""))
                if location:
                    answer.url = location
                    continue
                answer.status = got.status
                answer.headers = {name.lower(): ", ".join(got.headers.getall(name)) for name in got.headers}
                async for chunk in got.content.iter_chunked(2**16):
                    answer.body += chunk
                    if len(answer.body) > max_bytes:
                        answer.cut_short = f"{answer.url} is larger than {max_bytes // 2**20} MB"
                        break
                return
        answer.error = f"more than {limits.FETCH_REDIRECTS} redirects"
