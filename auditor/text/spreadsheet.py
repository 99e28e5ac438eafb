"""CSV that a spreadsheet opens as it is meant, and in which no cell runs as a formula."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import TextIO

from auditor.model.base import Json
from auditor.text.sentences import printable

_MAX_CELL_LENGTH = 32_000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Json]) -> None:
    # The BOM makes Excel read UTF-8. Quotes keep a cell whole where the separator is a semicolon.
    file.write("\ufeff")
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if value is None or isinstance(value, int | float):
        return value
    text = printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:_MAX_CELL_LENGTH]
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
