"""Our own requests to watched sites, bounded in time and size."""

import asyncio
import ssl
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from cachetools import FIFOCache
from playwright.async_api import StorageState
from yarl import URL

from auditor import __version__
from auditor.collect import limits
from auditor.collect.network.gate import Gate, certificate_fault
from auditor.web.urls import host_of, is_secure, is_web, origin_of

DEFAULT_LOCALE = "en-US"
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
    is_refused: bool = False
    """By our own address guard, as `error` says."""

    @property
    def ok(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")


@dataclass(frozen=True, repr=False)
class Credentials:
    """All by which a site tells our visits to one page from anybody's: its login, and its pins."""

    headers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By the origin that gets them, under names in lower case. Its keys are the site's own origins."""
    cookies: Mapping[str, str] = field(default_factory=dict)
    """For each of those origins."""
    locale: str = DEFAULT_LOCALE
    session: StorageState | None = None

    @property
    def has_headers(self) -> bool:
        return any(self.headers.values())

    def for_url(self, url: str, set_by_site: Mapping[str, str] | None = None) -> dict[str, str]:
        """The headers of a request outside the browser. A pinned cookie replaces any other of its name."""
        origin, cookies = origin_of(url), dict(set_by_site or {})
        if origin in self.headers:
            cookies = self._session_cookies(url) | cookies | dict(self.cookies)
        cookie = {"cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())} if cookies else {}
        return {"accept-language": self.locale, **self.headers.get(origin, {}), **cookie}

    def _session_cookies(self, url: str) -> dict[str, str]:
        host = host_of(url)
        return {
            cookie["name"]: cookie["value"]
            for cookie in (self.session or {}).get("cookies", [])
            if cookie["domain"] == host or (cookie["domain"].startswith(".") and f".{host}".endswith(cookie["domain"]))
            if is_secure(url) or not cookie.get("secure")
        }


ANONYMOUS = Credentials()


class Http:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._shared: FIFOCache[object, asyncio.Task[Answer]] = FIFOCache(_SHARED_ANSWERS)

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
        """One request for all the pages of a batch that have the same pins."""
        key = (batch, url, *credentials.for_url(url).items())
        if key not in self._shared:
            self._shared[key] = asyncio.create_task(self.get(url, credentials))
        return await asyncio.shield(self._shared[key])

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
            answer.is_refused = bool(self._gate.refusal(answer.url))
        return answer

    async def _follow(
        self, answer: Answer, credentials: Credentials, max_bytes: int, extra_headers: Mapping[str, str]
    ) -> None:
        """Redirects are followed here, because aiohttp would carry custom headers to another origin."""
        set_by_origin: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for _ in range(limits.FETCH_REDIRECTS):
            cookies = set_by_origin[origin_of(answer.url)]
            headers = {name.lower(): value for name, value in extra_headers.items()}
            headers |= credentials.for_url(answer.url, cookies)
            url = _as_written(answer.url)
            async with self._session.get(url, headers=headers, allow_redirects=False, ssl=self._gate.tls) as got:
                location = got.status in _REDIRECTS and str(url.join(_as_written(got.headers.get("Location", ""))))
                if location and is_web(location):
                    answer.url = location
                    cookies |= {name: cookie.coded_value for name, cookie in got.cookies.items()}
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


def _as_written(url: str) -> URL:
    """yarl would change `%7E` to `~`, which a CDN or a signature takes for another URL than the browser's."""
    return URL(url, encoded=url.isascii() and " " not in url)
