"""What is remembered about things that keep changing."""

from datetime import datetime

from auditor.model.base import Data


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


class ChangingPart(Timed):
    """A part of a field, such as one number in a description."""

    changes: int = 0
    words: int = 0
    """How many ordinary words it may hold. With 0 it is a number, a date or an ID."""
    replacements: int = 0
    """How often ordinary words in it were replaced, while it was not learned that it may hold them."""


class Repeats(Data):
    """The hashes of values that a field has had."""

    replaced: list[str] = []
    returned: list[str] = []
    """The values that came back after they had been replaced."""


class FieldNoise(Timed):
    """The recent changes of one field of a tool."""

    tool: str
    path: str
    keyword: str
    parts: dict[str, ChangingPart] = {}
    values: Repeats = Repeats()
    wordings: Repeats = Repeats()
    """The values without their numbers, dates and IDs."""
