"""Finds the few elements of an HTML document that can affect its tools. Pure."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import islice
from typing import NamedTuple

MAX_ELEMENTS = 5000
MAX_PARSED_CHARACTERS = 500_000
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+"""
# Parsing a whole page costs many times more than fetching it, so this picks out what the parser is given.
# The lookahead passes over most tags quickly, and the first two branches match text that is not markup.
# No branch can fail once it has started, which keeps the time linear on broken HTML.
_RELEVANT = re.compile(
    rf"""<(?=!|[a-z]{{4}})(?:
        !--.*?(?:-->|\Z)
        | (?P<text_only>style|title|textarea|noscript)(?=[\s>]).*?(?:</(?P=text_only)|\Z)
        | (?P<script>script(?=[\s>]){_ATTRIBUTES}>?)(?P<code>.*?)(?:</script|\Z)
        | (?P<form>form(?=[\s>]){_ATTRIBUTES})
        | (?P<tag>meta|link|base|iframe)(?=[\s/>]){_ATTRIBUTES}>?
    )""",
    re.ASCII | re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_REQUIRED_TEXT = {"meta": "http-equiv", "link": "modulepreload"}
_FORM_END = re.compile(r"</form", re.IGNORECASE)
_ENDS_HEAD = re.compile(r"<(?!html|head\b)[a-z]", re.IGNORECASE)


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    in_head: bool
    in_tool_form: bool
    text: str = ""
    """The content of a script, label or option."""

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")


class Fragment(NamedTuple):
    markup: str
    in_head: bool
    code: str = ""
    """The content of a script, which needs no parsing."""


def relevant_fragments(html: str) -> list[Fragment]:
    """The markup of each base, iframe and script element, each tool form, and the meta and link tags that matter."""
    return list(islice(_fragments(html), MAX_ELEMENTS))


def elements_of(fragments: Iterable[Fragment]) -> list[Element]:
    elements: list[Element] = []
    characters_left = MAX_PARSED_CHARACTERS
    for fragment in fragments:
        parser = _Parser(fragment)
        # HTMLParser raises this for a `<![` that it does not know.
        with contextlib.suppress(AssertionError):
            parser.feed(fragment.markup[:characters_left])
        characters_left = max(characters_left - len(fragment.markup), 0)
        elements += parser.elements
    return elements


def _fragments(html: str) -> Iterator[Fragment]:
    position, in_head = 0, True
    while match := _RELEVANT.search(html, position):
        in_head = in_head and not _ENDS_HEAD.search(html, position, match.start())
        position = match.end()
        if match["script"]:
            yield Fragment(f"<{match['script']}", in_head, match["code"])
        elif match["tag"] and _REQUIRED_TEXT.get(match["tag"].lower(), "") in match[0].lower():
            yield Fragment(match[0], in_head)
        elif match["form"] and "toolname" in match["form"].lower():
            end = _FORM_END.search(html, position)
            position = end.end() if end else len(html)
            yield Fragment(html[match.start() : position], in_head)


class _Parser(HTMLParser):
    def __init__(self, fragment: Fragment) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self._fragment = fragment
        self._in_tool_form = False
        self._taking_text: Element | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # As in a browser, the first of two attributes with one name counts.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        self._in_tool_form |= tag == "form" and "toolname" in attributes
        self.elements.append(Element(tag, attributes, self._fragment.in_head, self._in_tool_form, self._fragment.code))
        if tag in ("label", "option"):
            self._taking_text = self.elements[-1]

    def handle_endtag(self, tag: str) -> None:
        if self._taking_text and tag in (self._taking_text.tag, "select"):
            self._taking_text = None

    def handle_data(self, data: str) -> None:
        if self._taking_text:
            self._taking_text.text += data
