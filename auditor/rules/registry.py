"""The one place where a rule's ID, severity, text and check come together."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.model.report import Finding, Severity
from auditor.rules.page import Page
from auditor.text import clip

_MAX_CHARACTERS = 1000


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
    topic: str
    text: str
    check: Check | None = None
    explains_loss: bool = False
    """As an error, it can be the cause of tools that go."""
    last_resort: bool = False
    """It speaks only if no other rule has said why there are no tools."""

    def finding(self, problem: Problem) -> Finding:
        return Finding(
            rule=self.id,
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
    rule_id: str, severity: Severity, *, explains_loss: bool = False, last_resort: bool = False
) -> Callable[[Check], Rule]:
    """Registers a check on a loaded page. Its docstring is its documentation."""

    def register(check: Check) -> Rule:
        topic, text = check.__module__.rpartition(".")[2], " ".join((inspect.getdoc(check) or "").split())
        return RULES.setdefault(rule_id, Rule(rule_id, severity, topic, text, check, explains_loss, last_resort))

    return register


def declare(rule_id: str, severity: Severity, topic: str, text: str) -> Rule:
    """Registers a rule that is not judged from a loaded page."""
    return RULES.setdefault(rule_id, Rule(rule_id, severity, topic, text))
