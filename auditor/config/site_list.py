"""A list of sites as a text or CSV file."""

import csv
import io
import re
from pathlib import Path

from auditor.config.files import ConfigError, read_text
from auditor.model.base import Json
from auditor.parsing.urls import host_of, is_local, normalize_url

_URL_HEADINGS = ("url", "origin", "website", "domain", "site", "host")

Row = tuple[int, list[str]]


def read_site_list(path: Path) -> list[Json]:
    """A table for each site in the file, with its `url` and any `tags`."""
    text = read_text(path)
    try:
        rows, url_column, tags_column = _table(text)
    except csv.Error as error:
        raise ConfigError(f"{path}: {error}") from None
    sites: dict[str, list[str]] = {}
    for line, cells in rows:
        if url_column is None:
            addresses = [url for url in map(_as_url, cells) if url]
            if len(addresses) > 1:
                raise ConfigError(f"{path}, line {line}: several addresses; put one on a line, or head a column url")
            url = addresses[0] if addresses else None
        else:
            url = _as_url(_cell(cells, url_column))
        if url is None:
            raise ConfigError(f"{path}, line {line}: no web address like shop.example; start a comment with #")
        sites.setdefault(url, []).extend(tag.strip() for tag in re.split(r"[,;|]", _cell(cells, tags_column)))
    if not sites:
        raise ConfigError(f"{path}: lists no site")
    return [{"url": url, "tags": list(dict.fromkeys(filter(None, tags)))} for url, tags in sites.items()]


def _table(text: str) -> tuple[list[Row], int | None, int | None]:
    """The data rows, and the columns of URLs and tags if a header names them. Titles above it are skipped."""
    readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    for rows in readings:
        for index, (_, cells) in enumerate(rows):
            if any(map(_as_url, cells)):
                break
            # "Site URLs" heads a column of URLs.
            headings = [re.split(r"[\s_]+", cell.lower())[-1].removesuffix("s") for cell in cells]
            named = [headings.index(name) for name in _URL_HEADINGS if name in headings]
            below = [row for row in rows[index + 1 :] if row[1] != cells]
            for column in named:
                if below and _as_url(_cell(below[0][1], column)):
                    return below, column, headings.index("tag") if "tag" in headings else None
    return max(readings, key=lambda rows: sum(any(map(_as_url, cells)) for _, cells in rows[:50])), None, None


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [re.sub(r"\s+#\s.*", "", cell).strip() for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells) and not re.match(r"#.|sep=", cells[0])]


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _as_url(cell: str) -> str | None:
    """A lone word or number is a valid host name, but in a list it is a heading, a note or a count."""
    try:
        url = normalize_url(cell)
    except ValueError:
        return None
    host = host_of(url)
    plausible = "://" in cell or is_local(host) or re.search(r"\.[a-z][\w-]+\.?$|^\d+(\.\d+){3}$", host)
    return url if plausible and not re.search(r"\s", cell) else None
