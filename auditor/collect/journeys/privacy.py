"""Keeping a journey's captured values out of the evidence. A site repeats them in its addresses and its errors."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

from auditor.config.placeholders import as_text
from auditor.model.tools import Tool
from auditor.model.visit import Visit
from auditor.web.urls import is_web, origin_of, path_of, without_query

_MAX_PARTS = 1000
_MAX_CHARACTERS = 200
# A shorter value also occurs by chance inside other words and numbers.
_DISTINCTIVE_CHARACTERS = 6
_ID = re.compile(r"^(?=.{4}).*[\d@]", re.DOTALL)
_WORD = re.compile(r"[\w@+]+(?:[.-][\w@+]+)*")
_RESULT_CHARACTERS = 200_000
_VALUE_KEYWORDS = ("const", "enum", "default", "example", "examples")


def ids_in(result: str) -> set[str]:
    """The words that look like an ID or a mail address. The page that a call leads to often has one in its path."""
    return {word.lower() for word in _WORD.findall(result[:_RESULT_CHARACTERS]) if _ID.search(word)}


class Mask:
    """Writes `{{name}}` where the value of that name was, and `{{...}}` for a result's other IDs in a path."""

    def __init__(self, captured: Mapping[str, object], returned_ids: Collection[str] = ()) -> None:
        self._returned_ids = returned_ids
        self._names = {
            spelling.lower(): name
            for name, value in captured.items()
            for part in _parts(value)[:_MAX_PARTS]
            for spelling in _spellings(part)
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_as_pattern, longest_first)) or "(?!)", re.IGNORECASE)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: f"{{{{{self._name_of(match[0])}}}}}", text)

    def url(self, url: str) -> str:
        """Without the query, where any part of a result may be."""
        if not is_web(url):
            return self.text(without_query(url))
        path = path_of(without_query(url))
        masked = self.text(unquote(path))
        # A script's folder is often that of the pictures in a result, and is nobody's private data.
        if not path.endswith((".js", ".mjs")):
            masked = _WORD.sub(self._unless_returned, masked)
        return origin_of(url) + (path if masked == unquote(path) else masked)

    def tool(self, tool: Tool) -> Tool:
        places = {"frame": self.url(tool.frame), "script": tool.script and self.url(tool.script)}
        texts = {"title": tool.title and self._ids(tool.title), "description": self._ids(tool.description)}
        return tool.model_copy(update=places | texts)

    def schemas(self, tool: Tool) -> Tool:
        """Only for a tool that came after the capture. Any other would seem to change when the journey stops early."""
        schemas = {key: self._in_schema(getattr(tool, key)) for key in ("input_schema", "output_schema")}
        return tool.model_copy(update=schemas)

    def visit(self, visit: Visit) -> Visit:
        frames = [
            frame.model_copy(
                update={
                    "url": self.url(frame.url),
                    "src": frame.src and self.url(frame.src),
                    "tools": list(map(self.tool, frame.tools)),
                    "blocked_scripts": [
                        each.model_copy(update={"url": each.url and self.url(each.url)})
                        for each in frame.blocked_scripts
                    ],
                }
            )
            for frame in visit.frames
        ]
        return visit.model_copy(
            update={
                "frames": frames,
                "tools_on_the_way": list(map(self.tool, visit.tools_on_the_way)),
                "scripts": [each.model_copy(update={"url": self.url(each.url)}) for each in visit.scripts],
                # The probe asks for these, so one with a masked part is of no use.
                "scripts_on_the_way": [url for url in visit.scripts_on_the_way if not self._is_private(url)],
                "refused_requests": [
                    each.model_copy(update={"url": self.url(each.url)}) for each in visit.refused_requests
                ],
                "errors": [
                    each.model_copy(update={"url": self.url(each.url), "message": self.text(each.message)})
                    for each in visit.errors
                ],
                "form_issues": [
                    each.model_copy(update={"element": self.text(each.element)}) for each in visit.form_issues
                ],
                "landmarks": visit.landmarks.model_copy(
                    update={"plain_forms": list(map(self.text, visit.landmarks.plain_forms))}
                ),
            }
        )

    def _in_schema(self, value: object) -> object:
        """A list of values goes whole, or a fixed one would seem to change with what was captured."""
        if isinstance(value, dict):
            return {key: self._in_schema(each) for key, each in value.items() if not self._lists_an_id(key, each)}
        if isinstance(value, list):
            return list(map(self._in_schema, value))
        return self._ids(value) if isinstance(value, str) else value

    def _lists_an_id(self, keyword: str, value: object) -> bool:
        if keyword in ("oneOf", "anyOf") and isinstance(value, list):
            keyword, value = "enum", [member.get("const") for member in value if isinstance(member, dict)]
        is_values = keyword in _VALUE_KEYWORDS and not isinstance(value, dict)
        return is_values and any(self._ids(part) != part for part in _parts(value))

    def _is_private(self, url: str) -> bool:
        return self.url(url) != without_query(url) or self.text(url) != url

    def _unless_returned(self, word: re.Match[str]) -> str:
        return "{{...}}" if word[0].lower() in self._returned_ids else word[0]

    def _ids(self, text: str) -> str:
        """A word or a small number may be in a fixed text by chance, so only what looks like an ID is replaced."""
        return self._pattern.sub(lambda match: self.text(match[0]) if _ID.search(match[0]) else match[0], text)

    def _name_of(self, found: str) -> str:
        return self._names.get(found.lower()) or self._names.get(found[:_MAX_CHARACTERS].lower(), "captured")


def _parts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [part for child in (value.values() if isinstance(value, dict) else value) for part in _parts(child)]
    return [] if value is None or isinstance(value, bool) or not as_text(value).strip() else [as_text(value)]


def _spellings(text: str) -> Iterator[str]:
    escaped = (json.dumps(text, ensure_ascii=each)[1:-1] for each in (True, False))
    in_url = text.encode(errors="replace")
    for spelling in (text, *escaped, quote(in_url, safe=""), quote_plus(in_url)):
        yield spelling[:_MAX_CHARACTERS]


def _as_pattern(spelling: str) -> str:
    if len(spelling) == _MAX_CHARACTERS:
        # This is only the start of the value, so all that follows goes too.
        return f"{re.escape(spelling)}(?s:.*)"
    if len(spelling) >= _DISTINCTIVE_CHARACTERS or not spelling.isascii():
        return re.escape(spelling)
    return f"(?<![a-z0-9]){re.escape(spelling)}(?![a-z0-9])"
