"""The one place where a rule's ID, severity, text and check come together."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from auditor.model.report import Finding, Severity
from auditor.rules.page import Page
from auditor.text.sentences import clip

_MAX_CHARACTERS = 1000


class Topic(Enum):
    """The value is the topic's heading in the docs."""

    TOKENS = "Tokens and hosts"
    FRAMES = "Policy and frames"
    REGISTRATION = "Registration"
    FORMS = "Forms"
    QUALITY = "Tool quality"
    SAFETY = "Tool safety"
    CONTRACT = "Contracts and calls"
    LOADING = "No verdict"
    HISTORY = "Across sweeps"


@dataclass(frozen=True)
class Problem:
    message: str
    fix: str
    subject: str = ""
    severity: Severity | None = None
    tools: Sequence[str] = ()
    party: str | None = None
    expires: datetime | None = None


Check = Callable[[Page], Iterator[Problem]]


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    topic: Topic
    title: str
    text: str
    check: Check | None = None
    advice: bool = False
    """Agents lose nothing, so its findings do not set a site's state."""
    explains_loss: bool = False
    """As an error, it can be the reason why tools are missing."""
    last_resort: bool = False
    """It is checked after all others, and sees their findings."""

    def finding(self, problem: Problem) -> Finding:
        return Finding(
            rule=self.id,
            title=self.title,
            advice=self.advice,
            severity=problem.severity or self.severity,
            message=clip(problem.message, _MAX_CHARACTERS),
            fix=clip(problem.fix, _MAX_CHARACTERS),
            subject=clip(problem.subject, _MAX_CHARACTERS),
            tools=sorted(set(problem.tools)),
            party=problem.party,
            expires=problem.expires,
        )


RULES: dict[str, Rule] = {}


def rule(
    rule_id: str,
    severity: Severity,
    topic: Topic,
    *,
    title: str,
    advice: bool = False,
    explains_loss: bool = False,
    last_resort: bool = False,
) -> Callable[[Check], Rule]:
    """Registers a check on a loaded page. Its docstring is its documentation."""

    def register(check: Check) -> Rule:
        text = " ".join((inspect.getdoc(check) or "").split())
        return _register(Rule(rule_id, severity, topic, title, text, check, advice, explains_loss, last_resort))

    return register


def declare(rule_id: str, severity: Severity, topic: Topic, *, title: str, text: str, advice: bool = False) -> Rule:
    """Registers a rule that is not judged from a loaded page."""
    return _register(Rule(rule_id, severity, topic, title, text, advice=advice))


def _register(new: Rule) -> Rule:
    if new.id in RULES:
        raise ValueError(f"Two rules have the ID {new.id}.")
    RULES[new.id] = new
    return new


def loss_errors(findings: Iterable[Finding]) -> list[Finding]:
    """The errors that can be the reason why a page lacks tools."""
    return [
        finding
        for finding in findings
        if finding.severity is Severity.ERROR and finding.rule in RULES and RULES[finding.rule].explains_loss
    ]
