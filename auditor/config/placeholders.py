"""`{{name}}` in a step: a value that an earlier step has captured, or a date such as `{{today+14d}}`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from auditor.config.values import Secret

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s][^{}]*?)\s*\}\}")
_DATE = re.compile(r"today(?:\s*([+-])\s*(\d{1,4})d)?")
_QUOTED_IN_PATH = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def is_placeholder(value: object) -> bool:
    return isinstance(value, str) and bool(_PLACEHOLDER.fullmatch(value))


def names_in(value: object) -> Iterator[str]:
    """Of the placeholders in a text, or in the values of a list or a table."""
    if isinstance(value, str | Secret):
        yield from _PLACEHOLDER.findall(value if isinstance(value, str) else value.template)
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from names_in(child)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Values:
    """Fills in placeholders. Each text is read once, so a value that looks like a placeholder stays as it is."""

    captured: Mapping[str, object]
    today: date

    def in_data(self, template: object) -> Any:
        """A placeholder that stands alone keeps the JSON type of its value."""
        if isinstance(template, dict):
            return {key: self.in_data(child) for key, child in template.items()}
        if isinstance(template, list):
            return [self.in_data(child) for child in template]
        if isinstance(template, str) and (alone := _PLACEHOLDER.fullmatch(template)):
            return self._value(alone)
        return self.in_text(template) if isinstance(template, str | Secret) else template

    def in_text(self, template: str | Secret) -> str:
        if isinstance(template, str):
            return self._filled(template, as_text)
        # Every second part is a placeholder. The environment is read only for the others.
        parts = re.split(r"(\{\{[^{}]*\}\})", template.template)
        return "".join(self.in_text(part) if index % 2 else Secret(part).reveal() for index, part in enumerate(parts))

    def in_url(self, template: str) -> str:
        """A placeholder that stands alone is the whole address."""
        if is_placeholder(template):
            return self.in_text(template)
        return self._filled(template, lambda value: quote(as_text(value), safe=""))

    def in_regex(self, template: str) -> str:
        return self._filled(template, lambda value: re.escape(as_text(value)))

    def in_path(self, template: str) -> str:
        """Between quotes a value is text, and elsewhere it is a literal of its own type."""
        parts = _QUOTED_IN_PATH.split(template)
        return "".join(self._filled(part, _escaped if index % 2 else json.dumps) for index, part in enumerate(parts))

    def _filled(self, template: str, write: Callable[[object], str]) -> str:
        return _PLACEHOLDER.sub(lambda match: write(self._value(match)), template)

    def _value(self, placeholder: re.Match[str]) -> object:
        """Outside a journey nothing is captured, and a name is only text."""
        if day := _DATE.fullmatch(placeholder[1]):
            return (self.today + timedelta(days=int(f"{day[1] or ''}{day[2] or 0}"))).isoformat()
        return self.captured.get(placeholder[1], placeholder[0])


def _escaped(value: object) -> str:
    """For a JSONPath string in either kind of quotes."""
    return re.sub(r"""['"\\\x00-\x1f]""", lambda match: f"\\u{ord(match[0]):04x}", as_text(value))
