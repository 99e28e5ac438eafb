"""Which calls to make on a page, and why the others are not made."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import tomlkit

from auditor.collect.journeys.inputs import NEEDS_PERSON, needs_person, refusal
from auditor.collect.journeys.verdicts import Verdict
from auditor.config import Site
from auditor.config.placeholders import Values
from auditor.config.steps import Step
from auditor.model.base import Json, canonical, digest, utcnow
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.page_key import PageKey
from auditor.model.tools import Screen, Tool
from auditor.schema.sample_input import sample_input
from auditor.schema.validation import contract_faults, input_fault
from auditor.text.actions import sign_of_writing
from auditor.text.sentences import listing, printable
from auditor.web.urls import origin_of, path_of

MAX_SMOKE_CALLS = 50
_PLANNING_SECONDS = 10


@dataclass(frozen=True)
class PlannedCall:
    tool: Tool
    step: Step
    arguments: Json
    number: int = 1
    smoke: bool = False
    has_fitted: bool = False
    has_worked: bool = False

    def result(self, verdict: Verdict, seconds: float | None = None) -> CallResult:
        return CallResult(
            tool=self.tool.name,
            **asdict(verdict),
            seconds=seconds,
            number=self.number,
            smoke=self.smoke,
            input=self.arguments if self.smoke else None,
            call_id=_call_id(self.step),
            has_fitted=self.has_fitted,
            has_worked=self.has_worked or verdict.works,
        )


@dataclass
class CallPlan:
    calls: list[PlannedCall] = field(default_factory=list)
    unmade: list[CallResult] = field(default_factory=list)
    """The configured calls that are missing, refused, or not repeated."""
    skipped: list[SkippedCall] = field(default_factory=list)


def plan_calls(
    site: Site, page: PageKey, tools: Sequence[Tool], earlier: Sequence[CallResult] = (), *, may_write: bool = True
) -> CallPlan:
    """Smoke calls come first, so that they see the page before a configured call can change it."""
    by_name: dict[str, Tool] = {}
    for tool in sorted(tools, key=lambda tool: not tool.in_top_frame):
        by_name.setdefault(tool.name, tool)
    plan, entries, history = CallPlan(), site.calls_on(page), {call.call_id: call for call in earlier}
    if site.smoke:
        configured = {entry.tool for entry in entries}
        deadline = time.thread_time() + _PLANNING_SECONDS
        for tool in (tool for tool in by_name.values() if tool.name not in configured):
            if time.thread_time() < deadline:
                _add_smoke_call(plan, site, page, tool, history)
            else:
                plan.skipped.append(SkippedCall(tool=tool.name, reason="the page's schemas take too long to check"))
    if not may_write and any(entry.allow_writes for entry in entries):
        # The other calls may depend on what that one writes, so the earlier results of all of them stand.
        plan.unmade += [call for call in earlier if not call.smoke]
        return plan
    numbers: Counter[str] = Counter()
    for entry in entries:
        numbers[entry.tool] += 1
        _add_configured_call(plan, entry.step, numbers[entry.tool], by_name.get(entry.tool), history)
    return plan


def _call_id(step: Step) -> str:
    return digest(canonical([step.call, step.input]), 8)


def by_screen(calls: Sequence[PlannedCall], screens: Sequence[Screen]) -> dict[Screen, list[PlannedCall]]:
    """Each call on a screen that has its tool. As many as possible share one screen, and so one page's state."""

    def has_tool(screen: Screen, call: PlannedCall) -> bool:
        return screen in call.tool.devices or not call.tool.devices

    def preference(screen: Screen) -> tuple[int, int, bool]:
        possible = [call for call in calls if has_tool(screen, call)]
        return sum(not call.smoke for call in possible), len(possible), screen == "phone"

    ranked = sorted(screens, key=preference, reverse=True)
    groups: dict[Screen, list[PlannedCall]] = {}
    for call in calls:
        screen = next((screen for screen in ranked if has_tool(screen, call)), ranked[0])
        groups.setdefault(screen, []).append(call)
    return groups


def _add_configured_call(
    plan: CallPlan, step: Step, number: int, tool: Tool | None, history: Mapping[str, CallResult]
) -> None:
    before = history.get(_call_id(step))
    has_fitted, has_worked = bool(before and before.has_fitted), bool(before and before.has_worked)
    arguments = Values({}, utcnow().date()).in_data(step.input)
    call = PlannedCall(tool or Tool(name=step.target, frame=""), step, arguments, number, False, has_fitted, has_worked)
    if tool is None:
        plan.unmade.append(call.result(Verdict("missing", "it is not registered")))
        return
    is_known = not (tool.truncated or tool.schema_unknown)
    faults = contract_faults(tool.input_schema, arguments) if is_known else []
    misfit = listing((fault.sentence() for fault in faults if fault.is_certain), 3)
    call = replace(call, has_fitted=has_fitted or (is_known and not misfit))
    if misfit and has_fitted:
        detail = f"the site has changed the tool, and the input no longer fits its schema: {misfit}"
        plan.unmade.append(call.result(Verdict("failed", detail, "changed")))
    elif refused := refusal(step, tool, arguments):
        plan.unmade.append(call.result(refused))
    else:
        plan.calls.append(call)


def _add_smoke_call(plan: CallPlan, site: Site, page: PageKey, tool: Tool, history: Mapping[str, CallResult]) -> None:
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
        # The values are the site's, so they are not read as a config's would be.
        step = Step.model_construct(call=tool.name, input=sample.values)
        before = history.get(_call_id(step))
        plan.calls.append(
            PlannedCall(tool, step, sample.values, smoke=True, has_worked=bool(before and before.has_worked))
        )
        return
    block = config_block(site, page, tool, sample.values | sample.missing, placeholders=list(sample.missing))
    plan.skipped.append(SkippedCall(tool=tool.name, reason=reason, config=block))


def _reason_never_to_call(site: Site, tool: Tool) -> str | None:
    if site.ignores.has_tool(tool.name):
        return "the config ignores it"
    if tool.truncated:
        return "its definition is past our limits"
    return NEEDS_PERSON if needs_person(tool) else None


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
