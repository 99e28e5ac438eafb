"""The llms.txt audit."""

import re
from collections.abc import Iterator

from auditor.model.evidence import Fetched
from auditor.rules.agentic.result import NOT_APPLICABLE, Result, answered_by_catch_all, pass_unless

_MIN_CHARACTERS = 50
_PAGE_TAGS = ("!doctype", "html", "head", "body", "meta", "title", "script", "style", "link")


def llms_txt(file: Fetched | None) -> Result:
    if file is None or (file.status and 400 <= file.status < 500 and file.status != 429):
        return NOT_APPLICABLE
    if file.is_catch_all:
        return answered_by_catch_all(file)
    return pass_unless(f"{file.url}{fault}." for fault in _faults(file))


def _faults(file: Fetched) -> Iterator[str]:
    if file.status is None or file.status >= 400:
        yield f" could not be read: {file.error or f'HTTP {file.status}'}"
    elif _is_html(file):
        yield ", line 1, is HTML, not Markdown"
    else:
        lines = file.text.splitlines()
        if not any(re.match(r"#\s+.", line.lstrip()) for line in lines):
            yield ', line 1, should be a heading like "# Name"'
        if not any(map(_has_link, lines)):
            yield " has no line with a Markdown link like [Catalog](https://…)"
        if len(file.text) < _MIN_CHARACTERS:
            yield f" has {len(file.text)} characters, fewer than {_MIN_CHARACTERS}"


def _is_html(file: Fetched) -> bool:
    """Some servers label Markdown as HTML, so the type counts only if the body starts like a page."""
    start = re.match(r"<(!?\w+)\s*(\w*)", file.text.lstrip().lower())
    if start is None:
        return False
    is_document = start[1] == "html" or start.groups() == ("!doctype", "html")
    return is_document or (start[1] in _PAGE_TAGS and "html" in file.content_type.lower())


def _has_link(line: str) -> bool:
    """In linear time, whatever the line."""
    before_last_bracket = line[: max(line.rfind(")"), 0)]
    return re.search(r"\[[^\[\]]+\]\([^)]", before_last_bracket) is not None
