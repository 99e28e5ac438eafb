"""A page's fingerprint, by which a later visit can tell that the page is as it was."""

import asyncio
import re
import secrets
from collections.abc import Collection, Mapping

from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Request
from auditor.model.base import canonical, digest
from auditor.model.cache import Fingerprint
from auditor.web.urls import is_same_site

DECIDING_HEADERS = ("origin-trial", "permissions-policy", "origin-agent-cluster")

_MAX_SCRIPTS = 500
_LARGE_SCRIPT_BYTES = 100_000
_CODE_TAG = re.compile(
    r"(?is)<(?:meta[^<>]{0,200}origin-trial|iframe\b|form\b)[^<>]*|<script\b.*?(?:</script|\Z)|<style\b.*?(?:</style|\Z)"
)
_NONCE = re.compile(r"""(?i)\snonce=["']?[^\s"'>]*["']?""")


async def fingerprint(tab: Tab, tool_scripts: Collection[str | None]) -> Fingerprint:
    html, markup, scripts = await asyncio.gather(
        tab.response_text(tab.loader_id), tab.run("gatherers/markup"), script_hashes(tab, tool_scripts)
    )
    headers = tab.document.headers if tab.document else {}
    return Fingerprint(document=document_hash(tab.url, headers, html), scripts=scripts, markup=markup)


async def script_hashes(tab: Tab, tool_scripts: Collection[str | None]) -> dict[str, str]:
    """With the style sheets. Other parties' scripts are left out, because adverts and trackers always differ."""
    loaded = (*tab.traffic.scripts.values(), *tab.traffic.style_sheets.values())
    scripts = [each for each in loaded if is_same_site(each.url, tab.url) or each.url in tool_scripts]
    hashes = await asyncio.gather(*(_hash_of(tab, script) for script in scripts[:_MAX_SCRIPTS]))
    return {script.url: hashed for script, hashed in zip(scripts, hashes, strict=False)}


def document_hash(url: str, headers: Mapping[str, str], html: str | None) -> str:
    if html is None:
        return _unique_hash()
    tags = [_NONCE.sub("", tag) for tag in _CODE_TAG.findall(html)]
    return digest(canonical([url, [headers.get(name) for name in DECIDING_HEADERS], tags]))


def hash_from_headers(headers: Mapping[str, str]) -> str | None:
    """A script's hash without its text. A date has whole seconds, so it is trusted only where the text is costly."""
    length = headers.get("content-length", "")
    is_large = length.isdecimal() and len(length) < 12 and int(length) > _LARGE_SCRIPT_BYTES
    validator = headers.get("etag") or (is_large and headers.get("last-modified"))
    return digest(f"{validator} {length}") if validator else None


def hash_from_text(text: str | None) -> str:
    return _unique_hash() if text is None else digest(text)


async def _hash_of(tab: Tab, script: Request) -> str:
    script.hash = script.hash or hash_from_headers(script.headers) or hash_from_text(await tab.response_text(script.id))
    return script.hash


def _unique_hash() -> str:
    return secrets.token_hex(8)
