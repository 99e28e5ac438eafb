"""The result of one `auditor check`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from auditor.diff.baseline import Comparison
from auditor.model.page_key import PageKey
from auditor.model.report import Report, Severity
from auditor.text.sentences import count, listing

_MAX_NAMES = 10
_NOT_COMPARED = "Not compared with the baseline, so a breaking change could go unnoticed"


class Failure(NamedTuple):
    """Why a check fails although no rule has a finding for it: it cannot vouch for the build."""

    name: str
    title: str
    text: str
    pages: Sequence[PageKey]


@dataclass(frozen=True)
class CheckResult:
    reports: Sequence[Report]
    comparison: Comparison | None = None
    notices: Sequence[str] = ()
    """Warnings about a preview, such as that it got no credentials. They never fail the check."""
    redirected_to_live: Sequence[PageKey] = ()
    """The pages of a preview that led to the live site."""

    def failures(self, quote: Callable[[str], str] = str) -> Iterator[Failure]:
        """`quote` is applied to each name."""

        def names(items: Sequence[object]) -> str:
            return listing((quote(str(item)) for item in items), _MAX_NAMES)

        first_page = [self.reports[0].key]
        if pages := self.redirected_to_live:
            text = f"{names(pages)} redirected to the live site, so the result says nothing about the preview."
            yield Failure("preview", "The preview redirects to the live site", text, pages)
        if self.comparison and (pages := self.comparison.not_checked):
            text = f"{_NOT_COMPARED}: {count(len(pages), 'page')}, {names(pages)}."
            if all(report.loaded for report in self.reports):
                text += " Check all of the baseline's pages, or save it again."
            if any(page.scenario for page in pages):
                text += " A scenario runs only from a config, with no URL named."
            yield Failure("baseline", "A page of the baseline was not compared", text, pages)
        if self.comparison and (tools := self.comparison.unknown_tools):
            text = (
                f"{_NOT_COMPARED}: {count(len(tools), 'tool')}, {names(tools)}. "
                "The page could not be read whole, or was not judged on the screen that they need."
            )
            yield Failure("baseline-unknown-tools", "A tool of the baseline was not compared", text, first_page)
        # An error already says why there is no tool.
        if not any(report.tools or report.has(Severity.ERROR) for report in self.reports):
            yield Failure("any-tool", "No tool was found", "No page offers a tool to agents.", first_page)

    def fails(self, threshold: Severity | None) -> bool:
        """Without a threshold, only a breaking change fails."""
        if self.comparison and self.comparison.breaks:
            return True
        return threshold is not None and (any(self.failures()) or any(each.has(threshold) for each in self.reports))
