"""Finds the few elements of an HTML document that can affect its tools. Pure."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import islice

MAX_ELEMENTS = 5000
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+"""
# Parsing a whole page costs many times more than fetching it, so this picks out what the parser is given.
# No branch can fail once it has started, which keeps the time linear on broken HTML.
_RELEVANT = re.compile(
    rf"""<(?:
        (?P<inert>!--.*?(?:-->|\Z)|(?P<container>style|title|textarea|noscript)(?=[\s>]).*?(?:</(?P=container)|\Z))
        | script(?=[\s>]).*?(?:</script\s*>|\Z)
        | (?P<form>form(?=[\s>]){_ATTRIBUTES})
        | (?:meta|link|base|iframe)(?=[\s/>]){_ATTRIBUTES}>?
    )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_FORM_END = re.compile(r"</form\s*>|\Z", re.IGNORECASE)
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


def relevant_elements(html: str) -> list[Element]:
    """The meta, link, base, iframe and script elements, and each tool form with all that is in it."""
    elements: list[Element] = []
    for markup, in_head in islice(_fragments(html), MAX_ELEMENTS):
        parser = _Parser(in_head)
        # HTMLParser raises this for a `<![` that it does not know.
        with contextlib.suppress(AssertionError):
            parser.feed(markup)
        elements += parser.elements
    return elements


def _fragments(html: str) -> Iterator[tuple[str, bool]]:
    position, in_head = 0, True
    while match := _RELEVANT.search(html, position):
        in_head = in_head and not _ENDS_HEAD.search(html, position, match.start())
        position = match.end()
        if match["form"]:
            if "toolname" not in match["form"].lower():
                continue
            end = _FORM_END.search(html, position)
            position = end.end() if end else position
        if not match["inert"]:
            yield html[match.start() : position], in_head


class _Parser(HTMLParser):
    def __init__(self, in_head: bool) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self._in_head = in_head
        self._in_tool_form = False
        self._taking_text: Element | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # As in a browser, the first of two attributes with one name counts.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        self._in_tool_form |= tag == "form" and "toolname" in attributes
        self.elements.append(Element(tag, attributes, self._in_head, self._in_tool_form))
        if tag in ("script", "label", "option"):
            self._taking_text = self.elements[-1]

    def handle_endtag(self, tag: str) -> None:
        if self._taking_text and tag in (self._taking_text.tag, "select"):
            self._taking_text = None

    def handle_data(self, data: str) -> None:
        if self._taking_text:
            self._taking_text.text += data
