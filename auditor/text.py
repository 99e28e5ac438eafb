"""Small helpers for the sentences in findings and alerts."""

import re
import unicodedata
from collections.abc import Iterable

_UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(items: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(dict.fromkeys(items))
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def printable(text: str) -> str:
    """One line in which control and invisible characters are spelt out, so that none can act."""
    line = re.sub(r"[\t\r\n ]+", " ", text)
    return line if line.isprintable() else "".join(map(_spelt_out, line))


def _spelt_out(character: str) -> str:
    unseen = unicodedata.category(character) in _UNSEEN_CATEGORIES and character not in _JOINERS
    return f"<U+{ord(character):04X}>" if unseen else character


def span(seconds: float) -> str:
    """A length of time in its largest whole unit."""
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return count(int(seconds // size), unit)
    return count(int(seconds), "second")
