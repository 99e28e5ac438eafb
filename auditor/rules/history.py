"""Rules that need more than one sweep, or that concern the monitor itself."""

from auditor.model.report import Severity
from auditor.rules.registry import Topic, declare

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
