"""How two schemas differ in meaning, and how much that matters to a caller."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from auditor.model.base import Json, canonical
from auditor.model.events import Difference, Impact
from auditor.schema.normal_form import (
    KEYWORDS_BY_TYPE,
    Meaning,
    Reader,
    TooComplexError,
    Variant,
    admits,
    key_of,
    type_of,
)
from auditor.text.sentences import clip, listing

Differences = Iterator[Difference]
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_MAX_PLACES = 20


@dataclass(frozen=True)
class _Direction:
    """A caller is hurt by an input that accepts less, and by an output that may hold more."""

    root_path: str
    verb: str
    narrower: Impact
    wider: Impact


_INPUT = _Direction("", "accepts", narrower=Impact.BREAKING, wider=Impact.INFO)
_OUTPUT = _Direction("outputSchema", "returns", narrower=Impact.INFO, wider=Impact.BREAKING)


def schema_differences(old: Json | None, new: Json | None) -> list[Difference]:
    """For the input of a tool, which is always an object."""
    return _compare({"type": "object"} | (old or {}), {"type": "object"} | (new or {}), _INPUT)


def output_differences(old: Json, new: Json) -> list[Difference]:
    """For the result of a tool. Their paths start with `outputSchema`."""
    return _compare(old, new, _OUTPUT)


def _compare(old: Json, new: Json, direction: _Direction) -> list[Difference]:
    try:
        if key_of(old) == key_of(new):
            return []
        found = list(_Comparison(old, new, direction).schemas(old, new, direction.root_path))
    except (TooComplexError, RecursionError):
        return [_difference(Impact.REVIEW, direction.root_path, "schema", "changed, and is too complex to compare")]
    return list({(each.summary, each.values): each for each in found}.values())


def _difference(
    impact: Impact, path: str, keyword: str, what: str, values: tuple[str, str] | None = None
) -> Difference:
    summary = clip(f"{path or 'the input'} {what}", 400)
    return Difference(impact=impact, path=path, keyword=keyword, summary=summary, values=values)


def _changed_value(impact: Impact, path: str, keyword: str, old: object, new: object) -> Difference:
    """A keyword that was added, dropped or given another value. None stands for no value."""
    before, after = ("" if value is None else str(value) for value in (old, new))
    if old is None:
        what = f"now has {keyword} {clip(after, 150)}"
    elif new is None:
        what = f"no longer has {keyword} {clip(before, 150)}"
    else:
        what = f"changed its {keyword} from {clip(before, 150)} to {clip(after, 150)}"
    return _difference(impact, path, keyword, what, (before, after))


def _changed_type(impact: Impact, path: str, old: str, new: str) -> Difference:
    return _difference(impact, path, "type", f"changed its type from {old} to {new}")


def _weight(found: list[Difference]) -> list[int]:
    return [sum(each.impact is impact for each in found) for impact in reversed(Impact)]


class _Comparison:
    def __init__(self, old_root: Json, new_root: Json, direction: _Direction) -> None:
        self._old, self._new = Reader(old_root), Reader(new_root)
        self._verb, self._narrower, self._wider = direction.verb, direction.narrower, direction.wider
        self._in_progress: set[str] = set()
        self._places: Counter[str] = Counter()

    def schemas(self, old: Any, new: Any, path: str) -> Differences:
        pair = canonical([old, new])
        self._old.spend(len(pair) // 500)
        has_references = '"$ref"' in pair
        # A schema that refers to itself comes back to a pair that is being compared already.
        if pair in self._in_progress or (key_of(old) == key_of(new) and not has_references):
            return
        # References can put one change in a billion places. More of them would not change its class.
        if has_references:
            self._places[pair] += 1
        if self._places[pair] > _MAX_PLACES:
            return
        self._in_progress.add(pair)
        before, after = self._old.meaning(old), self._new.meaning(new)
        yield from self._values(before, after, path)
        yield from self._open_types(before, after, path)
        self._in_progress.remove(pair)

    def _values(self, before: Meaning, after: Meaning, path: str) -> Differences:
        lost = []
        for key, variant in before.values.items():
            value, kept = json.loads(key), after.values.get(key)
            if kept and not (admits(kept, value) and admits(variant, value)):
                yield from self._keywords(type_of(value), variant, kept, path)
            elif kept := kept or _open_type_with(after, value):
                yield from _notes(variant, kept, path)
            else:
                lost.append(key)
        if before.values and after.values and not before.values.keys() & after.values.keys():
            # No value is kept whose notes we could compare, as in an enum of live IDs.
            yield from _notes(_shared_description(before), _shared_description(after), path)
        gained = [key for key in after.values if key not in before.values]
        gained = [key for key in gained if not _open_type_with(before, json.loads(key))]
        retyped = _kinds(before) != _kinds(after)
        for keys, impact, when, other_side in (
            (lost, self._narrower, "no longer", after),
            (gained, self._wider, "now", before),
        ):
            what = f"{when} {self._verb} {listing(sorted(keys))}"
            if keys and retyped and other_side.open_types:
                yield _difference(impact, path, "type", what)
            elif keys:
                values = ("\n".join(sorted(before.values)), "\n".join(sorted(after.values)))
                yield _difference(impact, path, "enum", what, values)

    def _open_types(self, before: Meaning, after: Meaning, path: str) -> Differences:
        unmatched, lost = dict(enumerate(after.open_types)), []
        for kind, variant in before.open_types:
            options = {
                index: list(self._variants(kind, variant, other_kind, other, path))
                for index, (other_kind, other) in enumerate(after.open_types)
                if other_kind == kind or {kind, other_kind} == {"integer", "number"}
            }
            self._old.spend(len(options))
            if options:
                closest = min(options, key=lambda index: (_weight(options[index]), index not in unmatched))
                unmatched.pop(closest, None)
                yield from options[closest]
            else:
                lost.append(kind)
        gained = [kind for kind, variant in unmatched.values() if not self._is_duplicate(kind, variant, before, path)]
        if lost and gained:
            yield _changed_type(Impact.BREAKING, path, listing(lost), listing(gained))
        elif lost:
            only = f", only {listing(after.values)}" if after.values and not after.open_types else ""
            yield _difference(self._narrower, path, "type", f"no longer {self._verb} any {listing(lost)}{only}")
        elif gained:
            yield _difference(self._wider, path, "type", f"now {self._verb} more of type {listing(gained)}")

    def _variants(self, old_kind: str, old: Variant, new_kind: str, new: Variant, path: str) -> Differences:
        """Two variants of one type, or an integer and a number."""
        if old_kind == new_kind:
            yield from self._keywords(old_kind, old, new, path)
        else:
            yield from self._keywords("integer", old, new, path)
            yield _changed_type(self._wider if new_kind == "number" else self._narrower, path, old_kind, new_kind)

    def _is_duplicate(self, kind: str, variant: Variant, before: Meaning, path: str) -> bool:
        """Whether a new variant is only an old one written a second time."""
        return any(each == kind and not [*self._keywords(kind, old, variant, path)] for each, old in before.open_types)

    def _keywords(self, kind: str, old: Variant, new: Variant, path: str) -> Differences:
        yield from _notes(old, new, path)
        before, after = ({k: v for k, v in each.keywords.items() if k in KEYWORDS_BY_TYPE[kind]} for each in (old, new))
        for side in ("min", "max"):
            (was, was_shown), (now, now_shown) = (_tightest_bound(kind, side, rules) for rules in (before, after))
            if was != now:
                impact = self._narrower if now > was else self._wider
                yield _changed_value(impact, path, side + _SIZES.get(kind, "imum"), was_shown, now_shown)
        for keyword in ("pattern", "format", "multipleOf", "uniqueItems"):
            old_value, new_value = (_constraint(kind, keyword, rules) for rules in (before, after))
            if old_value != new_value:
                impact = self._constraint_impact(keyword, old_value, new_value)
                yield _changed_value(impact, path, keyword, old_value, new_value)
        if kind == "object":
            yield from self._objects(before, after, path)
        if kind == "array":
            rest = [rules.get("items", True) for rules in (before, after)]
            places = zip_longest(before.get("prefixItems", []), after.get("prefixItems", []))
            for index, pair in enumerate(places):
                one, other = (rest[side] if each is None else each for side, each in enumerate(pair))
                yield from self.schemas(one, other, f"{path}[{index}]")
            yield from self.schemas(rest[0], rest[1], f"{path}[]")

    def _constraint_impact(self, keyword: str, old: Any, new: Any) -> Impact:
        both_multiples = keyword == "multipleOf" and old and new
        if new is None or (both_multiples and Fraction(str(old)) % Fraction(str(new)) == 0):
            return self._wider
        if old is None or (both_multiples and Fraction(str(new)) % Fraction(str(old)) == 0):
            return self._narrower
        # We do not decide whether one pattern matches all that another does.
        return Impact.BREAKING

    def _objects(self, old: Json, new: Json, path: str) -> Differences:
        before, after = old.get("properties", {}), new.get("properties", {})
        was_required, now_required = set(old.get("required", [])), set(new.get("required", []))
        old_rest, new_rest = old.get("additionalProperties", True), new.get("additionalProperties", True)
        renames = _renamed_properties(old, new)
        for name in sorted({*before, *after, *was_required, *now_required}):
            child, names = f"{path}.{name}" if path else name, renames.get(name)
            if name in before and name not in after:
                yield _difference(Impact.BREAKING, child, "properties", "was removed", names)
                continue
            if name in now_required - was_required:
                what = "is now required" if name in before else "is new and required"
                yield _difference(self._narrower, child, "required", what, names)
            elif name in was_required - now_required:
                yield _difference(self._wider, child, "required", "is now optional")
            elif name not in before and name in after:
                what = "is new" if name in now_required else "is new and optional"
                yield _difference(Impact.INFO, child, "properties", what, names)
            # A name that was required, or was the key of a map, was in use before it was declared.
            if name in after and (name in before or name in was_required or old_rest not in (True, False, {})):
                yield from self.schemas(before.get(name, old_rest), after[name], child)
        if new_rest is False and old_rest in (True, {}):
            what = f"no longer {self._verb} undeclared properties"
            yield _difference(self._narrower, path, "additionalProperties", what)
        elif old_rest is False and new_rest in (True, {}):
            yield _difference(self._wider, path, "additionalProperties", f"now {self._verb} undeclared properties")
        else:
            yield from self.schemas(old_rest, new_rest, f"{path}.*" if path else "*")


def _renamed_properties(old: Json, new: Json) -> dict[str, tuple[str, str]]:
    """The old and new name of each property that changed in nothing but its name, by either name."""
    before, after = old.get("properties", {}), new.get("properties", {})
    was_required, now_required = set(old.get("required", [])), set(new.get("required", []))
    removed: dict[tuple[str, bool], list[str]] = {}
    for name in sorted(before.keys() - after.keys()):
        removed.setdefault((key_of(before[name]), name in was_required), []).append(name)
    renames = {}
    for name in sorted(after.keys() - before.keys()):
        if candidates := removed.get((key_of(after[name]), name in now_required)):
            old_name = candidates.pop(0)
            renames[old_name] = renames[name] = (old_name, name)
    return renames


def _open_type_with(meaning: Meaning, value: Any) -> Variant | None:
    return next((variant for _, variant in meaning.open_types if admits(variant, value)), None)


def _shared_description(meaning: Meaning) -> Variant:
    """A variant with only the description that all the single values have."""
    texts = [variant.notes.get("description", frozenset()) for variant in meaning.values.values()]
    return Variant(notes={"description": texts[0].intersection(*texts)})


def _kinds(meaning: Meaning) -> set[str]:
    return {kind for kind, _ in meaning.open_types} | {type_of(json.loads(key)) for key in meaning.values}


def _notes(old: Variant, new: Variant, path: str) -> Differences:
    """Differences in what an agent reads, and in keywords that we do not understand."""
    for note in sorted(old.notes.keys() | new.notes.keys()):
        before, after = (" ".join(sorted(each.notes.get(note, ()))) or None for each in (old, new))
        if before != after:
            yield _changed_value(Impact.REVIEW, path, note, before, after)
    for keyword in sorted({keyword for keyword, _ in old.unknown ^ new.unknown}):
        was, now = (" ".join(sorted(text for name, text in each.unknown if name == keyword)) for each in (old, new))
        what = f"changed its {keyword}, in a way that we cannot classify"
        yield _difference(Impact.REVIEW, path, keyword, what, (was, now))


def _constraint(kind: str, keyword: str, rules: Json) -> Any:
    """The keyword's value, or None if it constrains nothing."""
    # Every integer is a multiple of 1.
    if kind == "integer" and rules.get(keyword) == 1:
        return None
    return rules.get(keyword) or None


def _tightest_bound(kind: str, side: str, rules: Json) -> tuple[tuple[float, bool], str | None]:
    """The lower (`min`) or upper (`max`) bound, as a value that grows as the bound narrows, and as text."""
    sign = 1 if side == "min" else -1
    unbounded = 0 if kind in _SIZES and side == "min" else -math.inf
    bounds: list[tuple[tuple[float, bool], str | None]] = [((unbounded, False), None)]
    for keyword, is_exclusive in ((side + _SIZES.get(kind, "imum"), False), (f"exclusive{side.title()}imum", True)):
        if keyword in rules:
            edge = sign * rules[keyword]
            whole_edge = math.floor(edge) + 1 if is_exclusive else math.ceil(edge)
            text = f"{rules[keyword]} (exclusive)" if is_exclusive else str(rules[keyword])
            bounds.append(((edge, is_exclusive) if kind == "number" else (whole_edge, False), text))
    return max(bounds, key=lambda bound: bound[0])
