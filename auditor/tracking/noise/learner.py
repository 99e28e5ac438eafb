"""Learning from one sweep which parts of which fields keep changing."""

from collections.abc import Callable, Iterable, Sequence

from auditor.diff.tools import with_differences
from auditor.model.base import Json, digest
from auditor.model.events import Difference, ToolChange
from auditor.model.noise import ChangingPart, FieldNoise, Repeats
from auditor.tracking.noise.edits import PARAMETER_NAME, Disagreement, Edit, Field, edits_in
from auditor.tracking.noise.fields import Records, includes, is_learned, is_noise, known_at, learned_as
from auditor.tracking.noise.memory import REPLACEMENTS_TO_LEARN, Clock
from auditor.tracking.noise.parts import Part
from auditor.tracking.noise.words import wording

_MAX_FIELDS, _MAX_PARTS, _MAX_REPEATS = 1000, 200, 20
_REPEATS: dict[str, Callable[[str], str]] = {"values": digest, "wordings": lambda text: digest(wording(text))}


class FieldLearner:
    """One sweep's learning: first from its disagreeing loads, then from its changes."""

    def __init__(self, known: Records, disagreeing: Sequence[Disagreement], clock: Clock) -> None:
        self._clock, self._disagreeing = clock, disagreeing
        self._known = {
            subject: record.model_copy(update={"parts": [*filter(clock.remembers, record.parts)]})
            for subject, record in known.items()
            if clock.remembers(record)
        }
        self._records = dict(self._known)
        self._random = {(each.edit.field, each.second) for each in disagreeing if self._is_random_wording(each)}
        for each in disagreeing:
            self._learn_from_loads(each)

    def split(self, change: ToolChange) -> tuple[ToolChange | None, ToolChange | None]:
        """The change without its noise, and a change of only its noise."""
        real, noise = list[Difference](), list[Difference]()
        for each in change.differences:
            edit = Edit.of(change.tool, each)
            # What breaks a caller is sent once, even if this very sweep shows that it differs on each load.
            records = self._known if edit and edit.is_breaking else self._records
            is_known = edit and ((edit.field, edit.after) in self._random or is_noise(records, edit))
            (noise if is_known else real).append(each)
        if not noise:
            return change, None
        return with_differences(change, real), with_differences(change.model_copy(update={"kind": "changed"}), noise)

    def learn(self, changes: Iterable[ToolChange]) -> dict[str, FieldNoise]:
        """The records after all changes of the sweep, noise included."""
        for edit in edits_in(changes):
            for part in edit.parts or ():
                self._count(edit, part)
            self._note_repeats(edit, is_confirmed=True)
            self._update(edit.field, sends_next=False)
        newest_last = sorted(self._records.items(), key=lambda item: item[1].changed_in)
        return dict(newest_last[-_MAX_FIELDS:])

    def is_newly_learned(self, change: ToolChange) -> bool:
        """After `learn`: whether a part of this change is sent for the last time."""
        return any(is_noise(self._records, edit) for edit in edits_in([change]))

    def _is_random_wording(self, seen: Disagreement) -> bool:
        """The field has another wording on each load, and the two loads agree on no new phrase."""
        record = self._record(seen.edit.field, self._known)
        if record.sends_next or all(part.shape != "wording" for part in record.parts):
            return False
        return _phrases(seen.edit.after) & _phrases(seen.second) <= _phrases(seen.edit.before)

    def _learn_from_loads(self, seen: Disagreement) -> None:
        """A part needs three values. With two, it may be a deploy that has reached only some servers."""
        edit = seen.edit
        if seen.second == edit.before:
            self._note_repeats(edit, is_confirmed=False)
            return
        between = edit._replace(before=edit.after, after=seen.second)
        found = [each.parts or [] for each in (between, edit, edit._replace(after=seen.second))]
        for part in found[0]:
            shapes = [each.shape for parts in found for each in parts if each.place == part.place]
            widest = [shape for shape in shapes if all(includes(shape, each) for each in shapes)]
            if widest and len(shapes) == len(found):
                self._set(edit, part._replace(shape=widest[0]), REPLACEMENTS_TO_LEARN)
        is_text = edit.field.keyword in ("description", "title")
        if is_text and wording(edit.after) != wording(seen.second) and not is_noise(self._records, between):
            self._set(edit, Part("wording"), REPLACEMENTS_TO_LEARN)
            self._note_repeats(edit, is_confirmed=False)

    def _count(self, edit: Edit, part: Part) -> None:
        """Counts from the records before the sweep, so that a change on many pages is one change."""
        if learned := learned_as(self._record(edit.field, self._records), part, edit):
            self._set(edit, part._replace(shape=learned.shape), learned.changes)
            return
        known = known_at(self._record(edit.field, self._known), part)
        counting = [each for each in known if each.is_breaking == edit.is_breaking and not is_learned(each)]
        # A change counts for each shape that includes its own, because a random ID is a plain number now and then.
        for shape in {part.shape, *(each.shape for each in counting if includes(each.shape, part.shape))}:
            changes = max((each.changes for each in counting if includes(shape, each.shape)), default=0)
            self._set(edit, part._replace(shape=shape), changes + 1)

    def _set(self, edit: Edit, part: Part, changes: int) -> None:
        new = ChangingPart(
            place=part.place, shape=part.shape, is_breaking=edit.is_breaking, changes=changes, **self._now
        )
        parts = [*self._record(edit.field, self._records).parts, new]
        distinct = {(each.place, each.shape, each.is_breaking): each for each in parts}
        self._update(edit.field, parts=sorted(distinct.values(), key=lambda each: each.changed_in)[-_MAX_PARTS:])

    def _note_repeats(self, edit: Edit, *, is_confirmed: bool) -> None:
        """An unconfirmed value never counts as come back unless it was confirmed once, so each is sent once."""
        if edit.field.keyword == PARAMETER_NAME:
            return
        for name, hashed in _REPEATS.items():
            old, new = hashed(edit.before), hashed(edit.after)
            earlier: Repeats = getattr(self._record(edit.field, self._known), name)
            came_back = [new] if new in earlier.replaced or (is_confirmed and new in earlier.unconfirmed) else []
            if old != new and is_confirmed:
                self._add(edit.field, name, replaced=[old], returned=came_back)
            elif old != new:
                self._add(edit.field, name, unconfirmed=[new], returned=[old, *came_back])

    def _add(self, field: Field, name: str, **hashes: list[str]) -> None:
        repeats = dict(getattr(self._record(field, self._records), name))
        latest = {key: [*dict.fromkeys(hashes.get(key, []) + known)][:_MAX_REPEATS] for key, known in repeats.items()}
        self._update(field, **{name: Repeats(**latest)})

    @property
    def _now(self) -> Json:
        return {"changed_in": self._clock.sweep, "changed_at": self._clock.now}

    def _record(self, field: Field, records: Records) -> FieldNoise:
        return records.get(field.subject) or FieldNoise(**field._asdict(), **self._now)

    def _update(self, field: Field, **values: object) -> None:
        self._records[field.subject] = self._record(field, self._records).model_copy(update=values | self._now)


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of three words."""
    words = wording(text).split(" ")
    return set(zip(words, words[1:], words[2:], strict=False))
