"""What a person can change in a site's state: accept a loss, or have noise forgotten."""

from collections.abc import Sequence
from datetime import datetime

from auditor.model.events import Event
from auditor.model.state import SiteState
from auditor.rules.history import NOISE_RULES, TOOL_LOST
from auditor.tracking.sweep import finding_event


def accept(site: str, old: SiteState, tools: Sequence[str], now: datetime) -> tuple[SiteState, list[Event], list[str]]:
    incidents = [each for each in old.findings if each.rule == TOOL_LOST.id and (not tools or each.subject in tools)]
    names = sorted(each.subject for each in incidents)
    new = old.model_copy(update={"findings": [each for each in old.findings if each not in incidents]})
    return new, [finding_event("finding.resolved", site, each, now) for each in incidents], names


def forget_noise(old: SiteState, subject: str) -> SiteState:
    findings = [each for each in old.findings if not (each.rule in NOISE_RULES and each.subject == subject)]
    return old.model_copy(update={"findings": findings})
