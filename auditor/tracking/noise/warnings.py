"""Warnings that keep opening and ending, such as that of a call which is sometimes slow."""

from collections.abc import Iterator, Mapping

from auditor.model.noise import Flips
from auditor.model.report import Finding
from auditor.rules import Problem
from auditor.rules.history import NOISE_LEARNED
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS

SUBJECT_PREFIX = "finding "


def findings(flips: Mapping[str, Flips]) -> Iterator[Finding]:
    """One for each warning of which a flip was not sent."""
    for key, record in flips.items():
        if record.count > CHANGES_TO_LEARN:
            rule, _, subject = key.split(" ", 2)
            name = f"{rule} for {subject}" if subject else rule
            message = (
                f"The warning {name} keeps opening and ending, so we no longer send that. We forget this once it has "
                f"not changed for {REMEMBERED_SWEEPS} sweeps, and then resolve the warning if it is gone."
            )
            fix = "Fix what the warning describes, or add its rule to the site's ignore_rules."
            yield NOISE_LEARNED.finding(Problem(message, fix, subject=SUBJECT_PREFIX + key))
