"""A text as words, marks and values. A value is a number, a date or an ID."""

import re
from collections.abc import Collection, Iterator
from importlib.resources import files
from typing import NamedTuple

PLACEHOLDER = "\0"
MAX_VALUE_LENGTH = 128
"""So that a sentence without spaces cannot pass for a value."""

# Only ASCII letters join a digit in an ID, because some languages write a whole sentence without a space.
WORD = re.compile(r"[A-Za-z\d_-]+")
BASE64 = re.compile(r"[A-Za-z\d+/_-]+={0,2}")

_MONTHS_AND_WEEKDAYS = (files(__package__) / "date_words.txt").read_text(encoding="utf-8").split()
_LATIN_OR_CYRILLIC = "A-Za-z\u00c0-\u04ff"
_TIME_UNITS = "(?:second|minute|hour|day|week|month|year)s?"
_DATE_WORD = re.compile(
    rf"(?<![{_LATIN_OR_CYRILLIC}])"
    rf"(?:{'|'.join(_MONTHS_AND_WEEKDAYS)}|just now|yesterday|(?:an?|a few) {_TIME_UNITS} ago)"
    rf"(?![{_LATIN_OR_CYRILLIC}\d_-])"
)
_UNIT = re.compile(rf"{_TIME_UNITS}|ago|[ap]m|[AP]M|[ap]\.m\.|UTC|GMT")
_TOKEN = re.compile(rf"[ap]\.m\.|(?:[+\N{{MINUS SIGN}}](?=\d))?{WORD.pattern}|\S")
_NAME = r"[^\s\d,.:;!?]{1,30}(?: [^\s\d,.:;!?]{1,30}){0,3}"
# Such as "In stock: green tea, mate." It is one token, so that it is in the same place whatever its length.
_LIST_OF_NAMES = re.compile(rf"(?<=: ){_NAME}(?:, {_NAME}){{1,50}}(?=[.;!?]|$)")
_WITHIN_VALUE = re.compile(r"[.,:/']?|,?\s| de ")
_BEFORE_MONTH = ". "
_BEFORE_TIME = re.compile(r"at \d\d?:\d\d")
_PLURAL_ENDING = re.compile(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$")
_PLURAL_OF_Y = re.compile(r"(?<=..[clnprt])ies$")
_SINGULAR_VERBS = {"are": "is", "have": "has", "were": "was"}
_MAX_WORDS_TO_NOUN = 3


class Token(NamedTuple):
    text: str
    """For a value, this is the placeholder."""
    value: str = ""


def tokenize(text: str, ids: Collection[str] = ()) -> list[Token]:
    """One value may be several words, such as `Sat, 26 Dec 2026`. `ids` are values, whatever they look like."""
    tokens: list[Token] = []
    value_start, value_end, value_index = 0, 0, 0
    for match in _matches(text, ids):
        word, is_date = match.group(), match.re is _DATE_WORD
        is_value = is_date or word in ids or (has_digit(word) and len(word) <= MAX_VALUE_LENGTH)
        is_unit = _UNIT.fullmatch(word) or _BEFORE_TIME.match(text, match.start())
        has_room = value_end and match.end() - value_start <= MAX_VALUE_LENGTH
        if has_room and (is_value or is_unit) and _joins(text[value_end : match.start()], is_date):
            del tokens[value_index:]
        elif is_value:
            value_start = match.start()
        else:
            # "There is 1 free seat" and "There are 2 free seats" have the same wording.
            since_value = [token.text for token in tokens[value_index + 1 : value_index + 1 + _MAX_WORDS_TO_NOUN]]
            is_counted = value_end and len(since_value) < _MAX_WORDS_TO_NOUN and all(map(str.isalpha, since_value))
            tokens.append(Token(_SINGULAR_VERBS.get(word) or (_singular(word) if is_counted else word)))
            continue
        value_end, value_index = match.end(), len(tokens)
        tokens.append(Token(PLACEHOLDER, text[value_start:value_end]))
    return tokens


def wording(text: str) -> str:
    """The text with a placeholder for each value."""
    return " ".join(token.text for token in tokenize(text))


def phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of three tokens in the text's wording."""
    words = [token.text for token in tokenize(text)]
    return set(zip(words, words[1:], words[2:], strict=False))


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _matches(text: str, ids: Collection[str]) -> Iterator[re.Match[str]]:
    id_matches = {match.start(): match for match in BASE64.finditer(text) if match.group() in ids}
    position = 0
    while token := _TOKEN.search(text, position):
        start = token.start()
        match = id_matches.get(start) or _DATE_WORD.match(text, start) or _LIST_OF_NAMES.match(text, start) or token
        yield match
        position = match.end()


def _joins(gap: str, is_before_date_word: bool) -> bool:
    return bool(_WITHIN_VALUE.fullmatch(gap)) or (is_before_date_word and gap == _BEFORE_MONTH)


def _singular(word: str) -> str:
    return word if word in _SINGULAR_VERBS.values() else _PLURAL_ENDING.sub("", _PLURAL_OF_Y.sub("y", word))
