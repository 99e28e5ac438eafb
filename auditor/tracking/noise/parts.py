"""Which parts of a field differ between two of its values."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from auditor.schema.normal_form import LOWER_BOUNDS, UPPER_BOUNDS
from auditor.tracking.noise.ids import replaced_ids
from auditor.tracking.noise.tokens import MAX_VALUE_LENGTH, PLACEHOLDER, Token, has_digit, tokenize

ENUM_VALUES, ENUM_NAMES = "its values", "its values without a digit"
MAX_WORDS_IN_PART = 4
_MAX_WORDS_IN_ENUM_VALUE, _MAX_COMPARED_TOKENS = 12, 300
_SENTENCE_ENDS = frozenset(".!?;。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}")


class Part(NamedTuple):
    """A part that differs. In a text, it is named for the words on either side of it."""

    name: str
    words: int = 0
    """How many ordinary words it holds. With 0 it is a number, a date or an ID."""
    old_name: str | None = None
    """Its name in the old text, which differs if its neighbours changed too."""


REWORDING = Part("a rewording", words=10**6)
"""Stands for any difference that is more than a changed value. It is never learned."""


def changed_parts(keyword: str, before: str, after: str) -> list[Part]:
    if keyword == "enum":
        return _enum_parts(set(before.split("\n")) - {""}, set(after.split("\n")) - {""})
    if not (before and after):
        return [REWORDING]
    is_short = all(len(each.split()) <= MAX_WORDS_IN_PART and len(each) <= MAX_VALUE_LENGTH for each in (before, after))
    if keyword in (*LOWER_BOUNDS, *UPPER_BOUNDS) or (keyword in ("default", "examples") and is_short):
        return [Part("its value")]
    ids = replaced_ids(before, after)
    return list(_text_parts(tokenize(before, ids), tokenize(after, ids))) or [REWORDING]


def _enum_parts(before: set[str], after: set[str]) -> list[Part]:
    """An enum of live IDs may also have fixed values such as "any", so values without a digit are a part too."""
    if any(len(value.split()) > _MAX_WORDS_IN_ENUM_VALUE for value in after - before):
        return [REWORDING]
    if before and after and not _json_types(before) & _json_types(after):
        return [REWORDING]
    parts = [Part(ENUM_VALUES)]
    if not all(map(has_digit, before ^ after)):
        parts.append(Part(ENUM_NAMES))
    if not after:
        parts.append(Part("having no value"))
    return parts


def _json_types(values: set[str]) -> set[str]:
    """Each value is JSON, so its first character shows its type. All numbers have one type."""
    return {"0" if value[0] in "-0123456789" else value[0] for value in values}


def _text_parts(old: list[Token], new: list[Token]) -> Iterator[Part]:
    old_words, new_words = [token.text for token in old], [token.text for token in new]
    old_names, new_names = _value_names(old_words), _value_names(new_words)
    for operation, old_start, old_end, start, end in _alignment(old_words, new_words):
        if operation == "equal":
            for old_index, index in zip(range(old_start, old_end), range(start, end), strict=True):
                if old[old_index].value != new[index].value:
                    yield Part(new_names[index], old_name=old_names[old_index])
            continue
        words = max(old_end - old_start, end - start)
        ends_sentence = _SENTENCE_ENDS.intersection(old_words[old_start:old_end] + new_words[start:end])
        if operation == "replace" and words <= MAX_WORDS_IN_PART and not ends_sentence:
            yield Part(new_names.get(start) or _name_of_words(new_words, start, end), words)
        else:
            yield REWORDING


def _alignment(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """As the opcodes of difflib. Its time is quadratic, so long texts are aligned only if their wording is equal."""
    if old == new or max(len(old), len(new)) > _MAX_COMPARED_TOKENS:
        return [("equal" if old == new else "replace", 0, len(old), 0, len(new))]
    return list(SequenceMatcher(None, old, new, autojunk=False).get_opcodes())


def _value_names(words: list[str]) -> dict[int, str]:
    """The name of each value, by its position. Values with the same neighbours are numbered."""
    names, seen = {}, Counter[str]()
    for index, word in enumerate(words):
        if word == PLACEHOLDER:
            name = _name(words, index, index + 1)
            seen[name] += 1
            names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _name_of_words(words: list[str], start: int, end: int) -> str:
    """It is numbered if the same neighbours also enclose a few words earlier in the text."""
    earlier = sum(
        word == words[start - 1] and not set(words[end : end + 1]).isdisjoint(words[index + 2 :][:MAX_WORDS_IN_PART])
        for index, word in enumerate(words[: max(start - 1, 0)])
    )
    return _name(words, start, end) + (f" ({earlier + 1})" if earlier else "")


def _name(words: list[str], start: int, end: int) -> str:
    neighbourhood = [*words[max(start - 1, 0) : start], "…", *words[end : end + 1]]
    return '"' + " ".join(word[:40] for word in neighbourhood).replace(PLACEHOLDER, "…") + '"'
