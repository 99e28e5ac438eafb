"""Rules that need more than one sweep, or that concern the monitor itself."""

from auditor.model.report import Severity
from auditor.rules.registry import Topic, declare

TOOL_FLAPPING = declare(
    "tool-flapping",
    Severity.WARNING,
    Topic.HISTORY,
    title="A tool keeps coming and going",
    text="A tool came or went four times within ten sweeps, and no finding explains it. Further flips are not sent.",
)
ENUM_CHURN = declare(
    "enum-churn",
    Severity.WARNING,
    Topic.HISTORY,
    title="An enum's values keep changing",
    text="Only the values of an enum changed, three times within ten sweeps, as live data does.",
)
MONITOR_FAULT = declare(
    "monitor-fault",
    Severity.ERROR,
    Topic.HISTORY,
    title="The monitor has a fault",
    text="The fault is ours: the browser or the workers are unavailable, or all of three or more sites failed to load.",
)
