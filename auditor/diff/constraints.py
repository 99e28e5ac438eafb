"""How two variants differ in the keywords that hold no other schema."""

from collections.abc import Iterator
from fractions import Fraction

from auditor.diff.effects import UNDECIDED, Effect, SchemaChange, effect_of
from auditor.schema import formats
from auditor.schema.normal_form import BOUND_KEYWORDS, Variant, key_of, plain_number
from auditor.schema.patterns import examples, matches


def constraint_changes(old: Variant, new: Variant) -> Iterator[SchemaChange]:
    """For two variants of one kind."""
    yield from _bounds(old, new)
    if old.step != new.step:
        yield _step(old, new)
    if old.patterns != new.patterns:
        yield _patterns(old.patterns, new.patterns)
    if old.formats != new.formats:
        yield from _formats(old.formats, new.formats)
    if old.is_unique != new.is_unique:
        effect = effect_of(loses=new.is_unique, gains=old.is_unique)
        yield SchemaChange.of_keyword(effect, "uniqueItems", "true" * old.is_unique, "true" * new.is_unique)


def note_changes(old: Variant, new: Variant) -> Iterator[SchemaChange]:
    for note in sorted(old.notes.keys() | new.notes.keys()):
        before, after = (" ".join(sorted(set(map(key_of, each.notes.get(note, ()))))) for each in (old, new))
        if before != after:
            yield SchemaChange.of_keyword(Effect.NOTE, note, before, after)


def _bounds(old: Variant, new: Variant) -> Iterator[SchemaChange]:
    texts = ((old.low.text(1), new.low.text(1)), (old.high.text(-1), new.high.text(-1)))
    sides = zip(BOUND_KEYWORDS.get(old.kind, ()), old.edges, new.edges, texts, strict=False)
    for keyword, was, now, (before, after) in sides:
        # With the same text, only another step has moved the edge, and that is a change of its own.
        if was != now and before != after:
            yield SchemaChange.of_keyword(effect_of(loses=now > was, gains=now < was), keyword, before, after)


def _step(old: Variant, new: Variant) -> SchemaChange:
    def is_within(inner: Fraction | None, outer: Fraction | None) -> bool:
        return outer is None or (inner is not None and inner % outer == 0)

    effect = effect_of(loses=not is_within(old.step, new.step), gains=not is_within(new.step, old.step))
    if {old.step, new.step} == {None, 1}:
        return SchemaChange(effect, "type", f"changed its type from {old.type_name} to {new.type_name}")
    before, after = (str(plain_number(each.step)) if each.step else "" for each in (old, new))
    return SchemaChange.of_keyword(effect, "multipleOf", before, after)


def _patterns(old: frozenset[str], new: frozenset[str]) -> SchemaChange:
    """Of a pattern that is replaced, only a text that one side matches and the other does not proves anything."""

    def has_more(one: frozenset[str], other: frozenset[str]) -> bool:
        texts = [text for text in examples(min(one)) if all(matches(pattern, text) for pattern in one)]
        return any(matches(pattern, text) is False for text in texts for pattern in other)

    if old < new or new < old:
        effect = effect_of(loses=old < new, gains=new < old)
    else:
        effect = UNDECIDED | effect_of(loses=has_more(old, new), gains=has_more(new, old))
    return SchemaChange.of_keyword(effect, "pattern", " ".join(sorted(old - new)), " ".join(sorted(new - old)))


def _formats(old: frozenset[str], new: frozenset[str]) -> Iterator[SchemaChange]:
    loses = not all(formats.implies(old, name) for name in new)
    gains = not all(formats.implies(new, name) for name in old)
    effect = effect_of(loses=loses, gains=gains) or Effect.ADDITION
    if loses and gains and not all(map(formats.is_known, old ^ new)):
        effect = UNDECIDED
    yield SchemaChange.of_keyword(effect, "format", " ".join(sorted(old - new)), " ".join(sorted(new - old)))
