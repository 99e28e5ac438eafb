"""How two definitions of one tool differ."""

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.diff.schemas import OUTPUT_PATH, output_differences, schema_differences
from auditor.model.base import Json
from auditor.model.events import Difference, Impact
from auditor.model.tools import Definition
from auditor.rules.wording import instructions_in
from auditor.schema.validation import contract_faults
from auditor.text.sentences import clip

# hint -> (its name in a sentence, the class when it is dropped, the class when it is added)
_HINTS = {
    "readOnly": ("read-only", Impact.BREAKING, Impact.REVIEW),
    "untrustedContent": ("untrusted-content", Impact.BREAKING, Impact.INFO),
    "consequential": ("consequential", Impact.BREAKING, Impact.INFO),
    "autosubmit": ("autosubmit", Impact.REVIEW, Impact.BREAKING),
}
_MAX_QUOTED, _CONTEXT = 200, 40


def definition_differences(old: Definition, new: Definition) -> list[Difference]:
    """The worst first."""
    found = [
        *_texts(old, new),
        *_hints(old, new),
        *schema_differences(old.input_schema, new.input_schema),
        *_output(old, new),
        *_instructions(old, new),
    ]
    if old.kind != new.kind:
        found.append(Difference(impact=Impact.REVIEW, keyword="kind", summary=f"it is now {new.kind}, not {old.kind}"))
    return sorted(found, key=lambda each: -each.impact.rank)


def for_inputs(
    differences: Sequence[Difference], tools: Sequence[Definition], inputs: Sequence[Json]
) -> list[Difference]:
    """The differences for a caller who sends only these inputs. While they fit, only a lost screen breaks it."""
    faults = [fault for tool in tools for each in inputs for fault in contract_faults(tool.input_schema, each)]
    if any(fault.is_certain for fault in faults):
        return list(differences)
    found = [
        each.model_copy(update={"impact": Impact.INFO if _is_in_input(each) and not faults else Impact.REVIEW})
        if each.impact is Impact.BREAKING and each.keyword != "devices"
        else each
        for each in differences
    ]
    return sorted(found, key=lambda each: -each.impact.rank)


def _is_in_input(difference: Difference) -> bool:
    return not (difference.keyword in (*_HINTS, "frame", OUTPUT_PATH) or difference.path.startswith(OUTPUT_PATH))


def _instructions(old: Definition, new: Definition) -> Iterator[Difference]:
    """An addition is harmless, unless its text gives the agent orders."""
    for words in Counter(instructions_in(new)) - Counter(instructions_in(old)):
        summary = f'it holds a new instruction to the agent: "{words}"'
        yield Difference(impact=Impact.REVIEW, keyword="instruction", summary=summary)


def _texts(old: Definition, new: Definition) -> Iterator[Difference]:
    for field in ("description", "title"):
        before, after = (" ".join((getattr(each, field) or "").split()) for each in (old, new))
        if before != after:
            summary = f'the {field} is now "{_excerpt(before, after)}"'
            yield Difference(impact=Impact.REVIEW, keyword=field, summary=summary, values=(before, after))


def _excerpt(before: str, after: str) -> str:
    """The new text. Of a long one, the part where a word first differs, other than in its digits."""
    if len(after) <= _MAX_QUOTED:
        return after
    position = 0
    for old_word, new_word in zip(before.split(), after.split(), strict=False):
        if old_word != new_word and not any(map(str.isdigit, new_word)):
            break
        position += len(new_word) + 1
    start = 0 if position > len(after) else max(position - _CONTEXT, 0)
    return clip(f"…{after[start:]}" if start else after, _MAX_QUOTED)


def _hints(old: Definition, new: Definition) -> Iterator[Difference]:
    for hint in sorted(old.annotations.keys() | new.annotations.keys()):
        is_added = new.has_hint(hint)
        if old.has_hint(hint) != is_added:
            name, when_dropped, when_added = _HINTS.get(hint, (hint, Impact.REVIEW, Impact.REVIEW))
            if hint == "autosubmit":
                summary = f"the form {'now' if is_added else 'no longer'} submits by itself"
            else:
                summary = f"the {name} hint was {'added' if is_added else 'dropped'}"
            yield Difference(impact=when_added if is_added else when_dropped, keyword=hint, summary=summary)


def _output(old: Definition, new: Definition) -> list[Difference]:
    if old.output_schema is not None and new.output_schema is not None:
        return output_differences(old.output_schema, new.output_schema)
    if old.output_schema:
        return [Difference(impact=Impact.BREAKING, keyword="outputSchema", summary="it no longer has an output schema")]
    if new.output_schema:
        return [Difference(impact=Impact.INFO, keyword="outputSchema", summary="it now has an output schema")]
    return []
