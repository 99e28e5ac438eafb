"""How two schemas differ in meaning, and how much that matters to a caller."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from auditor.diff.normal_form import (
    KEYWORDS_BY_TYPE,
    Meaning,
    Reader,
    TooComplexError,
    Variant,
    admits,
    key_of,
    type_of,
)
from auditor.model.base import Json, canonical
from auditor.model.events import Difference, Impact
from auditor.text import clip, listing

Found = Iterator[Difference]
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_MAX_PLACES = 20


def schema_differences(old: Json | None, new: Json | None) -> list[Difference]:
    """For the input of a tool, which is always an object."""
    if key_of(old) == key_of(new):
        return []
    roots = [{"type": "object"} | (schema or {}) for schema in (old, new)]
    try:
        found = list(_Comparison(*roots).schemas(roots[0], roots[1], ""))
    except (TooComplexError, RecursionError):
        return [_difference(Impact.REVIEW, "", "schema", "changed, and is too complex to compare")]
    return list({each.summary: each for each in found}.values())


def _difference(impact: Impact, path: str, keyword: str, what: str) -> Difference:
    return Difference(impact=impact, path=path, keyword=keyword, summary=clip(f"{path or 'the input'} {what}", 400))


def _moved(keyword: str, old: object, new: object) -> str:
    before, after = (clip(str(value), 150) for value in (old, new))
    if old is None or new is None:
        return f"now has {keyword} {after}" if old is None else f"no longer has {keyword} {before}"
    return f"changed its {keyword} from {before} to {after}"


def _weight(found: list[Difference]) -> list[int]:
    return [sum(each.impact is impact for each in found) for impact in reversed(Impact)]


class _Comparison:
    def __init__(self, old_root: Json, new_root: Json) -> None:
        self._old, self._new = Reader(old_root), Reader(new_root)
        self._under_way: set[str] = set()
        self._places: Counter[str] = Counter()

    def schemas(self, old: Any, new: Any, path: str) -> Found:
        pair = canonical([old, new])
        self._old.spend(len(pair) // 500)
        # A schema that refers to itself comes back to a pair that is being compared already.
        if pair in self._under_way or (key_of(old) == key_of(new) and '"$ref"' not in pair):
            return
        # References can put one change in a billion places. More of them would not change its class.
        self._places[pair] += '"$ref"' in pair
        if self._places[pair] > _MAX_PLACES:
            return
        self._under_way.add(pair)
        before, after = self._old.meaning(old), self._new.meaning(new)
        yield from self._values(before, after, path)
        yield from self._open_types(before, after, path)
        self._under_way.remove(pair)

    def _values(self, before: Meaning, after: Meaning, path: str) -> Found:
        lost = []
        for key, variant in before.values.items():
            value, kept = json.loads(key), after.values.get(key)
            if kept and not admits(kept, value):
                yield from self._keywords(type_of(value), variant, kept, path)
            elif kept := kept or _holder(after, value):
                yield from _remarks(variant, kept, path)
            else:
                lost.append(key)
        gained = [key for key in after.values if key not in before.values and not _holder(before, json.loads(key))]
        retyped = _kinds(before) != _kinds(after)
        if lost:
            keyword = "type" if retyped and after.open_types else "enum"
            yield _difference(Impact.BREAKING, path, keyword, f"no longer accepts {listing(sorted(lost))}")
        if gained:
            keyword = "type" if retyped and before.open_types else "enum"
            yield _difference(Impact.INFO, path, keyword, f"now accepts {listing(sorted(gained))}")

    def _open_types(self, before: Meaning, after: Meaning, path: str) -> Found:
        unmatched, lost = dict(enumerate(after.open_types)), []
        for kind, variant in before.open_types:
            options = {
                index: [*self._keywords(kind, variant, other, path)] + [_widened(path)] * (other_kind != kind)
                for index, (other_kind, other) in enumerate(after.open_types)
                if other_kind == kind or (kind, other_kind) == ("integer", "number")
            }
            self._old.spend(len(options))
            if options:
                closest = min(options, key=lambda index: (_weight(options[index]), index not in unmatched))
                unmatched.pop(closest, None)
                yield from options[closest]
            else:
                lost.append(kind)
        gained = [kind for kind, variant in unmatched.values() if not self._repeats(kind, variant, before, path)]
        if lost and gained:
            yield _difference(Impact.BREAKING, path, "type", _moved("type", listing(lost), listing(gained)))
        elif lost:
            only = f", only {listing(after.values)}" if after.values and not after.open_types else ""
            yield _difference(Impact.BREAKING, path, "type", f"no longer accepts any {listing(lost)}{only}")
        elif gained:
            yield _difference(Impact.INFO, path, "type", f"now accepts more of type {listing(gained)}")

    def _repeats(self, kind: str, variant: Variant, before: Meaning, path: str) -> bool:
        """Whether a new variant is only an old one written a second time."""
        return any(each == kind and not [*self._keywords(kind, old, variant, path)] for each, old in before.open_types)

    def _keywords(self, kind: str, old: Variant, new: Variant, path: str) -> Found:
        yield from _remarks(old, new, path)
        before, after = ({k: v for k, v in each.keywords.items() if k in KEYWORDS_BY_TYPE[kind]} for each in (old, new))
        yield from _bounds(kind, before, after, path)
        for keyword in ("pattern", "format", "multipleOf", "uniqueItems"):
            was, now = (_constraint(kind, keyword, rules) for rules in (before, after))
            if was != now:
                divides = keyword == "multipleOf" and was and now and Fraction(str(was)) % Fraction(str(now)) == 0
                # Whether one pattern admits all that another does is not decided, so a new one counts as narrower.
                impact = Impact.INFO if now is None or divides else Impact.BREAKING
                yield _difference(impact, path, keyword, _moved(keyword, was, now))
        if kind == "object":
            yield from self._objects(before, after, path)
        if kind == "array":
            rest = [rules.get("items", True) for rules in (before, after)]
            places = zip_longest(before.get("prefixItems", []), after.get("prefixItems", []))
            for index, pair in enumerate(places):
                one, other = (rest[side] if each is None else each for side, each in enumerate(pair))
                yield from self.schemas(one, other, f"{path}[{index}]")
            yield from self.schemas(rest[0], rest[1], f"{path}[]")

    def _objects(self, old: Json, new: Json, path: str) -> Found:
        before, after = old.get("properties", {}), new.get("properties", {})
        was_required, now_required = set(old.get("required", [])), set(new.get("required", []))
        old_rest, new_rest = old.get("additionalProperties", True), new.get("additionalProperties", True)
        for name in sorted({*before, *after, *was_required, *now_required}):
            child = f"{path}.{name}" if path else name
            if name in before and name not in after:
                yield _difference(Impact.BREAKING, child, "properties", "was removed")
                continue
            if name in now_required - was_required:
                yield _difference(
                    Impact.BREAKING, child, "required", "is now required" if name in before else "is new and required"
                )
            elif name in was_required - now_required:
                yield _difference(Impact.INFO, child, "required", "is now optional")
            elif name not in before and name in after:
                yield _difference(
                    Impact.INFO, child, "properties", "is new" + " and optional" * (name not in now_required)
                )
            # A name that was required, or was the key of a map, was in use before it was declared.
            if name in after and (name in before or name in was_required or old_rest not in (True, False, {})):
                yield from self.schemas(before.get(name, old_rest), after[name], child)
        if (old_rest is False) != (new_rest is False) and {canonical(old_rest), canonical(new_rest)} & {"true", "{}"}:
            impact, verb = (Impact.BREAKING, "refuses") if new_rest is False else (Impact.INFO, "accepts")
            yield _difference(impact, path, "additionalProperties", f"now {verb} undeclared properties")
        else:
            yield from self.schemas(old_rest, new_rest, f"{path}.*" if path else "*")


def _holder(meaning: Meaning, value: Any) -> Variant | None:
    return next((variant for _, variant in meaning.open_types if admits(variant, value)), None)


def _kinds(meaning: Meaning) -> set[str]:
    return {kind for kind, _ in meaning.open_types} | {type_of(json.loads(key)) for key in meaning.values}


def _widened(path: str) -> Difference:
    return _difference(Impact.INFO, path, "type", _moved("type", "integer", "number"))


def _remarks(old: Variant, new: Variant, path: str) -> Found:
    """What the agent is told, and what we do not understand."""
    for note in sorted(old.notes.keys() | new.notes.keys()):
        before, after = (" ".join(sorted(each.notes.get(note, ()))) or None for each in (old, new))
        if before != after:
            yield _difference(Impact.REVIEW, path, note, _moved(note, before, after))
    for keyword in sorted({keyword for keyword, _ in old.unknown ^ new.unknown}):
        yield _difference(Impact.REVIEW, path, keyword, f"changed its {keyword}, in a way that we cannot classify")


def _constraint(kind: str, keyword: str, rules: Json) -> Any:
    says_nothing = (kind, keyword, rules.get(keyword)) == ("integer", "multipleOf", 1)
    return None if says_nothing else rules.get(keyword) or None


def _bounds(kind: str, old: Json, new: Json, path: str) -> Found:
    for side, sign in (("min", 1), ("max", -1)):
        (was, was_shown), (now, now_shown) = (_tightest(kind, side, sign, rules) for rules in (old, new))
        if was != now:
            keyword = side + _SIZES.get(kind, "imum")
            impact = Impact.BREAKING if now > was else Impact.INFO
            yield _difference(impact, path, keyword, _moved(keyword, was_shown, now_shown))


def _tightest(kind: str, side: str, sign: int, rules: Json) -> tuple[tuple[float, bool], str | None]:
    """A bound as a value that grows as it narrows, and as text."""
    keyword, exclusive = side + _SIZES.get(kind, "imum"), f"exclusive{side.title()}imum"
    bounds: list[tuple[tuple[float, bool], str | None]] = [
        ((0 if kind in _SIZES and sign > 0 else -math.inf, False), None)
    ]
    for name, is_open in ((keyword, False), (exclusive, True)):
        if name in rules:
            edge = sign * rules[name]
            whole = (math.floor(edge) + 1 if is_open else math.ceil(edge), False)
            bounds.append(((edge, is_open) if kind == "number" else whole, f"{rules[name]}{' (exclusive)' * is_open}"))
    return max(bounds, key=lambda bound: bound[0])
