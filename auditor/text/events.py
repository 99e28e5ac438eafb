"""An event in words, for chat, e-mail, the terminal and the dashboard alike."""

from collections import Counter

from auditor.model.events import Event, FindingEvent, RatioChanged, Resolution, ToolChange, ToolsChanged
from auditor.rules import RULES
from auditor.text.sentences import count, listing
from auditor.text.site_names import display_name

_MAX_ERRORS = 2
# For each way in which a finding ends: a few words for the headline, and the start of a sentence.
_ENDINGS: dict[Resolution | None, tuple[str, str]] = {
    None: ("resolved", "This is resolved"),
    "fixed": ("fixed", "This is fixed"),
    "accepted": ("accepted", "This was accepted"),
    "ignored": ("now ignored", "This is now ignored"),
    "replaced": ("replaced", "Another finding has taken the place of this one"),
    "page-left": ("no longer watched", "This was on a page that is no longer watched"),
    "site-removed": ("site no longer watched", "This was on a site that is no longer watched"),
}


def rule_title(rule_id: str) -> str:
    """History may name a rule that no longer exists, and then we show its ID."""
    return RULES[rule_id].title if rule_id in RULES else rule_id


def source_name(site: str | None, name: str | None) -> str:
    """What an event is about: a site, or the monitor itself."""
    return display_name(site, name) if site else "The monitor"


def headline(event: Event) -> str:
    """What happened, without the site's name."""
    match event.data:
        case ToolsChanged(changes=[only]):
            return f"{only.tool} {only.kind}"
        case ToolsChanged(changes=changes):
            (first_kind, first), *rest = Counter(change.kind for change in changes).items()
            return ", ".join([f"{count(first, 'tool')} {first_kind}", *(f"{number} {kind}" for kind, number in rest)])
        case FindingEvent() as finding:
            title = rule_title(finding.rule)
            if finding.tools:
                title += f": {listing(finding.tools, 3)}"
            if finding.renamed_to:
                title += f", probably renamed to {finding.renamed_to}"
            if event.type == "finding.resolved":
                return f"{title} ({_ENDINGS[finding.resolution][0]})"
            return f"{title} ({finding.mix.bad_loads} of {finding.mix.loads} loads)" if finding.mix else title
        case RatioChanged(before=before, after=after):
            return f"pass ratio {before.passed}/{before.total} → {after.passed}/{after.total}"


def label(event: Event) -> str:
    """How much it matters, in a word."""
    return "resolved" if event.type == "finding.resolved" else event.level.value


def details(event: Event) -> list[str]:
    """Sentences that explain the headline. A change of our own browser comes first."""
    match event.data:
        case ToolsChanged(changes=changes):
            lines = [_describe_change(change) for change in changes]
        case FindingEvent() as finding if event.type == "finding.opened":
            lines = [*_with_evidence(finding), f"Fix: {finding.fix}"]
        case FindingEvent() as finding:
            lines = [f"{_ENDINGS[finding.resolution][1]}: {finding.message}"]
        case RatioChanged(pages=pages):
            audits = [audit for page in pages for audit in page.audits]
            lines = [" ".join([f"{each.audit}: {each.before} → {each.after}.", *each.details[:1]]) for each in audits]
    if browser := event.data.browser_changed:
        lines.insert(0, f"Our browser changed too, from {browser.before} to {browser.after}, which may be why.")
    return list(dict.fromkeys(lines))


def _with_evidence(finding: FindingEvent) -> list[str]:
    """What a mix's bad load showed has lines of its own, so that clipping a long message does not cut it off."""
    if not finding.mix:
        return [finding.message]
    evidence = finding.mix.evidence
    errors = [f"{each.url}: {each.message}" for each in finding.mix.errors if each.url not in evidence]
    shown = [f"In a bad load: {each}" for each in [evidence, *errors[:_MAX_ERRORS]] if each]
    return [finding.message.partition(" In a bad load: ")[0], *shown]


def _describe_change(change: ToolChange) -> str:
    line = f"{change.tool} ({change.impact}): {change.summary}"
    if change.cause is None:
        return line
    # The cause of a tool's return is the error that has ended.
    lead = "Cause of its loss" if change.kind == "added" else "Cause"
    return f"{line} {lead}: {rule_title(change.cause)}."
