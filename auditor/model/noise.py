"""What is remembered about things that keep changing."""

from datetime import datetime

from auditor.model.base import Data
from auditor.model.events import ToolChange
from auditor.model.page_key import PageKey
from auditor.model.report import Outcome


class Flapping(Data):
    """A tool's recent flips. A flip is a removal or a return that no finding explains."""

    sweeps: list[int] = []
    pages: list[PageKey] = []
    is_present: bool | None = None
    """After its latest flip."""
    is_learned: bool = False
    unsent: ToolChange | None = None
    """The latest flip, if it leaves the tool in another state than the last one that was sent."""


class Flips(Data):
    """How often something with two states has changed recently."""

    count: int = 0
    changed_in: int = 0
    """The number of the sweep with the latest flip."""


class AuditFlips(Flips):
    sent: dict[PageKey, Outcome] = {}
    """For each page on which the audit has flipped, the outcome that was last sent."""
    was_sent: bool = False
    """Whether any of the flips was confirmed and sent."""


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
