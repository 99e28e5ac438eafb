"""A site's regular expressions. They run in Rust's engine, whose time is linear, and never in Python's."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from pydantic_core import SchemaError, SchemaValidator, core_schema

_MAX_PATTERN, _MAX_TEXT, _MAX_REPEATS = 1000, 10_000, 100
# In JavaScript these mean ASCII only.
_CLASSES = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[0-9A-Za-z_]", r"\W": "[^0-9A-Za-z_]", r"\b": r"(?-u:\b)"}
_CLASSES |= {r"\<": "<", r"\>": ">"}
_ESCAPE = re.compile(r"\\.")
_READ_DIFFERENTLY = re.compile(r"&&|--|~~|\[\^?\]|\[[^\]]*\[")
_ATOM = re.compile(r"(\\[pP]\{\w+\}|\\.|\[(?:\\.|[^\]\\])*\]|[^^$])(?:([?*+])|\{(\d{1,9})(,?)(\d{0,9})\})?\??")
_INNERMOST_GROUP = re.compile(r"(?<!\\)\((?:\?:)?((?:\\.|[^()\\])*)\)(?:[?*+]|\{[\d,]+\})?")
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "


def matches(pattern: str, text: str) -> bool | None:
    """None if that engine cannot run the pattern as JavaScript would, as with a lookahead."""
    validator = _compiled(pattern) if len(text) <= _MAX_TEXT else None
    return validator.isinstance_python(text) if validator else None


def examples(pattern: str) -> set[str]:
    """A few short and long texts that match. They can show that another pattern lacks something, never the opposite."""
    if _compiled(pattern) is None:
        return set()
    guesses = ("".join(_guess(pattern, *ends)) for ends in product((0, -1), repeat=3))
    return {guess for guess in guesses if matches(pattern, guess)}


def _guess(pattern: str, branch: int, character: int, length: int) -> Iterator[str]:
    """Each index says whether to take the first or the last choice."""
    replaced = 1
    while replaced:
        pattern, replaced = _INNERMOST_GROUP.subn(lambda group: group[1].split("|")[branch], pattern)
    for atom, sign, least, comma, most in _ATOM.findall(pattern.split("|")[branch]):
        repeats = {"?": (0, 1), "*": (0, 20), "+": (1, 20), "": (1, 1)}[sign]
        if least:
            repeats = (int(least), int(most) if most else int(least) + 20 * bool(comma))
        is_literal = len(atom) == 1 and atom != "."
        choices = [] if is_literal else [each for each in _CHARACTERS if matches(atom, each)]
        yield (choices or [atom])[character] * min(repeats[length], _MAX_REPEATS)


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> SchemaValidator | None:
    # Rust has nested classes and operators on them, where JavaScript has plain characters.
    if len(pattern) > _MAX_PATTERN or _READ_DIFFERENTLY.search(_ESCAPE.sub("x", pattern)):
        return None
    translated = _ESCAPE.sub(lambda escape: _CLASSES.get(escape[0], escape[0]), pattern)
    try:
        return SchemaValidator(core_schema.str_schema(pattern=translated, regex_engine="rust-regex"))
    except (SchemaError, UnicodeError):
        return None
