"""Which parts of a field differ between two of its values."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from auditor.diff.normal_form import LOWER_BOUNDS, UPPER_BOUNDS

ENUM_VALUES, ENUM_NAMES = "its values", "its values without a digit"
_PLACEHOLDER = "\0"
_MAX_WORDS_IN_PART, _MAX_WORDS_IN_ENUM_VALUE, _MAX_COMPARED_TOKENS = 4, 12, 300
_DATE_WORDS = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    "|Nov(?:ember)?|Dec(?:ember)?|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
)
_UNITS = r"(?:second|minute|hour|day|week|month|year)s?|[ap]m|[AP]M|[ap]\.m\.|UTC|GMT"
# Only ASCII letters join a digit in an ID, because some languages write a whole sentence without a space.
_WORD = re.compile(r"[A-Za-z\d_-]+")
_TOKEN = re.compile(rf"[ap]\.m\.|{_WORD.pattern}|\S")
_DATE_WORD, _UNIT = re.compile(_DATE_WORDS), re.compile(_UNITS)
_WITHIN_VALUE = re.compile(r"[.,:/+']|,?\s")
_BEFORE_TIME = re.compile(r"at \d\d?:\d\d")
_PLURAL_ENDING = re.compile(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$")
_PLURAL_OF_Y = re.compile(r"(?<=..[clnprt])ies$")
_SINGULAR_VERBS = {"are": "is", "have": "has", "were": "was"}
_MAX_WORDS_TO_NOUN = 3
_MAX_ID_LENGTH = 128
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


class _Token(NamedTuple):
    text: str
    """For a number, date or ID, this is the placeholder."""
    value: str = ""


def changed_parts(keyword: str, before: str, after: str) -> list[Part]:
    if keyword == "enum":
        return _enum_parts(set(before.split("\n")) - {""}, set(after.split("\n")) - {""})
    if not (before and after):
        return [REWORDING]
    is_short = all(len(each.split()) <= _MAX_WORDS_IN_PART and len(each) <= _MAX_ID_LENGTH for each in (before, after))
    if keyword in (*LOWER_BOUNDS, *UPPER_BOUNDS) or (keyword in ("default", "examples") and is_short):
        return [Part("its value")]
    return list(_text_parts(_tokens(before), _tokens(after))) or [REWORDING]


def wording(text: str) -> str:
    """The text with a placeholder for each number, date and ID."""
    return " ".join(token.text for token in _tokens(text))


def phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of three tokens in the text's wording."""
    words = [token.text for token in _tokens(text)]
    return set(zip(words, words[1:], words[2:], strict=False))


def _enum_parts(before: set[str], after: set[str]) -> list[Part]:
    """An enum of live IDs may also have fixed values such as "any", so values without a digit are a part too."""
    if any(len(value.split()) > _MAX_WORDS_IN_ENUM_VALUE for value in after - before):
        return [REWORDING]
    if before and after and not _json_types(before) & _json_types(after):
        return [REWORDING]
    parts = [Part(ENUM_VALUES)]
    if not all(map(_has_digit, before ^ after)):
        parts.append(Part(ENUM_NAMES))
    if not after:
        parts.append(Part("having no value"))
    return parts


def _json_types(values: set[str]) -> set[str]:
    """Each value is JSON, so its first character shows its type. All numbers have one type."""
    return {"0" if value[0] in "-0123456789" else value[0] for value in values}


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _tokens(text: str) -> list[_Token]:
    """Words, marks and values. One value may be several words, such as `Sat, 26 Dec 2026` or `3 minutes`."""
    tokens: list[_Token] = []
    value_start, value_end, value_index = 0, 0, 0
    for match in _TOKEN.finditer(text):
        word = match.group()
        is_near = 0 < value_end < match.start() <= value_end + 2
        follows_value = is_near and bool(_WITHIN_VALUE.fullmatch(text, value_end, match.start()))
        is_value = (_has_digit(word) and len(word) <= _MAX_ID_LENGTH) or _DATE_WORD.fullmatch(word)
        has_room = match.end() - value_start <= _MAX_ID_LENGTH
        is_unit = _UNIT.fullmatch(word) or _BEFORE_TIME.match(text, match.start())
        if follows_value and has_room and (is_value or is_unit):
            del tokens[value_index:]
        elif is_value:
            value_start = match.start()
        else:
            # "There is 1 free seat" and "There are 2 free seats" have the same wording.
            since_value = [token.text for token in tokens[value_index + 1 : value_index + 1 + _MAX_WORDS_TO_NOUN]]
            is_counted = value_end and len(since_value) < _MAX_WORDS_TO_NOUN and all(map(str.isalpha, since_value))
            tokens.append(_Token(_SINGULAR_VERBS.get(word) or (_singular(word) if is_counted else word)))
            continue
        value_end, value_index = match.end(), len(tokens)
        tokens.append(_Token(_PLACEHOLDER, text[value_start:value_end]))
    return tokens


def _singular(word: str) -> str:
    return word if word in _SINGULAR_VERBS.values() else _PLURAL_ENDING.sub("", _PLURAL_OF_Y.sub("y", word))


def _text_parts(old: list[_Token], new: list[_Token]) -> Iterator[Part]:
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
        if operation == "replace" and words <= _MAX_WORDS_IN_PART and not ends_sentence:
            yield Part(new_names.get(start) or _name(new_words, start, end), words)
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
        if word == _PLACEHOLDER:
            name = _name(words, index, index + 1)
            seen[name] += 1
            names[index] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _name(words: list[str], start: int, end: int) -> str:
    neighbourhood = [*words[max(start - 1, 0) : start], "…", *words[end : end + 1]]
    return '"' + " ".join(word[:40] for word in neighbourhood).replace(_PLACEHOLDER, "…") + '"'
