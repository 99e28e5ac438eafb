"""A text in any language as words and values. A value is a number, a date or an ID."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

from auditor.model.noise import Shape

# The file has the names of months, weekdays and units of time in 29 languages. After an empty line follow the words
# that belong to a date only if they stand beside one, such as "ago".
_TIME_WORDS, _LINKS = (
    set(part.split()) for part in (files(__package__) / "date_words.txt").read_text("utf-8").split("\n\n")
)
_MARKS = ".,:/'\u2019+-"
_NUMBER = re.compile(r"[+\u2212-]?\d+(?:(?:[.,:/'\u2019-]|,?\s)\d+){0,30}(?!-?[A-Za-z\d_])")
_NUMERIC_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d|\d:\d\d|\d[./]\d\d?[./]\d{4}")
_NAME = r"[^\s\d,.:;!?]{1,30}(?: [^\s\d,.:;!?]{1,30}){0,3}"
# Chinese and Japanese have no spaces, so each of their characters is a word by itself.
_LETTER = r"[^\s\d!-@\[-`{-\u00bf\u060c\u2000-\u2bff\u2e80-\u9fff\uff00-\uffef]"
_WORD = re.compile(
    # A list such as "In stock: green tea, mate." is one word, so that its place is the same whatever its length.
    rf"(?<=: ){_NAME}(?:, {_NAME}){{1,50}}(?=[.;!?]|$)"
    # Base64 has more capitals than a path has.
    r"|(?=(?:[a-z\d+/_-]{0,24}[A-Z]){4})[A-Za-z\d+/_-]{16,}={0,2}"
    rf"|{_NUMBER.pattern}|(?=[A-Za-z_-]{{0,64}}\d)[A-Za-z\d_-]+"
    rf"|(?:{_LETTER}|[_-])*{_LETTER}[_-]*|[_-]+|\S"
)
_ID = re.compile(r"[A-Za-z\d+/=_-]+")
_HEXADECIMAL = re.compile(r"[\da-f]+|[\dA-F]+")
_SENTENCE_IN_ID = re.compile(r"(?:(?<![A-Za-z\d])[A-Za-z][a-z]{2,15}[-_/]+){3}")
_MIN_ID, _MIN_LETTERS_IN_ID, _MAX_ID_IN_DATE = 4, 8, 8


class Word(NamedTuple):
    text: str
    is_value: bool = False

    @property
    def outline(self) -> str:
        """The same for all values."""
        return "\0" if self.is_value else self.text


def words_of(text: str) -> list[Word]:
    """A date is one value, though it may be written in several words, as `Sat, 26 Dec 2026` is."""
    words: list[Word] = []
    for may_be_date, group in groupby(_WORD.finditer(text), key=lambda match: _may_be_in_date(match[0])):
        run = list(group)
        inner = [index for index, match in enumerate(run) if match[0] not in _MARKS]
        if may_be_date and inner and is_date(date := text[run[inner[0]].start() : run[inner[-1]].end()]):
            words += [*_plain(run[: inner[0]]), Word(date, is_value=True), *_plain(run[inner[-1] + 1 :])]
        else:
            words += _plain(run)
    return words


def wording(text: str) -> str:
    """The text without its values."""
    return " ".join(word.outline for word in words_of(text))


def is_date(text: str) -> bool:
    words = _WORD.findall(text)
    is_timely = _NUMERIC_DATE.search(text) or not _TIME_WORDS.isdisjoint(map(str.lower, words))
    return bool(is_timely) and all(map(_may_be_in_date, words))


def shape_of(old: str, new: str) -> Shape:
    """What two texts that replace each other both are. A random ID gives itself away by keeping its length."""
    if is_date(old) or is_date(new):
        return "date" if is_date(old) and is_date(new) else "words"
    if _NUMBER.fullmatch(old) and _NUMBER.fullmatch(new):
        return "number"
    if not (_ID.fullmatch(old) and _ID.fullmatch(new)) or _SENTENCE_IN_ID.search(new):
        return "words"
    shorter, longer = sorted((len(old), len(new)))
    if any(has_digit(text) and not text.isdecimal() for text in (old, new)):
        return "id" if longer - shorter <= max(shorter // 5, has_digit(old) and has_digit(new)) else "words"
    if shorter != longer or shorter < _MIN_ID:
        return "words"
    if shorter >= _MIN_LETTERS_IN_ID or all(map(_HEXADECIMAL.fullmatch, (old, new))):
        return "id"
    return "words" if has_digit(old + new) else "letters"


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _may_be_in_date(word: str) -> bool:
    if has_digit(word):
        return len(word) <= _MAX_ID_IN_DATE or bool(_NUMBER.fullmatch(word) or _NUMERIC_DATE.match(word))
    return word in _MARKS or word.lower() in _TIME_WORDS or word.lower() in _LINKS


def _plain(matches: Sequence[re.Match[str]]) -> Iterator[Word]:
    return (Word(match[0], has_digit(match[0])) for match in matches)
