"""Which calls to make on a page, and why the others are not made."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import tomlkit

from auditor.config import Site
from auditor.config.steps import Call
from auditor.model.base import Json
from auditor.model.calls import CallFault, CallOutcome, CallResult, SkippedCall
from auditor.model.page_key import PageKey
from auditor.model.tools import Definition, Screen, Tool
from auditor.schema.sample_input import sample_input
from auditor.schema.validation import input_fault
from auditor.text.actions import sign_of_writing
from auditor.text.sentences import listing, printable
from auditor.web.urls import origin_of, path_of

MAX_SMOKE_CALLS = 50
_SMOKE_SECONDS = 20
_PLANNING_SECONDS = 10
_GRACE_SECONDS = 5
_NEEDS_PERSON = "its form has no toolautosubmit, so it waits for a person to submit it"


@dataclass(frozen=True)
class PlannedCall:
    tool: Tool
    entry: Call
    number: int = 1
    smoke: bool = False

    @property
    def seconds_allowed(self) -> float:
        """Longer than `within`, so that a slow call is not taken for one that never ends."""
        return _SMOKE_SECONDS if self.smoke else self.entry.within.total_seconds() + _GRACE_SECONDS

    def result(
        self, outcome: CallOutcome, detail: str = "", fault: CallFault | None = None, seconds: float | None = None
    ) -> CallResult:
        return CallResult(
            tool=self.tool.name,
            outcome=outcome,
            detail=detail,
            fault=fault,
            seconds=seconds,
            number=self.number,
            smoke=self.smoke,
            input=self.entry.input if self.smoke else None,
        )

    def refusal(self, tool: Definition) -> CallResult | None:
        """Why this call may not be made to the tool as it is defined, or None."""
        if not (tool.has_hint("readOnly") or self.entry.allow_writes):
            return self.result("refused", "it is not marked read-only", "not-read-only")
        if _needs_person(tool):
            return self.result("refused", _NEEDS_PERSON, "needs-person")
        return None


@dataclass
class CallPlan:
    calls: list[PlannedCall] = field(default_factory=list)
    unmade: list[CallResult] = field(default_factory=list)
    """The configured calls that are missing or refused."""
    skipped: list[SkippedCall] = field(default_factory=list)


def plan_calls(site: Site, page: PageKey, tools: Sequence[Tool]) -> CallPlan:
    """Smoke calls come first, so that they see the page before a configured call can change it."""
    by_name: dict[str, Tool] = {}
    for tool in sorted(tools, key=lambda tool: not tool.in_top_frame):
        by_name.setdefault(tool.name, tool)
    plan, entries = CallPlan(), site.calls_on(page)
    if site.smoke:
        configured = {entry.tool for entry in entries}
        deadline = time.thread_time() + _PLANNING_SECONDS
        for tool in (tool for tool in by_name.values() if tool.name not in configured):
            if time.thread_time() < deadline:
                _add_smoke_call(plan, site, page, tool)
            else:
                plan.skipped.append(SkippedCall(tool=tool.name, reason="the page's schemas take too long to check"))
    numbers: Counter[str] = Counter()
    for entry in entries:
        numbers[entry.tool] += 1
        _add_configured_call(plan, entry, numbers[entry.tool], by_name.get(entry.tool))
    return plan


def by_device(calls: Sequence[PlannedCall], devices: Sequence[Screen]) -> dict[Screen, list[PlannedCall]]:
    """Each call on a screen that has its tool. As many as possible share one screen, and so one page's state."""

    def has_tool(device: Screen, call: PlannedCall) -> bool:
        return device in call.tool.devices or not call.tool.devices

    def preference(device: Screen) -> tuple[int, int, bool]:
        possible = [call for call in calls if has_tool(device, call)]
        return sum(not call.smoke for call in possible), len(possible), device == "phone"

    ranked = sorted(devices, key=preference, reverse=True)
    groups: dict[Screen, list[PlannedCall]] = {}
    for call in calls:
        device = next((device for device in ranked if has_tool(device, call)), ranked[0])
        groups.setdefault(device, []).append(call)
    return groups


def _add_configured_call(plan: CallPlan, entry: Call, number: int, tool: Tool | None) -> None:
    if tool is None:
        plan.unmade.append(CallResult(tool=entry.tool, outcome="missing", detail="it is not registered", number=number))
        return
    call = PlannedCall(tool, entry, number)
    if refusal := call.refusal(tool):
        plan.unmade.append(refusal)
    elif fault := input_fault(tool.input_schema, entry.input):
        plan.unmade.append(call.result("refused", fault, "input"))
    else:
        plan.calls.append(call)


def _add_smoke_call(plan: CallPlan, site: Site, page: PageKey, tool: Tool) -> None:
    if reason := _reason_never_to_call(site, tool):
        plan.skipped.append(SkippedCall(tool=tool.name, reason=reason))
        return
    sample = sample_input(tool.input_schema)
    if not tool.has_hint("readOnly"):
        reason = "it is not marked read-only"
    elif tool.has_hint("consequential"):
        reason = "it is marked consequential"
    elif sign := sign_of_writing(tool):
        reason = f"it seems to write: {sign}"
    elif sample.missing:
        reason = f"its schema gives no value for {listing(sample.missing)}"
    elif fault := input_fault(tool.input_schema, sample.values):
        reason = f"no valid input follows from its schema: {fault}"
    elif len(plan.calls) >= MAX_SMOKE_CALLS:
        reason = f"a page gets at most {MAX_SMOKE_CALLS} smoke calls"
    else:
        plan.calls.append(PlannedCall(tool, Call(tool=tool.name, input=sample.values), smoke=True))
        return
    block = config_block(site, page, tool, sample.values | sample.missing, placeholders=list(sample.missing))
    plan.skipped.append(SkippedCall(tool=tool.name, reason=reason, config=block))


def _reason_never_to_call(site: Site, tool: Tool) -> str | None:
    if site.ignores.has_tool(tool.name):
        return "it is in ignore_tools"
    if tool.truncated:
        return "its definition is past our limits"
    return _NEEDS_PERSON if _needs_person(tool) else None


def _needs_person(tool: Definition) -> bool:
    return tool.kind == "declarative" and not tool.has_hint("autosubmit")


def config_block(site: Site, page: PageKey, tool: Tool, arguments: Json, placeholders: Sequence[str] = ()) -> str:
    """The `[[sites.calls]]` block that calls this tool on this page.

    For a tool that may write, part of it is a comment. Pasting must not be enough to place an order in every sweep.
    """
    lines = ["[[sites.calls]]", f"tool = {_toml(tool.name)}"]
    if page.scenario:
        lines.append(f"scenario = {_toml(page.scenario)}")
    elif page != site.targets[0]:
        place = path_of(page.url) if origin_of(page.url) == site.origin else page.url
        comment = "" if page in site.targets else "  # Add this page to the site's pages too."
        lines.append(f"page = {_toml(place)}{comment}")
    if arguments:
        comment = f"  # Write your own value for {printable(listing(placeholders))}." if placeholders else ""
        lines.append(f"input = {_toml(arguments)}{comment}")
    if not tool.has_hint("readOnly"):
        lines.append("# allow_writes = true  # Needed for this tool. Each sweep then really runs it.")
    elif tool.has_hint("consequential") or sign_of_writing(tool):
        lines = ["# Use this only if you know that the tool changes nothing.", *(f"# {line}" for line in lines)]
    return "\n".join(lines)


def _toml(value: object) -> str:
    """On one line, and without nulls, which TOML cannot write."""
    if isinstance(value, dict):
        pairs = [f"{tomlkit.key([key]).as_string()} = {_toml(each)}" for key, each in value.items() if each is not None]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(_toml(each) for each in value if each is not None)}]"
    return tomlkit.item(value).as_string()
