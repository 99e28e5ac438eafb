"""What a site's owner expects, and what they have chosen to ignore."""

from fnmatch import fnmatchcase

from auditor.model.base import Data
from auditor.model.events import Difference


class Expectation(Data):
    tool: str
    required: list[str] | None = None
    hints: list[str] = []


class Ignores(Data):
    tools: list[str] = []
    rules: list[str] = []
    paths: list[str] = []

    def has_tool(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.tools)

    def has_difference(self, tool: str, difference: Difference) -> bool:
        """An entry is `TOOL:PATH`, for all at or below that parameter, or `TOOL:PATH#KEYWORD`."""
        for entry in self.paths:
            pattern, _, place = entry.partition(":")
            path, _, keyword = place.partition("#")
            below = not keyword and difference.path.startswith((f"{path}.", f"{path}["))
            here = difference.path == path and keyword in ("", difference.keyword)
            if fnmatchcase(tool, pattern) and (here or below):
                return True
        return False


class Policy(Data):
    """The settings under which one page is judged."""

    trial_keys: list[str] = []
    edge_key: str | None = None
    expiry_warning_days: int = 14
    expect: list[Expectation] = []
    ignores: Ignores = Ignores()
    discovered: bool = False
