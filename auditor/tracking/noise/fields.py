"""Fields of a tool that keep changing: counts, dates, IDs, live enums, bounds and defaults, and alternating wordings.

Noise has a place, a shape and a direction. A difference is noise only if each part of it is learned in all three.
"""

import json
from collections.abc import Iterator, Mapping

from auditor.model.base import digest
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.noise import ChangingPart, FieldNoise, Place, Repeats, Shape
from auditor.model.policy import Ignores
from auditor.model.report import Finding
from auditor.rules import Problem
from auditor.rules.history import ENUM_CHURN, NOISE_LEARNED
from auditor.text.sentences import listing
from auditor.tracking.noise.edits import PARAMETER_NAME, Edit, edits_in
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, REMEMBERED_TIME, REPLACEMENTS_TO_LEARN
from auditor.tracking.noise.parts import Part
from auditor.tracking.noise.words import wording

Records = Mapping[str, FieldNoise]
_INCLUDED: dict[Shape, tuple[Shape, ...]] = {"id": ("number", "letters"), "words": ("number", "letters", "date", "id")}
_NAMES: dict[Shape, str] = {
    "number": "the number", "date": "the date", "id": "the ID", "letters": "the word", "words": "the words",
    "empty": "whether it has any value", "wording": "the wording that differs on each load",
    "few": "whether it loses most of its values",
}  # fmt: skip


def is_noise(records: Records, edit: Edit) -> bool:
    record = records.get(edit.field.subject)
    if record is None or record.sends_next:
        return False
    return bool(edit.parts and all(learned_as(record, part, edit) for part in edit.parts)) or _alternates(record, edit)


def only_noise(records: Records, change: ToolChange) -> bool:
    edits = [Edit.of(change.tool, difference) for difference in change.differences]
    return change.kind == "changed" and all(edit and is_noise(records, edit) for edit in edits)


def may_alternate(records: Records, change: ToolChange) -> bool:
    """Whether it goes to or from a wording that was seen before. Two loads cannot tell a rollback from chance."""
    return any(
        {digest(wording(edit.before)), digest(wording(edit.after))}
        & {*seen.wordings.replaced, *seen.wordings.unconfirmed}
        for edit in edits_in([change])
        if (seen := records.get(edit.field.subject)) and not is_noise(records, edit)
    )


def forget(records: Records, subject: str) -> dict[str, FieldNoise]:
    nothing = {"parts": [], "values": Repeats(), "wordings": Repeats(), "sends_next": True}
    return {key: record.model_copy(update=nothing) if key == subject else record for key, record in records.items()}


def findings(records: Records, ignores: Ignores) -> Iterator[Finding]:
    for subject, record in records.items():
        learned = [_description(record, part) for part in record.parts if is_learned(part)]
        if max(len(record.values.returned), len(record.wordings.returned)) >= 2 and not learned:
            learned = ["which of its known values it has"]
        as_difference = Difference(impact=Impact.INFO, path=record.path, keyword=record.keyword, summary="")
        is_ignored = ignores.has_tool(record.tool) or ignores.has_difference(record.tool, as_difference)
        if not learned or is_ignored or record.sends_next:
            continue
        keyword = "name of a parameter" if record.keyword == PARAMETER_NAME else record.keyword
        place = f"{record.path} in {record.tool}" if record.path else record.tool
        message = (
            f"The {keyword} of {place} keeps changing. We no longer send changes of {listing(learned, 3)}. "
            f"We forget this once it has not changed for {REMEMBERED_SWEEPS} sweeps and {REMEMBERED_TIME.days} days, "
            f"on {record.changed_at + REMEMBERED_TIME:%Y-%m-%d} at the earliest."
        )
        fix = "Nothing is needed. Any other change of the tool is still sent."
        if record.keyword == "enum":
            line = f"ignore_paths = {json.dumps([subject], ensure_ascii=False)}"
            fix += f" To ignore these values permanently, add to the site in the config: `{line}`"
        rule = ENUM_CHURN if record.keyword == "enum" else NOISE_LEARNED
        yield rule.finding(Problem(message, fix, subject=subject, tools=[record.tool]))


def is_learned(part: ChangingPart) -> bool:
    is_wording = part.shape in ("letters", "words") and part.place.number
    return part.changes >= (REPLACEMENTS_TO_LEARN if is_wording else CHANGES_TO_LEARN)


def includes(shape: Shape, other: Shape) -> bool:
    return shape == other or other in _INCLUDED.get(shape, ())


def known_at(record: FieldNoise, part: Part) -> list[ChangingPart]:
    return [each for each in record.parts if _is_same(each.place, part.place) or _is_same(each.place, part.old_place)]


def learned_as(record: FieldNoise, part: Part, edit: Edit) -> ChangingPart | None:
    """What is learned of breaking changes holds for harmless ones, and never the other way round."""
    learned = (each for each in known_at(record, part) if is_learned(each) and each.is_breaking >= edit.is_breaking)
    return next((each for each in learned if includes(each.shape, part.shape)), None)


def _is_same(known: Place, seen: Place) -> bool:
    """A neighbour may have gained letters on its far side, such as the ending of a plural."""
    is_before = seen.before.endswith(known.before) if known.before else not seen.before
    is_after = seen.after.startswith(known.after) if known.after else not seen.after
    return is_before and is_after and known.number == seen.number


def _alternates(record: FieldNoise, edit: Edit) -> bool:
    """Whether the field has already come back to both values."""
    if {digest(edit.before), digest(edit.after)} <= set(record.values.returned):
        return True
    # Where exactly two texts alternate, their numbers are fixed, so a new number is a real change.
    if len(record.values.returned) == 2:
        return False
    wordings = {digest(wording(edit.before)), digest(wording(edit.after))}
    return len(wordings) == 2 and wordings <= set(record.wordings.returned)


def _description(record: FieldNoise, part: ChangingPart) -> str:
    if part.place.number:
        neighbours = f"{part.place.before} … {part.place.after}".strip()
        return f'{_NAMES[part.shape]} in "{neighbours}"'
    if part.shape in ("empty", "few", "wording"):
        return _NAMES[part.shape]
    what = "its values" if record.keyword == "enum" else "its value"
    is_limit = record.keyword not in ("default", "examples")
    breaks = any(each.is_breaking and is_learned(each) for each in record.parts)
    return f"{what} that break no caller" if is_limit and not breaks else what
