"""Which parts of a field differ between two of its values."""

import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from auditor.model.noise import Place, Shape
from auditor.schema.normal_form import BOUND_KEYWORDS
from auditor.tracking.noise.words import Word, has_digit, is_date, shape_of, words_of

_MAX_WORDS, _MAX_CHARACTERS, _MAX_WORDS_IN_ENUM_VALUE = 4, 300, 12
_MAX_ALIGNED_WORDS, _MAX_PARTS = 300, 100
_MAX_IRREGULAR_LETTERS, _SAME_STEM = 6, 0.66
_SENTENCE_ENDS = frozenset(".!?;。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}")


class Part(NamedTuple):
    """One value of a field, or a few words in its place."""

    shape: Shape
    place: Place = Place()
    old_place: Place = Place()
    """It differs if the neighbours changed too."""


def changed_parts(keyword: str, before: str, after: str) -> list[Part] | None:
    """None if more has changed than values. Such a rewording is never learned."""
    if keyword == "enum":
        return _enum_parts(set(before.split("\n")) - {""}, set(after.split("\n")) - {""})
    if not (before and after):
        return None
    if any(keyword in pair for pair in BOUND_KEYWORDS.values()):
        return [Part("number")]
    parts = _text_parts(words_of(before), words_of(after))
    if keyword not in ("default", "examples") or max(len(before.split()), len(after.split())) > _MAX_WORDS:
        return parts
    # A short value is learned as a whole, because its words are one name.
    if parts and len(shapes := {part.shape for part in parts}) == 1 and shapes != {"words"}:
        return [Part(shapes.pop())]
    return [Part("words")] if ":" not in after and len(after) <= _MAX_CHARACTERS else None


def _enum_parts(before: set[str], after: set[str]) -> list[Part] | None:
    """The shape is that of the values that came or went. So an enum of IDs may not lose a fixed value like "any"."""
    if not (before and after):
        return [Part("empty")]
    if any(len(value.split()) > _MAX_WORDS_IN_ENUM_VALUE for value in after - before):
        return None
    if not {*map(_kind, after)} <= {*map(_kind, before)}:
        return None
    changed = [value.strip('"') for value in before ^ after]
    part = Part("date" if all(map(is_date, changed)) else "id" if all(map(has_digit, changed)) else "words")
    has_shrunk = 2 * len(after) < len(before) or (len(after) == 1 and after < before)
    return [part, Part("few", Place("size"))] if has_shrunk else [part]


def _kind(value: str) -> str:
    """The value is JSON, so its first character shows its type."""
    return "URL" if "://" in value else "number" if value[0] in "-0123456789" else value[0]


def _text_parts(old: list[Word], new: list[Word]) -> list[Part] | None:
    spans = list(_changed_spans(old, new))
    if not 0 < len(spans) <= _MAX_PARTS:
        return None
    parts, agreeing = [], _agreeing_with_counts(old, new, spans)
    for was, now in (span for span in spans if span not in agreeing):
        before, after = ([words[index].text for index in span] for words, span in ((old, was), (new, now)))
        shape = shape_of(before[0], after[0]) if len(was) == len(now) == 1 else "words"
        is_short = was and now and max(len(was), len(now)) <= _MAX_WORDS and len("".join(after)) <= _MAX_CHARACTERS
        if shape == "words" and not (is_short and _SENTENCE_ENDS.isdisjoint(before + after)):
            return None
        parts.append(Part(shape, _place(new, now), _place(old, was)))
    return parts


def _changed_spans(old: list[Word], new: list[Word]) -> Iterator[tuple[range, range]]:
    """difflib's time is quadratic, so long texts are aligned only if nothing but their values differ."""
    before, after = [word.outline for word in old], [word.outline for word in new]
    if before == after or max(len(old), len(new)) > _MAX_ALIGNED_WORDS:
        opcodes = [("equal" if before == after else "replace", 0, len(old), 0, len(new))]
    else:
        opcodes = list(SequenceMatcher(None, before, after, autojunk=False).get_opcodes())
    for operation, *edges in opcodes:
        was, now = range(*edges[:2]), range(*edges[2:])
        if operation == "equal":
            yield from ((range(i, i + 1), range(j, j + 1)) for i, j in zip(was, now, strict=True) if old[i] != new[j])
        else:
            yield was, now


def _agreeing_with_counts(
    old: list[Word], new: list[Word], spans: Sequence[tuple[range, range]]
) -> set[tuple[range, range]]:
    """The words that only agree with a changed count in their sentence, as in "1 Platz ist", "2 Plätze sind".

    Such a word keeps its stem. A short one may be irregular, if the count is 1 or another word changes its ending too.
    """
    sentences = list(accumulate(word.text in _SENTENCE_ENDS for word in new))
    pairs = {
        span: [(old[i].text, new[j].text) for i, j in zip(*span, strict=True)]
        for span in spans
        if len(span[0]) == len(span[1])
    }
    agreeing = set()
    for span, replaced in pairs.items():
        near = [pair for other in pairs if sentences[other[1][0]] == sentences[span[1][0]] for pair in pairs[other]]
        if counts := [pair for pair in near if all(map(has_digit, pair))]:
            inflects = any("1" in pair for pair in counts) or any(_share_stem(*pair) for pair in near)
            if all(_share_stem(*pair) or (inflects and all(map(_may_be_irregular, pair))) for pair in replaced):
                agreeing.add(span)
    return agreeing


def _share_stem(*words: str) -> bool:
    one, other = ("".join(filter(str.isalpha, unicodedata.normalize("NFD", word.lower()))) for word in words)
    is_word = not any(map(has_digit, words)) and 1 < len(one) < 40 and one[:2] == other[:2]
    return is_word and SequenceMatcher(None, one, other).ratio() >= _SAME_STEM


def _may_be_irregular(word: str) -> bool:
    return word.isalpha() and 1 < len(word) <= _MAX_IRREGULAR_LETTERS


def _place(words: list[Word], span: range) -> Place:
    texts = ["", *("…" if word.is_value else word.text[:40] for word in words), ""]
    before, after = texts[span.start], texts[span.stop + 1]
    earlier = sum(
        texts[index] == before and after in texts[index + 2 : index + 2 + _MAX_WORDS] for index in range(span.start)
    )
    return Place(before, after, earlier + 1)
