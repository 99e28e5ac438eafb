"""From evidence to a report. Pure. Importing a module of rules registers them."""

from auditor.rules import (
    calls,
    contract,
    forms,
    frames,
    history,
    loading,
    quality,
    registration,
    returning,
    safety,
    scripts,
    tokens,
)
from auditor.rules.judge import judge
from auditor.rules.registry import RULES, Problem, Rule, Topic

__all__ = [
    "RULES",
    "Problem",
    "Rule",
    "Topic",
    "calls",
    "contract",
    "forms",
    "frames",
    "history",
    "judge",
    "loading",
    "quality",
    "registration",
    "returning",
    "safety",
    "scripts",
    "tokens",
]
