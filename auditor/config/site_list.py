"""A list of sites as a text or CSV file."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from auditor.config.files import ConfigError, read_text
from auditor.config.values import parse_duration, parse_name
from auditor.model.base import Json
from auditor.text.sentences import clip, listing, printable
from auditor.web.urls import host_of, is_local, normalize_url

log = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_URL_HEADINGS = ("url", "origin", "website", "domain", "site", "host")
# In order of preference. A heading such as "Contact name" is not the site's name.
_NAME_HEADINGS = ("name", "site name", "website name", "display name", "client name", "company name", "company")
_PARSERS: dict[str, Callable[[str], object]] = {"name": parse_name, "every": parse_duration}
_MAX_LOGGED_CELLS = 20


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without comments."""
    whole_cells: list[str]

    def cell(self, column: int | None, *, whole: bool = False) -> str:
        cells = self.whole_cells if whole else self.cells
        return cells[column].strip() if column is not None and column < len(cells) else ""


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    headings: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    """The column of each site key that a heading names."""


def read_site_list(path: Path) -> list[Json]:
    """A table for each site in the file, with its `url`, and its `tags`, `name` and `every` if it has them."""
    try:
        table = _table(read_text(path))
    except csv.Error as error:
        raise ConfigError(f"{path}: {error}") from None
    sites: dict[str, Json] = {}
    bad_cells = []
    for row in table.rows:
        url = _url_of(row, table, path)
        site = sites.setdefault(url, {"url": url})
        if tags := [tag.strip() for tag in re.split(r"[,;|]", row.cell(table.columns.get("tags"))) if tag.strip()]:
            site["tags"] = list(dict.fromkeys([*site.get("tags", []), *tags]))
        for key, parse in _PARSERS.items():
            # In a name, such as `Store # 12`, the sign starts no comment.
            if cell := row.cell(table.columns.get(key), whole=key == "name"):
                try:
                    site.setdefault(key, parse(cell))
                except ValueError as error:
                    bad_cells.append(f"{path}, line {row.line}: {key} is ignored: {clip(str(error), 200)}")
    if not sites:
        raise ConfigError(f"{path}: lists no site")
    _log_once(tuple(_warnings(path, table, bad_cells)))
    return list(sites.values())


def _warnings(path: Path, table: Table, bad_cells: list[str]) -> Iterator[str]:
    used = table.columns.values()
    if ignored := [
        clip(heading, 40) for column, heading in enumerate(table.headings) if heading and column not in used
    ]:
        yield f"{path}: these columns are ignored: {listing(ignored, 30)}. Only url, name, tags and every are read."
    yield from bad_cells[:_MAX_LOGGED_CELLS]
    if len(bad_cells) > _MAX_LOGGED_CELLS:
        yield f"{path}: {len(bad_cells) - _MAX_LOGGED_CELLS:,} more cells are ignored."


@lru_cache(maxsize=1)
def _log_once(warnings: tuple[str, ...]) -> None:
    """A running monitor reads the list again after each edit of the config."""
    for warning in warnings:
        log.warning("%s", printable(warning))


def _url_of(row: Row, table: Table, path: Path) -> str:
    cells = [row.cell(table.columns["url"])] if table.columns else row.cells
    urls = [url for url in map(_as_url, cells) if url]
    if len(urls) > 1:
        raise ConfigError(f"{path}, line {row.line}: several addresses; put one on a line, or head a column url")
    if not urls:
        raise ConfigError(f"{path}, line {row.line}: no web address like shop.example; start a comment with #")
    return urls[0]


def _table(text: str) -> Table:
    """Tries each delimiter. Without a header, the one that finds the most addresses wins."""
    readings = [_rows(text, delimiter) for delimiter in _DELIMITERS]
    for rows in readings:
        if table := _with_header(rows):
            return table
    return Table(max(readings, key=lambda rows: sum(map(_has_url, rows[:50]))))


def _with_header(rows: list[Row]) -> Table | None:
    """The header is a row that names a column of addresses. Titles above it, and its repeats, are skipped."""
    for index, header in enumerate(rows):
        if _has_url(header):
            break
        words = [re.split(r"[\s_-]+", cell.lower().rstrip(":* ")) for cell in header.cells]
        # Only the last word counts, so that "Site URLs" and "Check every" are understood.
        last_words = [each[-1].removesuffix("s") for each in words]
        url_columns = _columns(last_words, _URL_HEADINGS)
        if not url_columns:
            continue
        below = [row for row in islice(rows, index + 1, None) if row.cells != header.cells]
        candidates = {
            "url": [column for column in url_columns if not below or _as_url(below[0].cell(column))],
            "tags": _columns(last_words, ("tag",)),
            "every": _columns(last_words, ("every",)),
            "name": _columns([" ".join(each) for each in words], _NAME_HEADINGS),
        }
        if candidates["url"]:
            return Table(below, header.cells, {key: columns[0] for key, columns in candidates.items() if columns})
    return None


def _columns(headings: list[str], wanted: tuple[str, ...]) -> list[int]:
    return [headings.index(name) for name in wanted if name in headings]


def _rows(text: str, delimiter: str) -> list[Row]:
    """Without empty rows, comments, Excel's `sep=` line, and Markdown's fences."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = [
        Row(reader.line_num, [re.sub(r"\s#(\s.*|$)", "", cell).strip() for cell in cells], cells) for cells in reader
    ]
    return [row for row in rows if any(row.cells) and not _is_comment(row) and not re.match("sep=|```", row.cells[0])]


def _is_comment(row: Row) -> bool:
    """Before other cells, `#` heads a column of numbers, and `#1` is a number or starts a name."""
    first, *others = row.cells
    if first == "#":
        return not any(others)
    return first.startswith("#") and not (first[1].isdigit() and any(map(_as_url, others)))


def _has_url(row: Row) -> bool:
    return any(map(_as_url, row.cells))


def _as_url(cell: str) -> str | None:
    """A lone word or number is a valid host name, but in a list it is a heading, a note or a count."""
    try:
        url = normalize_url(cell)
    except ValueError:
        return None
    host = host_of(url)
    plausible = "://" in cell or is_local(host) or re.search(r"\.[a-z][\w-]+\.?$|^\d+(\.\d+){3}$", host)
    return url if plausible and not re.search(r"\s", cell) else None
