"""What is remembered about things that keep changing."""

from datetime import datetime
from typing import Literal, NamedTuple

from auditor.model.base import Data

AUDIT, WARNING = "audit ", "finding "
"""How these subjects of flips begin. Any other subject is the name of a tool, which has no space."""


def is_tool(subject: str) -> bool:
    return " " not in subject


class Flips(Data):
    """The recent changes of a tool, an audit or a warning in one place, such as one page."""

    sweeps: list[int] = []
    """The numbers of the sweeps with the latest flips."""
    is_noisy: bool = False
    state: str | None = None
    told: str | None = None
    """The state that was last sent."""


class Timed(Data):
    changed_in: int
    """The number of the sweep in which it last changed."""
    changed_at: datetime


Shape = Literal["number", "date", "id", "letters", "words", "empty", "few", "wording"]
"""What changes. `letters` is a short word that keeps its length, and so may be an ID that has no digit by chance.
`empty` is an enum without a value, `few` one that has shrunk to less than half or to one value, and `wording` a whole
text that differs on each load."""


class Place(NamedTuple):
    """A place in a text, by the words on either side. Without a number, it is the field as a whole."""

    before: str = ""
    after: str = ""
    number: int = 0
    """Places with the same neighbours are numbered from 1."""


class ChangingPart(Timed):
    """How often one place of a field has changed, in one shape and one direction."""

    place: Place
    shape: Shape
    is_breaking: bool
    changes: int


class Repeats(Data):
    """The hashes of values that a field has had."""

    replaced: list[str] = []
    unconfirmed: list[str] = []
    """Seen in a load that the next one did not agree with."""
    returned: list[str] = []
    """Those that came back."""


class FieldNoise(Timed):
    """The recent changes of one field of a tool."""

    tool: str
    path: str
    keyword: str
    parts: list[ChangingPart] = []
    values: Repeats = Repeats()
    wordings: Repeats = Repeats()
    """The values without their numbers, dates and IDs."""
    sends_next: bool = False
    """A person had it forgotten, so its next change is sent whatever is learned meanwhile."""
