"""Rules that need more than one sweep, or that concern the monitor itself."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from auditor.model.noise import AUDIT, WARNING, is_tool
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Finding, Report, Severity
from auditor.model.state import Doubt, LostTool, PageState
from auditor.rules.causes import source_of_tool
from auditor.rules.registry import RULES, Problem, Topic, declare
from auditor.text.sentences import count, listing

TOOL_LOST = declare(
    "tool-lost",
    Severity.ERROR,
    Topic.HISTORY,
    title="A tool is gone",
    text="A tool has left a page, on one screen or on both, and no other open error explains it. "
    "It stays open until the tool is back or the loss is accepted.",
)
TOOL_INTERMITTENT = declare(
    "tool-intermittent",
    Severity.ERROR,
    Topic.HISTORY,
    title="A tool fails in some loads",
    text="A known tool is missing, or has a definition that breaks its callers, in some loads of a page and not in "
    "others, as during a rollout or behind a stale server. It gives the share of bad loads, and their cause.",
)
TOOL_FLAPPING = declare(
    "tool-flapping",
    Severity.WARNING,
    Topic.HISTORY,
    title="A tool keeps coming and going",
    text="A tool came or went four times within ten sweeps, and no finding explains it. "
    "Further flips are not sent, unless a loss lasts a second sweep. While the tool is gone, `tool-lost` is open too.",
)
ENUM_CHURN = declare(
    "enum-churn",
    Severity.INFO,
    Topic.HISTORY,
    title="An enum's values keep changing",
    text="The values of an enum keep changing, as live data does. Their changes are no longer sent.",
)
NOISE_LEARNED = declare(
    "noise-learned",
    Severity.INFO,
    Topic.HISTORY,
    title="A value keeps changing",
    text="A count, date, ID, bound, default, wording, audit or warning keeps changing. Its changes are no longer sent.",
)
NOISE_RULES = (TOOL_FLAPPING.id, ENUM_CHURN.id, NOISE_LEARNED.id)
"""The rules whose findings describe learned noise. The subject of such a finding names the noise, for "Forget"."""
MONITOR_FAULT = declare(
    "monitor-fault",
    Severity.ERROR,
    Topic.HISTORY,
    title="The monitor has a fault",
    text="The fault is ours: the browser, the workers or the database are unavailable, a sweep crashed, "
    "the schedule stays behind, or all of three or more sites failed to load.",
)


def tool_lost(site: str, pages: Sequence[PageKey], losses: Sequence[LostTool], *, names_screen: bool) -> Finding:
    first = min(losses, key=lambda loss: loss.since)
    name, screens = first.tool.name, {screen for loss in losses for screen in loss.tool.devices}
    where = listing(map(str, pages), 3) + (f" on a {listing(screens)}" if names_screen and len(screens) == 1 else "")
    rename = f" It was probably renamed to {first.renamed_to}." if first.renamed_to else ""
    problem = Problem(
        f"{name} has been gone from {where} since {first.since:%Y-%m-%d %H:%M} UTC.{rename}",
        fix=f"Restore the tool. If it was removed on purpose, {_how_to_accept(site, [name])}",
        subject=name,
        tools=[name],
    )
    more = {"source": source_of_tool(first.tool), "renamed_to": first.renamed_to}
    return TOOL_LOST.finding(problem).model_copy(update=more)


def tool_intermittent(site: str, names: Sequence[str], doubts: Mapping[PageKey, Doubt]) -> Finding:
    """The share is that of all its pages, and the evidence that of the first."""
    first, mixes = next(iter(doubts.values())), [doubt.mix for doubt in doubts.values() if doubt.mix]
    bad, loads = sum(mix.bad_loads for mix in mixes), sum(mix.loads for mix in mixes)
    screens = sorted({screen for mix in mixes for screen in mix.devices})
    mix = mixes[0].model_copy(update={"bad_loads": bad, "loads": loads, "devices": screens})
    one, many = ("is missing", "are missing") if first.is_missing else ("breaks its callers", "break their callers")
    evidence = f" In a bad load: {mix.evidence}" if mix.evidence else ""
    problem = Problem(
        f"{listing(names)} {many if names[1:] else one} in {bad} of {loads} loads of "
        f"{listing(map(str, doubts), 3)}.{evidence}",
        fix="The page is served in several versions. Finish or undo the rollout, or repair the server or cache that "
        f"differs. If it is intended, {_how_to_accept(site, names)}",
        subject=first.subject,
        tools=names,
    )
    return TOOL_INTERMITTENT.finding(problem).model_copy(update={"mix": mix, "source": first.source})


def lasting_unknowns(page: PageState, report: Report, outage_after: int, ignores: Ignores) -> Iterator[Finding]:
    """Not knowing ends: after `outage_after` sweeps without a verdict on a tool, that is an error."""
    sweeps = {name: each.sweeps for screen in page.screens.values() for name, each in screen.unknown.items()}
    by_script: defaultdict[str | None, list[str]] = defaultdict(list)
    for tool in report.tools:
        if sweeps.get(tool.name, 0) >= outage_after and not ignores.has_tool(tool.name):
            by_script[source_of_tool(tool) if tool.name in report.unknown_tools else None].append(tool.name)
    for script, names in by_script.items():
        since = f"in {count(max(sweeps[name] for name in names), 'sweep')}"
        if script:
            message = f"{script} has not finished loading {since}, so {listing(names)} did not register."
            problem = Problem(message, "Repair the server of that script.", subject=script, tools=names)
            yield RULES["script-failed"].finding(problem)
        else:
            message = f"The visit was cut short {since} in a row, before {listing(names)} had registered."
            fix = "Open the page in a browser. If it is only slow, raise the site's timeout."
            problem = Problem(message, fix, subject="tools", severity=Severity.ERROR, tools=names)
            yield RULES["evidence-cut-short"].finding(problem)


def keeps_flipping(subject: str, remembered_sweeps: int) -> Finding:
    rest = f"We forget this once it has not changed for {remembered_sweeps} sweeps, and then send how it ended."
    if is_tool(subject):
        message = f"{subject} keeps coming and going, so only a loss that lasts a second sweep is sent. {rest}"
        fix = f'If that is intended, add to the site in the config: `ignore_tools = ["{subject}"]`'
        return TOOL_FLAPPING.finding(Problem(message, fix, subject=subject, tools=[subject]))
    if subject.startswith(AUDIT):
        message = f"The {subject} keeps changing its result, so we no longer send that. {rest}"
        fix = "Look for what differs from load to load, such as an advert."
    else:
        rule, _, about = subject.removeprefix(WARNING).split(" ", 2)
        name = f"{rule} for {about}" if about else rule
        message = f"The warning {name} keeps opening and ending, so we no longer send that. {rest}"
        fix = "Fix what the warning describes, or add its rule to the site's ignore_rules."
    return NOISE_LEARNED.finding(Problem(message, fix, subject=subject))


def _how_to_accept(site: str, names: Sequence[str]) -> str:
    separator = ["--"] if any(name.startswith("-") for name in names) else []
    return f"accept that in the dashboard, or run `{shlex.join(['auditor', 'accept', site, *separator, *names])}`"
