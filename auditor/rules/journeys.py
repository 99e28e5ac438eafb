"""Journeys. One that stops gives one finding, which holds the cause that another rule would give."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from auditor.model.jobs import ExpectedTool
from auditor.model.journeys import JourneyRun, StepResult
from auditor.model.report import Finding, Severity
from auditor.rules.calls import call_slow, fix_of
from auditor.rules.page import Page
from auditor.rules.registry import RULES, Problem, Topic, declare, loss_errors
from auditor.rules.tokens import token_missing

JOURNEY_FAILED = declare(
    "journey-failed",
    Severity.ERROR,
    Topic.CONTRACT,
    title="A journey stopped",
    text="A scenario that calls tools stopped. The finding names the step, the tool, the page, and the cause that "
    "another rule would give. It is only a warning if the step's tool has always been on the other screen alone.",
)
_TOPICS_OF_TOOLS = (Topic.QUALITY, Topic.SAFETY, Topic.CONTRACT)

Judge = Callable[[Page], list[Finding]]


def with_journey(page: Page, judge: Judge) -> list[Finding]:
    """The page's findings. For a journey they are of the tools that it met, and of the page on which it ended."""
    run, findings = page.visit.journey, judge(page)
    if run is None:
        return findings
    findings += _slow_steps(page, run)
    if run.stopped_at:
        # The journey does not usually end on this page, so the page's own faults are at most the cause.
        of_tools = (finding for finding in findings if RULES[finding.rule].topic in _TOPICS_OF_TOOLS)
        return [_failure(page, run, run.stopped_at, judge), *of_tools]
    return [finding for finding in findings if finding.rule != token_missing.id or _should_have_tools(page)]


def _should_have_tools(page: Page) -> bool:
    """A journey may well end on a page that has nothing to do with WebMCP, such as one that says thank you."""
    met = {tool.name for tool in page.visit.tools}
    expected = (tool for tool in page.evidence.job.expected if tool.is_for(page.visit.devices))
    return bool(page.visit.scripts) or page.top.has_tool_forms or any(tool.name not in met for tool in expected)


def _slow_steps(page: Page, run: JourneyRun) -> Iterator[Finding]:
    for step in (step for step in run.steps if step.outcome == "slow"):
        yield call_slow.finding(
            Problem(
                f"Step {step.number} ({step}) of {_name(page)} took {step.seconds} s, {step.detail}.",
                fix="Speed the tool up, or raise `within` in its step.",
                subject=f"{page.evidence.job.scenario} step {step.number}",
                tools=[step.target],
            )
        )


def _failure(page: Page, run: JourneyRun, step: StepResult, judge: Judge) -> Finding:
    others = [screen.visit.journey for screen in page.screens if screen is not page]
    screen = f", on a {run.screen} only" if any(other and not other.stopped_at for other in others) else ""
    sentences = [f"Step {step.number} ({step}) stopped {_name(page)} at {step.page}{screen}: {step.detail}."]
    problem = Problem(
        "",
        fix=fix_of(step.fault, "its step"),
        subject=page.evidence.job.scenario or "",
        tools=[step.target] if step.action == "call" else [],
    )
    if step.fault == "not-registered" and (cause := _why_missing(page, step.target, judge)):
        sentences.append(cause.message)
        problem = replace(problem, fix=cause.fix, party=cause.party)
    elif step.fault == "not-registered" and _is_of_other_screen(page, step.target):
        sentences.append(f"The page has never offered it on a {run.screen}.")
        fix = f"Offer the tool on a {run.screen} too, or leave that screen out of the site's `devices`."
        problem = replace(problem, fix=fix, severity=Severity.WARNING)
    sentences += [
        f"Step {each.number} ({each}) then failed too: {each.detail}."
        for each in run.steps[step.number :]
        if each.outcome == "failed"
    ]
    return JOURNEY_FAILED.finding(replace(problem, message=" ".join(sentences)))


def _name(page: Page) -> str:
    return f'the journey "{page.evidence.job.scenario}"'


def _why_missing(page: Page, name: str, judge: Judge) -> Finding | None:
    """What the other rules say of the page on which the journey stopped, if it should have had this tool."""
    job = page.evidence.job
    script = next((tool.script for tool in job.expected if tool.name == name), None)
    job = job.model_copy(update={"expected": [ExpectedTool(name=name, script=script)]})
    visit = page.visit.model_copy(update={"tools_on_the_way": [], "unknown_tools": [], "journey": None})
    evidence = page.evidence.model_copy(update={"job": job, "visit": visit, "other_screen": None})
    findings = judge(Page(evidence, visit, page.policy))
    named = [
        finding for finding in findings if name in finding.tools and RULES[finding.rule].topic not in _TOPICS_OF_TOOLS
    ]
    of_whole_page = [finding for finding in loss_errors(findings) if not finding.tools]
    return next(iter([*loss_errors(named), *of_whole_page, *named]), None)


def _is_of_other_screen(page: Page, name: str) -> bool:
    known_on = {screen for tool in page.evidence.job.expected if tool.name == name for screen in tool.devices}
    seen_on = {screen for tool in page.registered if tool.name == name for screen in tool.devices}
    screens = known_on | seen_on
    return bool(screens) and screens.isdisjoint(page.visit.devices)
