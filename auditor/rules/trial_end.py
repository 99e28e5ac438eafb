"""What a token's fault means once the trial is over, and our browser still takes part in it."""

from dataclasses import replace

from auditor.rules.page import Page
from auditor.rules.registry import Problem
from auditor.web.chromium import AFTER_TRIAL_ADVICE, trial_end_note


def with_trial_end(page: Page, problem: Problem) -> Problem:
    note = trial_end_note(page.evidence.browser.version, page.evidence.at.date())
    if note is None:
        return problem
    return replace(problem, message=f"{problem.message} {note}", fix=f"{AFTER_TRIAL_ADVICE} Otherwise: {problem.fix}")
