"""A tool's definition, or the difference between two, as lines of JSON."""

import difflib
import json
from typing import NamedTuple

from auditor.model.tools import Definition

_MAX_LINES = 1500


class Line(NamedTuple):
    sign: str
    indent: int
    text: str


class Listing(NamedTuple):
    lines: list[Line]
    left_out: int
    """How many lines of the definition were not read."""


def definition_lines(new: Definition, old: Definition | None = None, *, full: bool = False) -> Listing:
    """Comparing very long definitions is slow, so only their start is read unless `full` is asked for."""
    after, before = _json_lines(new), _json_lines(old) if old else []
    longest = max(len(before), len(after))
    limit = longest if full else _MAX_LINES
    lines = _diff(before[:limit], after[:limit]) if old else [f" {line}" for line in after[:limit]]
    return Listing([_parsed(line) for line in lines], max(longest - limit, 0))


def _json_lines(definition: Definition) -> list[str]:
    shown = definition.model_dump(exclude_none=True)
    return json.dumps(shown, indent=2, sort_keys=True, ensure_ascii=False).split("\n")


def _diff(before: list[str], after: list[str]) -> list[str]:
    # Without commas, so that a line does not differ just because it has become the last.
    before, after = ([line.removesuffix(",") for line in lines] for lines in (before, after))
    without_header = list(difflib.unified_diff(before, after, n=4, lineterm=""))[3:]
    return [" …" if line.startswith("@@") else line for line in without_header]


def _parsed(line: str) -> Line:
    text = line[1:].lstrip(" ")
    return Line(line[0], len(line) - 1 - len(text), text)
