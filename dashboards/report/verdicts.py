"""The sentences with which a report opens, and those that sum up each site. Pure."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.text.sentences import count, listing
from dashboards.report.summary import SiteSummary, Standing

_THEN = "At the end of the period,"
# Each for a period that ends now, and for one in the past.
_SENTENCES = {
    Standing.UNUSABLE: ("AI assistants cannot use {}", "AI assistants could not use {}"),
    Standing.PARTLY: ("AI assistants can use {} only in part", "AI assistants could use {} only in part"),
    Standing.UNKNOWN: (
        "We do not know whether AI assistants can use {}",
        "we did not know whether AI assistants could use {}",
    ),
    Standing.NOT_SET_UP: ("For AI assistants, {} is not set up", "{} was not set up for AI assistants"),
    Standing.NO_TOOLS: ("AI assistants get no tools from {} any more", "AI assistants got no tools from {} any more"),
    Standing.USABLE: ("AI assistants can use {}", "AI assistants could use {}"),
}
_IN_A_LIST = {
    Standing.UNUSABLE: "not usable",
    Standing.PARTLY: "only partly usable",
    Standing.UNKNOWN: "without a recent result",
    Standing.NOT_SET_UP: "not set up",
    Standing.NO_TOOLS: "without tools",
    Standing.USABLE: "usable by AI assistants",
}


def report_verdict(sites: Sequence[SiteSummary], is_past: bool) -> str:
    """Two sentences: whether the sites can be used, and whether anyone must act."""
    numbers = Counter(site.standing for site in sites)
    all_usable = set(numbers) == {Standing.USABLE}
    if len(sites) == 1:
        standing = _sentence(sites[0].standing, sites[0].name, is_past)
    elif all_usable:
        standing = _sentence(Standing.USABLE, "both sites" if len(sites) == 2 else f"all {len(sites):,} sites", is_past)
    else:
        standing = _mixed_standings(numbers, is_past)
    if all_usable and (interruptions := sum(len(site.losses) for site in sites)):
        standing += f", after {count(interruptions, 'interruption')}"
    return f"{standing}. {_action(sites)}"


def site_verdict(site: SiteSummary, is_past: bool) -> str:
    return f"{_sentence(site.standing, 'this site', is_past)}."


def _sentence(standing: Standing, sites: str, is_past: bool) -> str:
    present, past = _SENTENCES[standing]
    return f"{_THEN} {past.format(sites)}" if is_past else present.format(sites)


def _mixed_standings(numbers: Counter[Standing], is_past: bool) -> str:
    singular, plural = ("was", "were") if is_past else ("is", "are")
    usable_first = sorted(numbers, key=lambda standing: standing is not Standing.USABLE)
    parts = [
        f"{numbers[each]:,} {singular if numbers[each] == 1 else plural} {_IN_A_LIST[each]}" for each in usable_first
    ]
    return f"{f'{_THEN} of' if is_past else 'Of'} the {numbers.total():,} sites, {listing(parts, len(parts))}"


def _action(sites: Sequence[SiteSummary]) -> str:
    def on(chosen: Iterable[SiteSummary]) -> str:
        return f" on {listing((site.name for site in chosen), 3)}" if len(sites) > 1 else ""

    if urgent := [site for site in sites if any(task.is_urgent for task in site.tasks)]:
        return f"Action is needed now{on(urgent)}."
    if dated := [(task.due, site) for site in sites for task in site.tasks if task.due]:
        first = min(due for due, _ in dated)
        return f"Action is needed before {first.day} {first:%b %Y}{on(site for due, site in dated if due == first)}."
    if any(site.tasks for site in sites):
        return "Nothing is urgent, but some things should be looked at."
    return "Nobody needs to act."
