"""What is costly to learn about a page, and stays true while the page is the same."""

from auditor.model.base import Data


class Script(Data):
    """A script that mentions WebMCP."""

    url: str
    registers_tools: bool = False
    mentions_removed_api: bool = False
    unguarded_calls: list[str] = []


class Violation(Data):
    rule: str
    help: str
    elements: list[str]


class Shift(Data):
    at: float
    score: float
    element: str | None = None
