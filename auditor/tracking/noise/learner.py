"""Learning from one sweep which parts of which fields keep changing."""

from collections.abc import Iterable, Sequence

from auditor.diff.tools import with_differences
from auditor.model.base import digest
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.noise import ChangingPart, FieldNoise, Repeats
from auditor.tracking.noise.edits import PARAMETER_NAME, Disagreement, Edit, Field, edits_in
from auditor.tracking.noise.fields import Records, is_learned, is_noise
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REPLACEMENTS_TO_LEARN, Clock
from auditor.tracking.noise.parts import ENUM_NAMES, ENUM_VALUES, MAX_WORDS_IN_PART, REWORDING
from auditor.tracking.noise.tokens import phrases, wording

_PER_LOAD_WORDING = "the wording that differs on each load"
_MAX_FIELDS, _MAX_PARTS, _MAX_REPEATS = 1000, 200, 20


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
            edit = Edit.of(change.tool, each)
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
        if record is None or _PER_LOAD_WORDING not in record.parts or not _differ_in_wording(seen, self._known):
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
        if seen.second == seen.stored:
            self._note_repeats([Edit(seen.field, seen.stored, seen.first)])
            self._note_repeats([Edit(seen.field, seen.first, seen.second)])
        elif seen.field.keyword in ("description", "title") and _differ_in_wording(seen, self._records):
            self._set_part(seen.field, _PER_LOAD_WORDING, CHANGES_TO_LEARN, 0)
            # Both are then among the wordings that the field comes back to.
            for pair in ((seen.first, seen.second), (seen.second, seen.first), (seen.first, seen.second)):
                self._note_repeats([Edit(seen.field, *pair)])

    def _count(self, edit: Edit) -> None:
        """Counts from the records before the sweep, so that a change on many pages is one change."""
        known, current = self._known.get(edit.field.subject), self._record(edit.field)
        for part in edit.parts:
            was = known and (known.parts.get(part.name) or known.parts.get(part.old_name or ""))
            if part.words == 0 or is_learned(current, part):
                self._set_part(edit.field, part.name, was.changes + 1 if was else 1, was.words if was else 0)
            elif part != REWORDING:
                self._count_replacement(edit.field, part.name, was.replacements + 1 if was else 1)
        values = known.parts.get(ENUM_VALUES) if known else None
        if values and values.changes == CHANGES_TO_LEARN - 1 and ENUM_NAMES in self._record(edit.field).parts:
            # Values without a digit that changed while the enum was being learned are live data too.
            self._set_part(edit.field, ENUM_NAMES, CHANGES_TO_LEARN, 0)

    def _count_replacement(self, field: Field, name: str, replacements: int) -> None:
        if replacements < REPLACEMENTS_TO_LEARN:
            self._set_part(field, name, 0, 0, replacements)
        else:
            self._set_part(field, name, CHANGES_TO_LEARN, MAX_WORDS_IN_PART)

    def _note_repeats(self, edits: Sequence[Edit]) -> None:
        """The edits happened at the same time, so none of them is a return to a value that another replaced."""
        before = {edit.field: self._record(edit.field) for edit in edits}
        for edit in edits:
            if edit.field.keyword == PARAMETER_NAME:
                continue
            record, earlier = self._record(edit.field), before[edit.field]
            update = {"values": _repeated(record.values, earlier.values, edit.before, edit.after)}
            if wording(edit.before) != wording(edit.after):
                update["wordings"] = _repeated(
                    record.wordings, earlier.wordings, wording(edit.before), wording(edit.after)
                )
            self._update(edit.field, **update)

    def _set_part(self, field: Field, name: str, changes: int, words: int, replacements: int = 0) -> None:
        parts = dict(self._record(field).parts)
        if was := parts.pop(name, None):
            changes, words = max(changes, was.changes), max(words, was.words)
            replacements = max(replacements, was.replacements)
        parts[name] = ChangingPart(
            changes=min(changes, CHANGES_TO_LEARN),
            words=words,
            replacements=replacements,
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


def _differ_in_wording(seen: Disagreement, records: Records) -> bool:
    """Whether the two visits differ in more than values and learned parts."""
    record, parts = records.get(seen.field.subject), Edit(seen.field, seen.first, seen.second).parts
    return any(part.words and not (record and is_learned(record, part)) for part in parts)


def _repeated(repeats: Repeats, earlier: Repeats, before: str, after: str) -> Repeats:
    returned = [digest(after)] if digest(after) in earlier.replaced else []
    return Repeats(
        replaced=_latest([*repeats.replaced, digest(before)]), returned=_latest([*repeats.returned, *returned])
    )


def _latest(hashes: list[str]) -> list[str]:
    return list(dict.fromkeys(reversed(hashes)))[:_MAX_REPEATS][::-1]
