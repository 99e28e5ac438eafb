"""What a site's owner expects, and what they have chosen to ignore."""

from fnmatch import fnmatchcase

from auditor.model.base import Data, Json
from auditor.model.events import Difference
from auditor.model.report import Finding, Severity


class Expectation(Data):
    tool: str
    required: list[str] | None = None
    hints: list[str] = []
    inputs: list[Json] = []


class Ignores(Data):
    """What opens no finding and sends no alert."""

    tools: list[str] = []
    """Patterns of names. One that starts with `!` makes an exception, wherever it stands in the list."""
    rules: list[str] = []
    paths: list[str] = []
    used: dict[str, list[Json]] = {}
    """Each tool that the config expects or calls, with the inputs that it names for it."""
    only_used: bool = False
    """All other tools are ignored too, and a change of a used tool is classed by its effect on those inputs."""
    keeps_unused: bool = False

    @property
    def for_history(self) -> "Ignores":
        """What is not even recorded. A tool that is merely not used keeps its history."""
        return self.model_copy(update={"keeps_unused": True})

    def has_tool(self, name: str) -> bool:
        matches = [pattern for pattern in self.tools if fnmatchcase(name, pattern.removeprefix("!"))]
        is_listed = bool(matches) and not any(pattern.startswith("!") for pattern in matches)
        return is_listed or (self.only_used and not self.keeps_unused and name not in self.used)

    def has_finding(self, finding: Finding) -> bool:
        """Whether its rule is ignored, or it concerns only ignored tools."""
        if finding.rule in self.rules:
            return True
        if finding.tools:
            return all(self.has_tool(name) and name not in self.used for name in finding.tools)
        # A script whose failure costs a used tool is an error that names the tool.
        is_harmless = finding.advice or (finding.rule == "script-failed" and finding.severity is not Severity.ERROR)
        return self.only_used and is_harmless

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
