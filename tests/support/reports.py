"""Reports that are written by hand, for tests of what is done with a report."""

from datetime import UTC, datetime

from auditor.model.report import Report
from auditor.model.tools import Tool
from auditor.rules import RULES, Problem

SHOP = "https://shop.test/"
BOTH_SCREENS = ["desktop", "phone"]
_SEEN_BY = {"chrome": {"visible": "yes", "basis": "measured"}}


def a_tool(name, **fields):
    defaults = {"frame": SHOP, "description": f"Does {name}.", "devices": BOTH_SCREENS, "seen_by": _SEEN_BY}
    return Tool(name=name, **defaults | fields)


def a_finding(rule, message="It is broken.", fix="Repair it.", **fields):
    return RULES[rule].finding(Problem(message, fix, **fields))


def a_report(*tools, url=SHOP, **fields):
    """A complete visit on both screens. A tool may be given by its name."""
    defaults = {
        "url": url,
        "status": "loaded",
        "complete": True,
        "devices": BOTH_SCREENS,
        "checked_at": datetime(2027, 1, 1, tzinfo=UTC),
        "browser": "156.0.1.2",
        "tools": [a_tool(tool, frame=url) if isinstance(tool, str) else tool for tool in tools],
    }
    return Report(**defaults | fields)
