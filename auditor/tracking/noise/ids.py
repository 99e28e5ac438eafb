"""Random IDs that no digit gives away. They show when two texts are compared, as an ID keeps its length."""

import re
from collections.abc import Iterator

from auditor.tracking.noise.tokens import BASE64, WORD

_MIN_LENGTH, _MIN_LENGTH_OF_LETTERS = 4, 8
_MAX_COMPARED = 50
_SEPARATOR = re.compile(r"[+/=]")


def replaced_ids(before: str, after: str) -> set[str]:
    """The IDs of both texts that seem to have replaced each other."""
    words = [pair for pair in _replacements(WORD, before, after) if _are_ids(*pair)]
    # A path has slashes too, but its unchanged segments show that it is not one random value.
    encoded = [pair for pair in _replacements(BASE64, before, after) if _are_ids(*pair) and not _share_segment(*pair)]
    return {each for pair in (*words, *encoded) for each in pair}


def _replacements(pattern: re.Pattern[str], before: str, after: str) -> Iterator[tuple[str, str]]:
    old, new = set(pattern.findall(before)), set(pattern.findall(after))
    removed, added = old - new, new - old
    if max(len(removed), len(added)) <= _MAX_COMPARED:
        yield from ((one, other) for one in removed for other in added)


def _are_ids(one: str, other: str) -> bool:
    if _may_be_word(one) and _may_be_word(other):
        return len(one) == len(other) >= _MIN_LENGTH_OF_LETTERS
    # A random number has fewer digits now and then.
    shorter, longer = sorted((len(one), len(other)))
    return shorter >= _MIN_LENGTH and longer - shorter <= shorter // 5 and not (one.isdecimal() or other.isdecimal())


def _may_be_word(text: str) -> bool:
    return all(part.isalpha() and (part.islower() or part.istitle()) for part in re.split(r"[-_/]", text))


def _share_segment(one: str, other: str) -> bool:
    shared = set(_SEPARATOR.split(one)) & set(_SEPARATOR.split(other))
    return any(len(segment) > 2 for segment in shared)
