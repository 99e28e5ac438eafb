"""Removing a site's secrets from what its pages give us. A page may echo one in a URL, an error or a description.

A short secret also occurs by chance. So the more a verdict depends on a text, the longer a secret must be to be
looked for in it, and nothing is taken from a host name or from what the config itself spells out.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, Literal, TypeVar, cast, get_args, get_origin
from urllib.parse import quote, quote_plus

from playwright.async_api import StorageState
from pydantic import BaseModel

from auditor.collect.auth.credentials import credentials_of
from auditor.config import Site
from auditor.config.loading import secrets_in
from auditor.config.values import Secret
from auditor.web.public_headers import is_public_header

T = TypeVar("T")

MARK = "[secret]"
_ORIGIN = r"\w+://[^\s/?#]+"
# Not within a longer word. In a URL, a word may follow an escape such as %20.
_AS_A_WORD = "(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})){}(?![A-Za-z0-9])"


class _Text(Enum):
    PROSE = auto()
    """Any secret is removed."""
    NAME = auto()
    """Other things refer to it, so a secret that is a plain word or has two characters stays."""
    CODED = auto()
    """A changed character would break it, so only a distinctive secret is removed."""


_NAMES = (
    *("name", "tool", "tools", "tool_names", "unknown_tools", "dormant_tools", "aborted_tools", "polyfill_tools"),
    *("lost", "script_fallbacks", "legacy_calls", "unguarded_calls", "target", "rule", "kind", "error"),
    *("allow", "policy_header", "policy_names", "autocomplete", "content_type", "browser_status"),
    # Keywords of JSON Schema.
    *("type", "format", "required", "pattern", "$ref", "$schema"),
)
_CODED = ("screenshot", "text", "version", "id", "parent_id", "frame_id")
_KIND_BY_KEY = dict.fromkeys(_NAMES, _Text.NAME) | dict.fromkeys(_CODED, _Text.CODED)
_VALUE_KEYWORDS = ("const", "default", "enum", "examples")


def redact(value: T, site: Site, session: StorageState | None) -> T:
    """A text, JSON data or a model, of the same shape."""
    secrets = _secrets(site, session)
    return cast(T, _Redactor(secrets, site).clean(value)) if secrets else value


class _Redactor:
    def __init__(self, secrets: set[str], site: Site) -> None:
        urls = [page.url for page in site.targets]
        distinctive = {text for text in secrets if _is_distinctive(text) and not any(text in url for url in urls)}
        short = secrets - distinctive
        self._distinctive = re.compile(_any_of(distinctive))
        self._spelled_out = set(_texts_in(site.model_dump(include={"expect", "calls"})))
        kept = "|".join([*map(re.escape, (MARK, *sorted(urls, key=len, reverse=True))), _ORIGIN])
        in_names = {text for text in short if len(text) > 2 and not text.isalpha()}
        self._short = {
            kind: re.compile(f"({kept})|{_any_of(texts)}")
            for kind, texts in ((_Text.PROSE, short), (_Text.NAME, in_names), (_Text.CODED, set()))
        }
        self._numbers = distinctive | in_names

    def clean(self, value: Any, key: str = "") -> Any:
        """`key` is the field or keyword that holds the value."""
        if isinstance(value, BaseModel):
            fields = (name for name, field in type(value).model_fields.items() if not _is_choice(field.annotation))
            return value.model_copy(update={name: self.clean(getattr(value, name), name) for name in fields})
        if isinstance(value, dict):
            return {self.clean(name, "name"): self.clean(child, name) for name, child in value.items()}
        if isinstance(value, list):
            return [self.clean(child, key) for child in value]
        if isinstance(value, str):
            return self._clean_text(value, _KIND_BY_KEY.get(key, _Text.PROSE))
        return MARK if key in _VALUE_KEYWORDS and str(value) in self._numbers else value

    def _clean_text(self, text: str, kind: _Text) -> str:
        text = self._distinctive.sub(MARK, text)
        return text if text in self._spelled_out else self._short[kind].sub(lambda match: match[1] or MARK, text)


def _secrets(site: Site, session: StorageState | None) -> set[str]:
    """Every value from the environment, and each distinctive credential that is written in the config."""
    named = (name for _, secret in secrets_in(site) for name in secret.variables)
    from_environment = {Secret(f"${{{name}}}").reveal().strip() for name in named}
    return (from_environment - {""}) | set(filter(_is_distinctive, _credentials(site, session)))


def _credentials(site: Site, session: StorageState | None) -> Iterator[str]:
    yield from (secret.reveal() for _, secret in secrets_in([site.basic_auth, site.login]))
    yield from (value.reveal() for pins in (site, *site.scenarios) for value in pins.secret_pins.values())
    credentials = credentials_of(site)
    for name, value in credentials.headers[site.origin].items():
        if value.strip() and not is_public_header(name, value):
            yield value
            # The token of "Bearer TOKEN".
            yield value.split()[-1]
    cookies = [*credentials.cookies.values(), *(cookie["value"] for cookie in (session or {}).get("cookies", []))]
    yield from (value for value in cookies if len(value) >= 16)


def _is_distinctive(text: str) -> bool:
    return len(text) >= (16 if text.isalpha() else 8)


def _any_of(secrets: Iterable[str]) -> str:
    """A pattern for each secret as it is, and as a URL, JSON or HTML would hold it. The longest come first."""
    patterns = {}
    for text in secrets:
        is_word = len(text) < 4 or (text.isalpha() and not _is_distinctive(text))
        in_urls = (quote(text, safe=""), quote(text, safe="!'()*"), quote_plus(text))
        for spelling in (text, *in_urls, json.dumps(text, ensure_ascii=False)[1:-1], html.escape(text)):
            patterns[spelling] = _AS_A_WORD.format(re.escape(spelling)) if is_word else re.escape(spelling)
    return "|".join(patterns[spelling] for spelling in sorted(patterns, key=len, reverse=True)) or "(?!)"


def _is_choice(annotation: Any) -> bool:
    """Whether the field holds only words of our own."""
    parts = [part for part in get_args(annotation) if part is not type(None)]
    return get_origin(annotation) is Literal or (bool(parts) and all(map(_is_choice, parts)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts_in(child)
