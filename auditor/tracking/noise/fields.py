"""Fields of a tool that keep changing: counts, dates, IDs, live enums, bounds and defaults, and alternating wordings.

Each part of a field is learned by itself. A difference is noise only if every part that differs has been learned.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.diff.tools import with_differences
from auditor.model.base import digest
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.noise import ChangingPart, FieldNoise, Repeats
from auditor.model.policy import Ignores
from auditor.model.report import Finding
from auditor.rules import Problem
from auditor.rules.history import ENUM_CHURN, NOISE_LEARNED
from auditor.text import listing
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, REMEMBERED_TIME, Clock
from auditor.tracking.noise.parts import ENUM_NAMES, ENUM_VALUES, REWORDING, Part, changed_parts, phrases, wording

Records = Mapping[str, FieldNoise]
_PER_LOAD_WORDING = "its wording, on each load"
_PARAMETER_NAME = "parameterName"
_MAX_FIELDS, _MAX_PARTS, _MAX_REPEATS, _MAX_SUBJECT = 1000, 200, 20, 500


class Field(NamedTuple):
    tool: str
    path: str
    keyword: str

    @classmethod
    def of(cls, tool: str, difference: Difference) -> "Field":
        """A parameter that only changed its name belongs to the object that holds it."""
        if difference.values and difference.keyword in ("properties", "required"):
            for name in sorted(difference.values, key=len, reverse=True):
                if difference.path == name or difference.path.endswith(f".{name}"):
                    return cls(tool, difference.path.removesuffix(name).removesuffix("."), _PARAMETER_NAME)
        return cls(tool, difference.path, difference.keyword)

    @property
    def subject(self) -> str:
        """As in `ignore_paths`. A site chooses the path and some keywords, so a very long one is a hash."""
        subject = f"{self.tool}:{self.path}#{self.keyword}"
        return subject if len(subject) <= _MAX_SUBJECT else f"{self.tool}:{digest(subject)}"


class Edit(NamedTuple):
    field: Field
    before: str
    after: str

    @property
    def parts(self) -> list[Part]:
        return changed_parts(self.field.keyword, self.before, self.after)


class Disagreement(NamedTuple):
    """A field on which two visits of one sweep differ, both from each other and the first from what was stored."""

    field: Field
    stored: str
    first: str
    second: str


def edits_in(changes: Iterable[ToolChange]) -> list[Edit]:
    edits = (
        Edit(Field.of(change.tool, each), *each.values)
        for change in changes
        for each in change.differences
        if each.values
    )
    return list(dict.fromkeys(edits))


def disagreements(to_first: Sequence[ToolChange], first_to_second: Sequence[ToolChange]) -> list[Disagreement]:
    stored = {(edit.field, edit.after): edit.before for edit in edits_in(to_first)}
    return [
        Disagreement(edit.field, stored[edit.field, edit.before], edit.before, edit.after)
        for edit in edits_in(first_to_second)
        if (edit.field, edit.before) in stored
    ]


def is_noise(records: Records, edit: Edit) -> bool:
    record = records.get(edit.field.subject)
    if record is None:
        return False
    return all(_is_learned(record, part) for part in edit.parts) or _alternates(record, edit)


def only_noise(records: Records, change: ToolChange) -> bool:
    return change.kind == "changed" and all(
        each.values and is_noise(records, Edit(Field.of(change.tool, each), *each.values))
        for each in change.differences
    )


class FieldLearner:
    """One sweep's learning: first from its disagreeing visits, then from its changes."""

    def __init__(self, known: Records, disagreeing: Sequence[Disagreement], clock: Clock) -> None:
        self._clock, self._disagreeing = clock, disagreeing
        self._known = {
            subject: record.model_copy(update={"parts": {n: p for n, p in record.parts.items() if clock.remembers(p)}})
            for subject, record in known.items()
            if clock.remembers(record)
        }
        self._records = dict(self._known)
        self._unconfirmed = {
            Edit(each.field, each.stored, each.second) for each in disagreeing if self._is_random_wording(each)
        }
        for each in disagreeing:
            self._learn_per_load_parts(each)

    def split(self, change: ToolChange) -> tuple[ToolChange | None, ToolChange | None]:
        """The change without its noise, and a change of only its noise."""
        real, noise = list[Difference](), list[Difference]()
        for each in change.differences:
            edit = Edit(Field.of(change.tool, each), *each.values) if each.values else None
            # What breaks a caller is sent once, even if this very sweep shows that it differs on each load.
            records = self._known if each.impact is Impact.BREAKING else self._records
            if edit and (edit in self._unconfirmed or is_noise(records, edit)):
                noise.append(each)
            else:
                real.append(each)
        if not noise:
            return change, None
        return with_differences(change, real), with_differences(change.model_copy(update={"kind": "changed"}), noise)

    def learn(self, changes: Iterable[ToolChange]) -> dict[str, FieldNoise]:
        """The records after all changes of the sweep, noise included."""
        for each in self._disagreeing:
            self._learn_wordings(each)
        edits = edits_in(changes)
        for edit in edits:
            self._count(edit)
        self._note_repeats(edits)
        newest_last = sorted(self._records.items(), key=lambda item: item[1].changed_in)
        return dict(newest_last[-_MAX_FIELDS:])

    def is_newly_learned(self, change: ToolChange) -> bool:
        """After `learn`: whether a part of this change is sent for the last time."""
        return any(is_noise(self._records, edit) for edit in edits_in([change]))

    def _is_random_wording(self, seen: Disagreement) -> bool:
        """The field has another wording on each load, and the two visits agree on no new phrase."""
        record = self._known.get(seen.field.subject)
        if record is None or _PER_LOAD_WORDING not in record.parts:
            return False
        return not (phrases(seen.first) & phrases(seen.second)) - phrases(seen.stored)

    def _learn_per_load_parts(self, seen: Disagreement) -> None:
        """A part needs three values. With two, it may be a deploy that has reached only some servers."""
        if seen.second == seen.stored:
            return
        pairs = ((seen.first, seen.second), (seen.stored, seen.first), (seen.stored, seen.second))
        found = [{part.name: part.words for part in Edit(seen.field, *pair).parts} for pair in pairs]
        for name in found[0].keys() & found[1].keys() & found[2].keys() - {REWORDING.name}:
            self._set_part(seen.field, name, CHANGES_TO_LEARN, max(each[name] for each in found))

    def _learn_wordings(self, seen: Disagreement) -> None:
        between = Edit(seen.field, seen.first, seen.second)
        if seen.second == seen.stored:
            self._note_repeats([Edit(seen.field, seen.stored, seen.first)])
            self._note_repeats([between])
        elif seen.field.keyword in ("description", "title") and not is_noise(self._records, between):
            self._set_part(seen.field, _PER_LOAD_WORDING, CHANGES_TO_LEARN, 0)
            for pair in ((seen.first, seen.second), (seen.second, seen.first), (seen.first, seen.second)):
                self._note_repeats([Edit(seen.field, *pair)])

    def _count(self, edit: Edit) -> None:
        """Counts from the records before the sweep, so that a change on many pages is one change."""
        known, current = self._known.get(edit.field.subject), self._record(edit.field)
        for part in edit.parts:
            if part.words == 0 or _is_learned(current, part):
                was = known and (known.parts.get(part.name) or known.parts.get(part.old_name or ""))
                self._set_part(edit.field, part.name, was.changes + 1 if was else 1, was.words if was else 0)
        values = known.parts.get(ENUM_VALUES) if known else None
        if values and values.changes == CHANGES_TO_LEARN - 1 and ENUM_NAMES in self._record(edit.field).parts:
            # Values without a digit that changed while the enum was being learned are live data too.
            self._set_part(edit.field, ENUM_NAMES, CHANGES_TO_LEARN, 0)

    def _note_repeats(self, edits: Sequence[Edit]) -> None:
        """The edits happened at the same time, so none of them is a return to a value that another replaced."""
        before = {edit.field: self._record(edit.field) for edit in edits}
        for edit in edits:
            if edit.field.keyword == _PARAMETER_NAME:
                continue
            record, earlier = self._record(edit.field), before[edit.field]
            update = {"values": _repeated(record.values, earlier.values, edit.before, edit.after)}
            if wording(edit.before) != wording(edit.after):
                update["wordings"] = _repeated(
                    record.wordings, earlier.wordings, wording(edit.before), wording(edit.after)
                )
            self._update(edit.field, **update)

    def _set_part(self, field: Field, name: str, changes: int, words: int) -> None:
        parts = dict(self._record(field).parts)
        if was := parts.pop(name, None):
            changes, words = max(changes, was.changes), max(words, was.words)
        parts[name] = ChangingPart(
            changes=min(changes, CHANGES_TO_LEARN),
            words=words,
            changed_in=self._clock.sweep,
            changed_at=self._clock.now,
        )
        self._update(field, parts=dict(list(parts.items())[-_MAX_PARTS:]))

    def _record(self, field: Field) -> FieldNoise:
        new = FieldNoise(**field._asdict(), changed_in=self._clock.sweep, changed_at=self._clock.now)
        return self._records.get(field.subject, new)

    def _update(self, field: Field, **values: object) -> None:
        times = {"changed_in": self._clock.sweep, "changed_at": self._clock.now}
        self._records[field.subject] = self._record(field).model_copy(update=values | times)


def findings(records: Records, ignores: Ignores) -> Iterator[Finding]:
    for subject, record in records.items():
        learned = [name for name, part in record.parts.items() if part.changes >= CHANGES_TO_LEARN]
        learned = [name for name in learned if name != ENUM_NAMES]
        if max(len(record.values.returned), len(record.wordings.returned)) >= 2 and not learned:
            learned = ["the choice among the values that it has had before"]
        as_difference = Difference(impact=Impact.INFO, path=record.path, keyword=record.keyword, summary="")
        if not learned or ignores.has_tool(record.tool) or ignores.has_difference(record.tool, as_difference):
            continue
        keyword = "name of a parameter" if record.keyword == _PARAMETER_NAME else record.keyword
        place = f"{record.path} in {record.tool}" if record.path else record.tool
        message = (
            f"The {keyword} of {place} keeps changing. We no longer send changes of {listing(learned, 3)}. "
            f"We forget this once it has not changed for {REMEMBERED_SWEEPS} sweeps and {REMEMBERED_TIME.days} days, "
            f"on {record.changed_at + REMEMBERED_TIME:%Y-%m-%d} at the earliest."
        )
        fix = "Nothing is needed. Any other change of the tool is still sent."
        if record.keyword == "enum":
            line = f"ignore_paths = {json.dumps([subject], ensure_ascii=False)}"
            fix += f" To ignore these values for good, add to the site in the config: {line}"
        rule = ENUM_CHURN if record.keyword == "enum" else NOISE_LEARNED
        yield rule.finding(Problem(message, fix, subject=subject, tools=[record.tool]))


def _is_learned(record: FieldNoise, part: Part) -> bool:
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


def _repeated(repeats: Repeats, earlier: Repeats, before: str, after: str) -> Repeats:
    returned = [digest(after)] if digest(after) in earlier.replaced else []
    return Repeats(
        replaced=_latest([*repeats.replaced, digest(before)]), returned=_latest([*repeats.returned, *returned])
    )


def _latest(hashes: list[str]) -> list[str]:
    return list(dict.fromkeys(reversed(hashes)))[:_MAX_REPEATS][::-1]
