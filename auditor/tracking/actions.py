"""What a person can change in a site's state: accept a loss, or have noise forgotten."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from auditor.model.events import Event
from auditor.model.state import SiteState
from auditor.model.tools import Definition
from auditor.rules.history import NOISE_RULES, TOOL_FLAPPING, TOOL_LOST
from auditor.tracking.events import finding_event
from auditor.tracking.noise import audits, warnings

_MAX_FORMER_TOOLS, _MAX_FORMER_DEFINITIONS = 500, 5


class Accepted(NamedTuple):
    state: SiteState
    events: list[Event]
    tools: list[str]


def accept(site: str, old: SiteState, tools: Collection[str], now: datetime) -> Accepted:
    """With no `tools`, accepts each open `tool-lost`. A loss that another error explains is accepted only by name."""
    incidents = [each for each in old.findings if each.rule == TOOL_LOST.id and (not tools or each.subject in tools)]
    names = {*tools, *(each.subject for each in incidents)}
    accepted = [lost.tool for page in old.pages.values() for lost in page.lost if lost.tool.name in names]
    former: dict[str, list[Definition]] = {}
    for tool in {tool.version: tool for tool in accepted}.values():
        former[tool.name] = [*former.get(tool.name, []), tool.definition][-_MAX_FORMER_DEFINITIONS:]
    pages = {
        key: page.model_copy(update={"lost": [each for each in page.lost if each.tool.name not in names]})
        for key, page in old.pages.items()
    }
    state = old.model_copy(
        update={
            "pages": pages,
            "findings": [each for each in old.findings if each not in incidents],
            "former_tools": dict(list((old.former_tools | former).items())[-_MAX_FORMER_TOOLS:]),
        }
    )
    events = [finding_event("finding.resolved", site, each, now, resolution="accepted") for each in incidents]
    return Accepted(state, events, sorted({tool.name for tool in accepted}))


def forget_noise(site: str, old: SiteState, subject: str, now: datetime) -> tuple[SiteState, list[Event]] | None:
    """None if no noise has this subject. A state that was not sent is sent by the next sweep."""
    finding = next((each for each in old.findings if each.rule in NOISE_RULES and each.subject == subject), None)
    if finding is None:
        return None
    update: dict[str, object] = {"findings": [each for each in old.findings if each is not finding]}
    if finding.rule == TOOL_FLAPPING.id:
        record = old.flapping[subject].model_copy(update={"sweeps": [], "is_learned": False})
        update["flapping"] = old.flapping | {subject: record}
    elif (audit := subject.removeprefix(audits.SUBJECT_PREFIX)) in old.audit_flips:
        update["audit_flips"] = old.audit_flips | {audit: old.audit_flips[audit].model_copy(update={"count": 0})}
    elif (key := subject.removeprefix(warnings.SUBJECT_PREFIX)) in old.warning_flips:
        update["warning_flips"] = {each: flips for each, flips in old.warning_flips.items() if each != key}
    else:
        update["field_noise"] = {each: noise for each, noise in old.field_noise.items() if each != subject}
    events = [finding_event("finding.resolved", site, finding, now, resolution="accepted")] if finding.announced else []
    return old.model_copy(update=update), events
