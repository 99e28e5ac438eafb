"""How much the changes of a schema matter to a caller."""

from collections.abc import Sequence
from threading import Lock

from cachetools import LRUCache, cached

from auditor.diff.comparison import compare_schemas
from auditor.diff.effects import UNDECIDED, Effect, SchemaChange
from auditor.model.base import Json, canonical, digest
from auditor.model.events import Difference, Impact
from auditor.schema.normal_form import TOO_COMPLEX, Schema
from auditor.schema.reading import read, read_input
from auditor.text.sentences import clip

OUTPUT_PATH = "outputSchema"


# A page in doubt is loaded many times, and each load compares the same two schemas.
@cached(LRUCache(64), key=lambda old, new: digest(canonical([old, new]), 32), lock=Lock())
def schema_differences(old: Json | None, new: Json | None) -> Sequence[Difference]:
    """For the input of a tool. A caller is hurt by an input that accepts less."""
    changes = _changes(read_input(old), read_input(new), "accepts")
    return [_difference(each, each.path.removeprefix("."), Effect.NARROWER, Effect.MAYBE_NARROWER) for each in changes]


def output_differences(old: Json, new: Json) -> list[Difference]:
    """For the result of a tool. A caller is hurt by a result that may hold more."""
    changes = _changes(read(old), read(new), "returns")
    return [_difference(each, OUTPUT_PATH + each.path, Effect.WIDER, Effect.MAYBE_WIDER) for each in changes]


def _changes(old: Schema, new: Schema, verb: str) -> list[SchemaChange]:
    try:
        return compare_schemas(old, new, verb)
    except TOO_COMPLEX:
        return [SchemaChange(UNDECIDED, "schema", "changed, and is too complex to compare")]


def _difference(change: SchemaChange, path: str, hurts: Effect, may_hurt: Effect) -> Difference:
    if change.effect & hurts:
        impact = Impact.BREAKING
    else:
        impact = Impact.REVIEW if change.effect & (may_hurt | Effect.NOTE) else Impact.INFO
    summary = clip(f"{path or 'the input'} {change.what}", 400)
    return Difference(impact=impact, path=path, keyword=change.keyword, summary=summary, values=change.values)
