"""The result of one `auditor check`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from auditor.diff.baseline import Comparison
from auditor.model.report import Report, Severity
from auditor.text.sentences import count, listing

_MAX_NAMES = 10
_NOT_COMPARED = "Not compared with the baseline, so a breaking change would pass"


@dataclass(frozen=True)
class CheckResult:
    reports: Sequence[Report]
    comparison: Comparison | None = None
    notices: Sequence[str] = ()
    """Warnings about a preview, such as that it got no credentials. They never fail the check."""

    def baseline_warnings(self, quote: Callable[[str], str] = str) -> list[str]:
        """The parts of the baseline in which a breaking change would go unnoticed. `quote` is applied to each name."""
        if self.comparison is None:
            return []
        warnings = []
        if pages := self.comparison.not_checked:
            names = listing((quote(str(page)) for page in pages), _MAX_NAMES)
            warning = f"{_NOT_COMPARED}: {count(len(pages), 'page')}, {names}."
            if all(report.loaded for report in self.reports):
                warning += " Check all of the baseline's pages, or save it again."
            if any(page.scenario for page in pages):
                warning += " A scenario runs only from a config, with no URL named."
            warnings.append(warning)
        if tools := self.comparison.unknown_tools:
            names = listing(map(quote, tools), _MAX_NAMES)
            warnings.append(
                f"{_NOT_COMPARED}: {count(len(tools), 'tool')}, {names}. "
                "The page had not finished loading, or was not judged on the screen that they need."
            )
        return warnings

    def fails(self, threshold: Severity | None) -> bool:
        """A breaking change always fails. Findings and warnings fail from `threshold` up."""
        if self.comparison and self.comparison.breaks:
            return True
        if threshold is None:
            return False
        if self.baseline_warnings() and threshold is not Severity.ERROR:
            return True
        return any(report.has(threshold) for report in self.reports)
