"""Walking two schemas side by side, to find how they differ in meaning."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from auditor.diff.constraints import constraint_changes, note_changes
from auditor.diff.effects import INCOMPATIBLE, MAY_GAIN, MAY_LOSE, UNDECIDED, Effect, SchemaChange
from auditor.diff.unions import Union, as_unions, by_tag, tag_of
from auditor.schema.normal_form import KINDS, Bound, Condition, Kind, Schema, Variant
from auditor.schema.patterns import examples
from auditor.schema.reading import Budget, read
from auditor.schema.validation import Validator
from auditor.text.sentences import clip, listing

Changes = Iterator[SchemaChange]
_MAX_PER_EFFECT = 200
"""References can put one change in a billion places."""


def compare_schemas(old: Schema, new: Schema, verb: str) -> list[SchemaChange]:
    """`verb` is what the tool does with the values: "accepts" or "returns"."""
    return _Comparison(verb, Budget(), Validator(checks_formats=True)).schemas(old, new)


class _Comparison:
    """It assumes that callers use only the properties and the positions of a tuple that a schema declares.

    A condition is about values that are declared outside it, so its parts go to a `literal` comparison, which does not.
    """

    def __init__(self, verb: str, budget: Budget, validator: Validator, *, is_literal: bool = False) -> None:
        self._verb, self._budget, self._validator, self._is_literal = verb, budget, validator, is_literal
        self._literal = self if is_literal else _Comparison(verb, budget, validator, is_literal=True)
        self._done: dict[tuple[Schema, Schema], list[SchemaChange]] = {}
        self._in_progress: set[tuple[Schema, Schema]] = set()
        self._loops = 0

    def schemas(self, old: Schema, new: Schema) -> list[SchemaChange]:
        pair = (old, new)
        if pair in self._done or old.source == new.source:
            return self._done.get(pair, [])
        if pair in self._in_progress:
            # A schema refers to itself. Its changes are reported where it was entered.
            self._loops += 1
            return []
        loops = self._loops
        self._in_progress.add(pair)
        found = _bounded(self._unions(old, new))
        self._in_progress.remove(pair)
        self._budget.spend(5 + len(found) // 10)
        if loops == self._loops:
            self._done[pair] = found
        return found

    def _below(self, step: str, old: Schema, new: Schema) -> Changes:
        return (change.below(step) for change in self.schemas(old, new))

    def _unions(self, old: Schema, new: Schema) -> Changes:
        before, after = as_unions(old, new, self._validator)
        yield from self._kept_values(before, after)
        yield from self._other_values(before, after)
        old_kinds, new_kinds = ({variant.kind for variant in each.open} for each in (before, after))
        for kind in filter((old_kinds & new_kinds).__contains__, KINDS):
            yield from self._members(*([each for each in side.open if each.kind == kind] for side in (before, after)))
        lost = [variant for variant in before.open if variant.kind not in new_kinds]
        gained = [variant for variant in after.open if variant.kind not in old_kinds]
        if lost and gained:
            yield SchemaChange(INCOMPATIBLE, "type", f"changed its type from {_types(lost)} to {_types(gained)}")
        elif lost:
            only = f", only {listing(after.values)}" if after.values and not after.open else ""
            what = f"any {_types(lost)}{only}" if after.values or after.open else "any value: none fits its schema"
            effect = Effect.NARROWER if self._exceeds(lost, after) else UNDECIDED
            yield SchemaChange(effect, "type", f"no longer {self._verb} {what}")
        elif gained:
            effect = Effect.WIDER if self._exceeds(gained, before) else UNDECIDED
            yield SchemaChange(effect, "type", f"now {self._verb} more values of type {_types(gained)}")
        if not (old_kinds & new_kinds or (before.values.keys() & after.values.keys()) - {"null"}):
            # Nothing is kept whose notes we could compare, as in an enum of live IDs.
            yield from note_changes(_shared_description(old), _shared_description(new))

    def _exceeds(self, variants: Sequence[Variant], other: Union) -> bool:
        """Whether they surely have a value that the other side does not list. A pattern may only spell that list."""
        if not all(variant.patterns for variant in variants) or "string" not in _kinds(other):
            return True
        texts = [(variant, text) for variant in variants for text in examples(min(variant.patterns))]
        unlisted = ((each, text) for each, text in texts if json.dumps(text, ensure_ascii=False) not in other.values)
        return any(self._validator.fits(variant, text) for variant, text in unlisted)

    def _kept_values(self, before: Union, after: Union) -> Changes:
        compared: set[tuple[int, int]] = set()
        for key in {**before.values, **after.values}:
            self._budget.spend()
            value = json.loads(key)
            old, new = self._holder(before, key), self._holder(after, key)
            if old is None or new is None:
                continue
            is_certain = self._validator.fits(old, value) and self._validator.fits(new, value)
            if key in before.values and key in after.values:
                yield from () if is_certain else (*constraint_changes(old, new), *self._conditions(old, new))
            elif not is_certain or (new if key in before.values else old).patterns:
                effect = Effect.MAYBE_NARROWER if key in before.values else Effect.MAYBE_WIDER
                when = "no longer lists its values" if key in before.values else "now lists its values"
                yield SchemaChange(effect, "enum", f"{when}, and we cannot tell whether it {self._verb} the same ones")
            # Generators disagree on whether the null of a nullable parameter shares its description.
            if value is not None and (id(old), id(new)) not in compared:
                compared.add((id(old), id(new)))
                yield from note_changes(old, new)

    def _holder(self, union: Union, key: str) -> Variant | None:
        if key in union.values:
            return union.values[key]
        verdicts = [(self._validator.fits(variant, json.loads(key)), variant) for variant in union.open]
        return next((variant for wanted in (True, None) for fits, variant in verdicts if fits is wanted), None)

    def _other_values(self, before: Union, after: Union) -> Changes:
        for one, other, effect in ((before, after, Effect.NARROWER), (after, before, Effect.WIDER)):
            if keys := [key for key in one.values if self._holder(other, key) is None]:
                change = self._listed(effect, keys, before.values, after.values)
                is_retyped = other.open and _kinds(before) != _kinds(after)
                yield change._replace(keyword="type", values=None) if is_retyped else change

    def _listed(self, effect: Effect, keys: Iterable[str], old: Iterable[str], new: Iterable[str]) -> SchemaChange:
        what = f"{'now' if effect is Effect.WIDER else 'no longer'} {self._verb} {listing(sorted(keys))}"
        return SchemaChange(effect, "enum", what, ("\n".join(sorted(old)), "\n".join(sorted(new))))

    def _members(self, old: Sequence[Variant], new: Sequence[Variant]) -> Changes:
        """The open variants of one kind. Objects are paired by their tag, if they have one."""
        tag = tag_of(old, new)
        if tag is None:
            yield from self._closest_pairs(old, new)
            return
        before, after = by_tag(old, tag), by_tag(new, tag)
        for effect, keys in ((Effect.NARROWER, before.keys() - after), (Effect.WIDER, after.keys() - before)):
            if keys:
                yield self._listed(effect, keys, before, after).below(f".{tag}")
        kept = (key for key in before if key in after)
        found = {f"when {tag} is {clip(key, 60)}": list(self._closest_pairs(before[key], after[key])) for key in kept}
        yield from _qualified(list(found.items()))

    def _closest_pairs(self, old: Sequence[Variant], new: Sequence[Variant]) -> Changes:
        self._budget.spend(5 * len(old) * len(new))
        options = {(i, j): list(self._variants(old[i], new[j])) for i, j in product(range(len(old)), range(len(new)))}
        # A member that lies within any member of the other side is neither lost nor new, whichever it is paired with.
        kept = {i for (i, _), found in options.items() if not _has(found, MAY_LOSE)}
        known = {j for (_, j), found in options.items() if not _has(found, MAY_GAIN | Effect.ADDITION)}
        pairs: dict[int, int] = {}
        for i, j in sorted(options, key=lambda pair: _distance(options[pair])):
            if i not in pairs and j not in pairs.values():
                pairs[i] = j
        found = []
        for i, j in pairs.items():
            refuted = (MAY_LOSE if i in kept else Effect(0)) | (MAY_GAIN if j in known else Effect(0))
            real = [each._replace(effect=each.effect & ~refuted) for each in options[i, j] if each.effect & ~refuted]
            found.append(("in one of its forms", real))
        yield from _qualified(found, is_partial=len(new) > len(pairs))
        for i in sorted(set(range(len(old))) - pairs.keys() - kept):
            yield SchemaChange(Effect.NARROWER, "anyOf", f"no longer {self._verb} {_form(old[i])}")
        for j in sorted(set(range(len(new))) - set(pairs.values()) - known):
            yield SchemaChange(Effect.WIDER, "anyOf", f"now also {self._verb} {_form(new[j])}")

    def _variants(self, old: Variant, new: Variant) -> Changes:
        self._budget.spend()
        if old.kind == "array":
            old, new = self._with_length(old), self._with_length(new)
            yield from self._items(old, new)
        if old.kind == "object":
            yield from self._properties(old, new)
            yield from self._other_properties(old, new)
        yield from constraint_changes(old, new)
        yield from self._conditions(old, new)
        yield from note_changes(old, new)

    def _with_length(self, array: Variant) -> Variant:
        """A tuple ends with its last position, unless it says what may follow."""
        is_tuple = array.prefix and not array.items.parts and not self._is_literal
        ends = is_tuple or not array.items.variants
        closed = replace(array, high=max(array.high, Bound(-len(array.prefix))))
        return closed if ends and not closed.is_empty else array

    def _items(self, old: Variant, new: Variant) -> Changes:
        positions, length = max(len(old.prefix), len(new.prefix)), -max(old.high, new.high).limit
        for index in range(positions):
            if index < length:
                yield from self._below(f"[{index}]", old.item(index), new.item(index))
        if positions < length:
            yield from self._below("[]", old.items, new.items)

    def _properties(self, old: Variant, new: Variant) -> Changes:
        renames, in_use = _renamed_properties(old, new), old.declared
        for name in sorted({*old.properties, *new.properties, *old.required, *new.required}):
            step, names = f".{name}", renames.get(name)
            if name in old.properties and name not in new.properties and not self._is_literal:
                yield SchemaChange(INCOMPATIBLE, "properties", "was removed", names, step)
                continue
            if name in new.required and name not in old.required:
                what = "is now required" if name in old.properties else "is new and required"
                yield SchemaChange(Effect.NARROWER, "required", what, names, step)
            elif name in old.required and name not in new.required:
                yield SchemaChange(Effect.WIDER, "required", "is now optional", path=step)
            elif name in new.properties and name not in old.properties:
                what = "is new" if name in new.required else "is new and optional"
                yield SchemaChange(Effect.ADDITION, "properties", what, names, step)
            # A name that was required, or was the key of a map, was in use before it was declared.
            if self._is_literal or name in in_use or old.is_map:
                yield from self._below(step, old.child(name), new.child(name))

    def _other_properties(self, old: Variant, new: Variant) -> Changes:
        if old.rest.is_anything and not new.rest.variants:
            yield SchemaChange(Effect.NARROWER, "additionalProperties", f"no longer {self._verb} undeclared properties")
        elif new.rest.is_anything and not old.rest.variants:
            yield SchemaChange(Effect.WIDER, "additionalProperties", f"now {self._verb} undeclared properties")
        else:
            yield from self._below(".*", old.rest, new.rest)
        for pattern in sorted(old.patterned.keys() | new.patterned.keys()):
            yield from self._below(
                f"./{pattern}/", old.patterned.get(pattern, old.rest), new.patterned.get(pattern, new.rest)
            )
        if old.names.parts or new.names.parts:
            any_name = read({"type": "string"})
            yield from self._below(".(keys)", *(each.names if each.names.parts else any_name for each in (old, new)))

    def _conditions(self, old: Variant, new: Variant) -> Changes:
        """A condition that is added narrows, and one that is dropped widens, unless the other side implies it."""
        added, dropped = self._not_implied(new, old), self._not_implied(old, new)
        for keyword, subject in dict.fromkeys((each.keyword, each.subject) for each in added + dropped):
            more, less = (
                [each for each in side if (each.keyword, each.subject) == (keyword, subject)]
                for side in (added, dropped)
            )
            rule = f"{keyword} rule {subject}".strip()
            if (more and less) or keyword == "$ref":
                yield SchemaChange(UNDECIDED, keyword, f"changed its {rule}, in a way that we cannot classify")
            elif less:
                effect = Effect.MAYBE_WIDER if keyword == "oneOf" else Effect.WIDER
                yield SchemaChange(effect, keyword, f"dropped or loosened its {rule}")
            elif not self._is_literal and all(_needs_new_property(each, old, new) for each in more):
                yield SchemaChange(Effect.ADDITION, keyword, f"has a new {rule}, for a new property")
            else:
                # Members of a `oneOf` that we cannot tell apart may still have no value in common.
                effect = Effect.MAYBE_NARROWER if keyword == "oneOf" else Effect.NARROWER
                yield SchemaChange(effect, keyword, f"has a new or stricter {rule}")

    def _not_implied(self, variant: Variant, other: Variant) -> list[Condition]:
        """The conditions of a variant that follow from no condition of the other."""
        same = {(each.keyword, each.when.source, each.then.source) for each in other.conditions}
        changed = [
            each for each in variant.conditions if (each.keyword, each.when.source, each.then.source) not in same
        ]
        self._budget.spend(len(changed) * len(other.conditions))
        return [each for each in changed if not any(self._literal.implies(one, each) for one in other.conditions)]

    def implies(self, one: Condition, other: Condition) -> bool:
        if one.is_opaque or other.is_opaque:
            return False
        return not _has(self.schemas(other.when, one.when) + self.schemas(one.then, other.then), MAY_LOSE)


def _has(changes: Iterable[SchemaChange], effect: Effect) -> bool:
    return any(change.effect & effect for change in changes)


def _distance(changes: Sequence[SchemaChange]) -> tuple[int, int, list[str]]:
    return sum(each.effect == INCOMPATIBLE for each in changes), len(changes), sorted(each.what for each in changes)


def _bounded(changes: Iterable[SchemaChange]) -> list[SchemaChange]:
    kept, counts = [], Counter[Effect]()
    for change in dict.fromkeys(changes):
        counts[change.effect] += 1
        if counts[change.effect] <= _MAX_PER_EFFECT:
            kept.append(change)
        elif counts[change.effect] == _MAX_PER_EFFECT + 1:
            kept.append(SchemaChange(change.effect, "schema", "has more changes than we list"))
    return kept


def _qualified(by_member: Sequence[tuple[str, list[SchemaChange]]], *, is_partial: bool = False) -> Changes:
    """A change that is not in every member says where it is. `is_partial` says that there are more members."""
    counts = Counter(change for _, changes in by_member for change in set(changes))
    for where, changes in by_member:
        for change in changes:
            is_everywhere = counts[change] == len(by_member) and not is_partial
            yield change if is_everywhere else change._replace(what=f"{change.what}, {where}")


def _renamed_properties(old: Variant, new: Variant) -> dict[str, tuple[str, str]]:
    """The old and new name of each property that changed in nothing but its name, by either name."""
    removed: dict[tuple[str, bool], list[str]] = {}
    for name in sorted(old.properties.keys() - new.properties.keys()):
        removed.setdefault((old.properties[name].source, name in old.required), []).append(name)
    renames = {}
    for name in sorted(new.properties.keys() - old.properties.keys()):
        if removed and (candidates := removed.get((new.properties[name].source, name in new.required))):
            old_name = candidates.pop(0)
            renames[old_name] = renames[name] = (old_name, name)
    return renames


def _needs_new_property(condition: Condition, old: Variant, new: Variant) -> bool:
    """Whether it applies only to values with a property that is new, which no caller sends yet."""
    if condition.is_opaque or old.kind != "object" or old.is_map:
        return False
    new_names = new.properties.keys() - old.declared
    return all(new_names.intersection(variant.required) for variant in condition.when.of_kind("object"))


def _shared_description(schema: Schema) -> Variant:
    """A variant with only the description that all variants but null have."""
    variants = [variant for variant in schema.variants if variant.kind != "null"] or schema.variants
    first, *others = [variant.notes.get("description", ()) for variant in variants] or [()]
    return Variant("null", notes={"description": tuple(text for text in first if all(text in each for each in others))})


def _form(variant: Variant) -> str:
    if names := variant.required or variant.properties:
        return f"an object with {listing(names)}"
    return f"one form of {variant.type_name}"


def _types(variants: Iterable[Variant]) -> str:
    return " or ".join(dict.fromkeys(variant.type_name for variant in variants))


def _kinds(union: Union) -> set[Kind]:
    return {variant.kind for variant in (*union.open, *union.values.values())}
