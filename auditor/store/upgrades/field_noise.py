"""Format 0003: learned noise was stored under sentences, and now has a place, a shape and a direction."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sqlite_utils import Database

_Json = dict[str, Any]
# The shape was not stored, so a part gets each that it may have. Those that never change again expire.
_VALUES = ("date", "id")
_SHAPES_OF_WHOLE_FIELDS = {
    "its value": _VALUES,
    "its values": _VALUES,
    "its values without a digit": ("words",),
    "having no value": ("empty",),
    "the wording that differs on each load": ("wording",),
}
_PLACE_IN_TEXT = re.compile(r'"(?:(.*?) )?…(?: (.*))?"(?: \((\d+)\))?', re.DOTALL)
_CHANGES_TO_LEARN, _REPLACEMENTS_TO_LEARN = 3, 10
_DIFFERENCES = """
    SELECT json_extract(change.value, '$.tool'), json_extract(difference.value, '$.path'),
        json_extract(difference.value, '$.keyword'), max(json_extract(difference.value, '$.class') = 'breaking')
    FROM events, json_each(events.data, '$.changes') AS change, json_each(change.value, '$.differences') AS difference
    WHERE site_id = ? AND events.type = 'tools.changed' GROUP BY 1, 2, 3
"""


def convert_field_noise(db: Database) -> None:
    for site_id, text in db.execute("SELECT site_id, state FROM site_states").fetchall():
        state = json.loads(text)
        if state.get("field_noise"):
            breaking = {tuple(field): bool(breaks) for *field, breaks in db.execute(_DIFFERENCES, [site_id])}
            for field in state["field_noise"].values():
                breaks = breaking.get((field["tool"], field["path"], field["keyword"]), True)
                parts = field["parts"].items()
                field["parts"] = [new for name, old in parts for new in _parts(field, name, old, breaks)]
            db.execute("UPDATE site_states SET state = ? WHERE site_id = ?", [json.dumps(state), site_id])


def _parts(field: _Json, name: str, old: _Json, breaks: bool) -> Iterator[_Json]:
    """`breaks` is false for a field of which the history shows only harmless changes."""
    place: tuple[str, str, int] = ("", "", 0)
    changes: dict[str, int] = dict.fromkeys(_SHAPES_OF_WHOLE_FIELDS.get(name, _VALUES), int(old["changes"]))
    if name == "its value" and field["keyword"] in ("default", "examples"):
        changes["words"] = old["changes"]
    if in_text := _PLACE_IN_TEXT.fullmatch(name):
        # A plural was stored as its singular. Without the "y", "entry" is the start of "entries" too.
        after = re.sub(r"(?<=..[clnprt])y$", "", in_text[2] or "")
        place = (in_text[1] or "", after, int(in_text[3] or 1))
        has_words = old.get("words") and old["changes"] >= _CHANGES_TO_LEARN
        changes["words"] = _REPLACEMENTS_TO_LEARN if has_words else old.get("replacements", 0)
    times = {"changed_in": old["changed_in"], "changed_at": old["changed_at"]}
    for shape, count in changes.items():
        if count:
            yield times | {"place": place, "shape": shape, "is_breaking": breaks, "changes": count}
