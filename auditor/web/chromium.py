"""Everything that differs between versions of Chromium.

Where the running browser can tell us, we ask it and not its version number: see collect/browser/control.py.
"""

from datetime import date, timedelta
from typing import Any, NamedTuple

FIRST_VERSION = 149
LAST_TRIAL_VERSION = 162
AFTER_TRIAL_ADVICE = "If Chrome has shipped WebMCP, upgrade our browser, or set `needs_token = false` in [browser]."
FORCE_FLAG = "--enable-features=WebMCP,DeclarativeWebMCP"

POLICY_NAMES = ("tools", "tool-composition")
"""The names of the permissions-policy feature, the oldest first."""

REMOVED_APIS = {
    "navigator.modelContext": "Use document.modelContext.",
    "provideContext": "Call document.modelContext.registerTool(tool) for each tool.",
    "unregisterTool": "Pass { signal } to registerTool, and abort it to remove the tool.",
    "clearContext": "Pass { signal } to registerTool, and abort it to remove the tools.",
}
"""The removed APIs, each with what replaces it."""
REMOVED_METHODS = tuple(name for name in REMOVED_APIS if "." not in name)

SCAN_PENDING = "ScanPending"
"""A reason for a rejection that only means that the browser has not decided yet."""
REJECTION_REASONS = {
    "Security": "for a security reason",
    "Throttling": "because the page registers tools too often",
    "Quality": "because of the quality of the definition",
}

# Since this release, Chrome has a new major version every two weeks.
_KNOWN_VERSION, _KNOWN_DATE, _RELEASE_CYCLE = 153, date(2026, 9, 8), timedelta(weeks=2)
_MAX_VERSIONS_BEHIND = 2


class ToolRejection(NamedTuple):
    frame_id: str
    names: list[str]
    reason: str


def tool_rejection(issue_details: dict[str, Any]) -> ToolRejection | None:
    """The tools that an issue of `Audits.issueAdded` says are withheld from the agent."""
    found = issue_details.get("webMCPToolRejectionIssueDetails")
    if not found:
        return None
    return ToolRejection(found.get("frameId", ""), found.get("toolNames", []), found.get("reason", "Unspecified"))


def policy_state(states: list[dict[str, Any]]) -> dict[str, Any]:
    """Our feature's entry in the answer of `Page.getPermissionsPolicyState`. It is empty without the trial."""
    ours = [state for state in states if state.get("feature") in POLICY_NAMES]
    return min(ours, key=lambda state: state["allowed"], default={})


def major(version: str) -> int:
    return int(version.partition(".")[0])


def _stable_version(today: date) -> int:
    return _KNOWN_VERSION + (today - _KNOWN_DATE) // _RELEASE_CYCLE


def trial_end_note(version: str, today: date) -> str | None:
    """A sentence if stable Chrome is past the trial, and this version is not."""
    if not major(version) <= LAST_TRIAL_VERSION < _stable_version(today):
        return None
    return (
        f"The trial was to end with Chrome {LAST_TRIAL_VERSION}, which is past, and our browser is still "
        f"Chromium {major(version)}. Visitors may no longer need a token."
    )


def age_warning(version: str, today: date) -> str | None:
    """A sentence if this version is more than two behind the stable Chrome that the release cycle predicts."""
    stable = _stable_version(today)
    behind = stable - major(version)
    if behind <= _MAX_VERSIONS_BEHIND:
        return None
    return (
        f"Chromium {version} is about {behind} versions behind stable Chrome (estimated at {stable}), "
        "so visitors may get other results. Upgrade it."
    )
