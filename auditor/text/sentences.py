"""Small helpers for the sentences in findings and alerts."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(items: Iterable[str], max_items: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(dict.fromkeys(items))
    if len(words) > max_items:
        words = [*words[:max_items], f"{len(words) - max_items:,} more"]
    all_but_last, last = ", ".join(words[:-1]), "".join(words[-1:])
    return f"{all_but_last} and {last}" if all_but_last and last else all_but_last or last


def printable(text: str) -> str:
    """One line in which control and invisible characters are written as <U+XXXX>, so that they have no effect."""
    line = re.sub(r"[\t\r\n ]+", " ", text)
    return line if line.isprintable() else "".join(map(_as_code_point, line))


def _as_code_point(character: str) -> str:
    is_invisible = unicodedata.category(character) in _INVISIBLE_CATEGORIES and character not in _JOINERS
    return f"<U+{ord(character):04X}>" if is_invisible else character


def span(seconds: float) -> str:
    """A length of time in its largest whole unit."""
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return count(int(seconds // size), unit)
    return count(int(seconds), "second")
