"""The fields of a tool, and their old and new values in a change."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from auditor.model.base import digest
from auditor.model.events import Difference, Impact, ToolChange
from auditor.tracking.noise.parts import Part, changed_parts

PARAMETER_NAME = "parameterName"
"""Stands in for a keyword where a parameter changed in nothing but its name."""
_MAX_SUBJECT = 500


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
                    return cls(tool, difference.path.removesuffix(name).removesuffix("."), PARAMETER_NAME)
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
    is_breaking: bool

    @classmethod
    def of(cls, tool: str, difference: Difference) -> "Edit | None":
        """None for a change of structure, such as a newly required parameter. That is never noise."""
        is_breaking = difference.impact is Impact.BREAKING
        return cls(Field.of(tool, difference), *difference.values, is_breaking) if difference.values else None

    @property
    def parts(self) -> list[Part] | None:
        return changed_parts(self.field.keyword, self.before, self.after)


class Disagreement(NamedTuple):
    """A field that changed in the first load of a sweep, and has yet another value in a later one."""

    edit: Edit
    second: str
    """It may be the stored value again."""


def edits_in(changes: Iterable[ToolChange]) -> list[Edit]:
    edits = (Edit.of(change.tool, difference) for change in changes for difference in change.differences)
    return list(dict.fromkeys(filter(None, edits)))


def disagreements(to_first: Sequence[ToolChange], first_to_second: Sequence[ToolChange]) -> list[Disagreement]:
    later = {(edit.field, edit.before): edit.after for edit in edits_in(first_to_second)}
    edits = (edit for edit in edits_in(to_first) if (edit.field, edit.after) in later)
    return [Disagreement(edit, later[edit.field, edit.after]) for edit in edits]
