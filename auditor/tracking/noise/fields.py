"""Fields of a tool that keep changing: counts, dates, IDs, live enums, bounds and defaults, and alternating wordings.

Each part of a field is learned by itself. A difference is noise only if every part that differs has been learned.
"""

import json
from collections.abc import Iterator, Mapping

from auditor.model.base import digest
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.noise import FieldNoise
from auditor.model.policy import Ignores
from auditor.model.report import Finding
from auditor.rules import Problem
from auditor.rules.history import ENUM_CHURN, NOISE_LEARNED
from auditor.text.sentences import listing
from auditor.tracking.noise.edits import PARAMETER_NAME, Edit
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, REMEMBERED_TIME
from auditor.tracking.noise.parts import ENUM_NAMES, Part
from auditor.tracking.noise.tokens import wording

Records = Mapping[str, FieldNoise]


def is_noise(records: Records, edit: Edit) -> bool:
    record = records.get(edit.field.subject)
    if record is None:
        return False
    return all(is_learned(record, part) for part in edit.parts) or _alternates(record, edit)


def only_noise(records: Records, change: ToolChange) -> bool:
    edits = [Edit.of(change.tool, difference) for difference in change.differences]
    return change.kind == "changed" and all(edit and is_noise(records, edit) for edit in edits)


def findings(records: Records, ignores: Ignores) -> Iterator[Finding]:
    for subject, record in records.items():
        learned = [name for name, part in record.parts.items() if part.changes >= CHANGES_TO_LEARN]
        learned = [name for name in learned if name != ENUM_NAMES]
        if max(len(record.values.returned), len(record.wordings.returned)) >= 2 and not learned:
            learned = ["which of its known values it has"]
        as_difference = Difference(impact=Impact.INFO, path=record.path, keyword=record.keyword, summary="")
        if not learned or ignores.has_tool(record.tool) or ignores.has_difference(record.tool, as_difference):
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
            fix += f" To ignore these values permanently, add to the site in the config: {line}"
        rule = ENUM_CHURN if record.keyword == "enum" else NOISE_LEARNED
        yield rule.finding(Problem(message, fix, subject=subject, tools=[record.tool]))


def is_learned(record: FieldNoise, part: Part) -> bool:
    known = record.parts.get(part.name)
    return known is not None and known.changes >= CHANGES_TO_LEARN and part.words <= known.words


def _alternates(record: FieldNoise, edit: Edit) -> bool:
    """Whether the field has already come back to both values."""
    if {digest(edit.before), digest(edit.after)} <= set(record.values.returned):
        return True
    # Where exactly two texts alternate, their numbers are fixed, so a new number is a real change.
    if len(record.values.returned) == 2:
        return False
    wordings = {digest(wording(edit.before)), digest(wording(edit.after))}
    return len(wordings) == 2 and wordings <= set(record.wordings.returned)
