"""Sweeps without a browser: evidence is written by the test, and all that follows is the product's.

What a page shows in a visit is written as a function from the job that visits it to its evidence.
"""

import asyncio
import contextlib
import itertools
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from auditor.config.loading import validate
from auditor.model.evidence import BrowserInfo, Evidence, Fetched, ScreenEvidence
from auditor.model.jobs import Discovered
from auditor.model.screens import on_screens
from auditor.model.tokens import Sighting
from auditor.model.tools import Tool
from auditor.model.visit import Failure, Frame, PageError, Visit
from auditor.rules import RULES, Problem
from auditor.service import incidents
from auditor.service.inspector import Inspector
from auditor.service.schedule.sweep_runner import SweepRunner
from auditor.store.rows import select
from auditor.store.state import load_state
from auditor.web.urls import host_of
from tests.support.kit import PUBLIC_KEY, token

SHOP = "https://shop.test"
HOME, CART = f"{SHOP}/", f"{SHOP}/cart"
SCREENS = ["desktop", "phone"]
SCREENSHOT = b"a JPEG"
QUERY = {"type": "string", "description": "Words to look for."}


def made(name, description="Looks through the catalog.", hints=("readOnly",), **properties):
    schema = {"type": "object", "properties": {"query": QUERY, **properties}}
    return Tool(
        name=name, frame="", description=description, input_schema=schema, annotations=dict.fromkeys(hints, True)
    )


def edited(tool, **fields):
    return (made(tool) if isinstance(tool, str) else tool).model_copy(update=fields)


def loaded(*tools, days=90, browser="156.0.1", llms_status=404, cut_short=(), needs_token=True, **frame):
    """A visit to a page that has these tools, and a token that ends in so many days."""

    def evidence(job):
        live = [tool.model_copy(update={"frame": tool.frame or job.url, "devices": SCREENS}) for tool in evidence.tools]
        tokens = [Sighting(text=token(host_of(job.url), days), source="meta")]
        forced = Frame(id="top", url=job.url, api=True, tools_allowed=True, tokens=tokens, tools=live).model_copy(
            update=frame
        )
        top = forced if days > 0 or not needs_token else Frame(id="top", url=job.url, tokens=tokens)
        return Evidence(
            job=job,
            at=datetime.now(UTC),
            browser=BrowserInfo(version=browser, needs_token=needs_token),
            visit=Visit(frames=[top], devices=SCREENS, violations=[], cut_short=list(cut_short)),
            diagnosis=None if top.api else Visit(frames=[forced], devices=SCREENS),
            llms_txt=Fetched(url=f"{job.site}/llms.txt", status=llms_status),
        )

    evidence.tools = [made(each) if isinstance(each, str) else each for each in tools]
    return evidence


def failing(status=503, kind="unreachable", **more):
    failure = Failure(kind=kind, reason=f"it answered HTTP {status}", http_status=status, **more)
    return lambda job: Evidence(job=job, at=datetime.now(UTC), browser=BrowserInfo(version="156.0.1"), failure=failure)


def with_scripts(*names, days=90, missing=(), throwing=(), hanging=()):
    """A page on which each tool has its own script, such as /a.js. Those of the tools in the three lists fail."""
    script = f"{SHOP}/{{}}.js".format
    working = [edited(name, script=script(name)) for name in names if name not in (*missing, *throwing, *hanging)]
    errors = [
        *(PageError(kind="script", url=script(name), message="HTTP 404") for name in missing),
        *(PageError(kind="exception", url=script(name), message="SyntaxError: Unexpected token") for name in throwing),
        *(PageError(kind="script", url=script(name), message="it was still loading after 12 s") for name in hanging),
    ]

    def evidence(job):
        seen = loaded(*working, days=days)(job)
        unknown = [tool.name for tool in job.expected if tool.name in hanging and not tool.lost]
        visit = seen.visit.model_copy(update={"errors": errors, "unknown_tools": unknown})
        return seen.model_copy(update={"visit": visit})

    return evidence


def by_screen(phone=None, desktop=None):
    """A page that is loaded on each screen by itself. A screen that is None is skipped."""

    def evidence(job):
        shown = {"phone": phone, "desktop": desktop}
        seen = {screen: visit(job) for screen, visit in shown.items() if visit and job.sample in (None, screen)}
        screens = [
            ScreenEvidence(visit=_on(screen, load.visit), diagnosis=load.diagnosis and _on(screen, load.diagnosis))
            for screen, load in seen.items()
            if load.visit
        ]
        failed = {screen: load.failure for screen, load in seen.items() if load.failure}
        if not screens:
            return next(iter(seen.values()), None) or failing()(job)
        more = {"other_screen": next(iter(screens[1:]), None), "failed_screens": failed}
        return next(load for load in seen.values() if load.visit).model_copy(update=dict(screens[0]) | more)

    return evidence


def _on(screen, visit):
    frames = [frame.model_copy(update={"tools": on_screens(frame.tools, [screen])}) for frame in visit.frames]
    return visit.model_copy(update={"devices": [screen], "frames": frames})


def in_turn(*visits):
    """A page that shows these in turn, one in each load, round and round and across sweeps."""
    turns = itertools.cycle(visits)
    return lambda job: next(turns)(job)


def reported(visit, *findings, **fields):
    """The visit with more findings in its report, and other values for these fields.

    Each tool is on every screen of `devices`, unless it names its own.
    """

    def edit(report):
        report = report.model_copy(update={"findings": [*findings, *report.findings], **fields})
        own_screens = {tool.name: tool.devices for tool in getattr(visit, "tools", [])}
        tools = [tool.model_copy(update={"devices": own_screens[tool.name] or report.devices}) for tool in report.tools]
        return report.model_copy(update={"tools": tools})

    def evidence(job):
        return visit(job)

    evidence.edit = edit
    return evidence


def finding(rule, subject="", tools=(), severity=None, message="It happened."):
    return RULES[rule].finding(Problem(message, "Fix it.", subject=subject, tools=tools, severity=severity))


class _LoopWithoutThreads(asyncio.SelectorEventLoop):
    """Handing work to threads would be a third of the time of a sweep."""

    def run_in_executor(self, executor, function, *args):
        async def call():
            return function(*args)

        return self.create_task(call())


def run_without_threads(coroutine):
    with contextlib.closing(_LoopWithoutThreads()) as loop:
        return loop.run_until_complete(coroutine)


class _EditingInspector(Inspector):
    async def inspect(self, page):
        report = await super().inspect(page)
        edit = getattr(self._collector.latest_visits[page.job.key], "edit", None)
        report = edit(report).model_copy(update={"loads": []}) if edit else report
        if page.job.sample and report.loaded and len(report.loads) < 2:
            report = _as_sample(report, page.job.sample)
        if not page.job.screenshot:
            return report
        loads = [load.model_copy(update={"screenshot": SCREENSHOT}) for load in report.loads]
        return report.model_copy(update={"screenshot": SCREENSHOT, "loads": loads})


def _as_sample(report, screen):
    """A visit that holds for both screens, as a load on one of them."""
    if screen not in report.devices:
        return report.model_copy(update={"status": "unreachable", "loads": []})
    return report.model_copy(update={"devices": [screen], "tools": on_screens(report.tools, [screen]), "loads": []})


class Story:
    """Stands in for the collector, and runs real sweeps on a real store."""

    capacity = 4

    def __init__(self, store, *sites, **more):
        self.store, self.jobs, self.discovered, self.latest_visits = store, [], [], {}
        self.time_passed = timedelta()
        """Added to the clock of the sweeps."""
        self.has_spare_turns = True
        self.during_visit = None
        """A coroutine function that the next visit awaits."""
        self.rewrite(*sites, **more)

    def rewrite(self, *sites, **more):
        self.config = validate(
            {"sites": list(sites) or [{"url": SHOP}], "network": {"trial_keys": [PUBLIC_KEY]}} | more
        )

    def configure(self, config):
        self.config = config

    async def collect(self, job):
        self.jobs.append(job)
        visits = self._visits[job.url] if isinstance(self._visits, dict) else self._visits
        visits = visits if isinstance(visits, tuple) else (visits,)
        visit = self.latest_visits[job.key] = visits[
            min(sum(each.key == job.key for each in self.jobs), len(visits)) - 1
        ]
        action, self.during_visit = self.during_visit, None
        if action:
            await action()
        return visit(job)

    async def discover(self, job):
        return Discovered(urls=[url for url in self.discovered if url not in job.avoid])

    def sweep(self, *visits, site=None, trigger="schedule", **options):
        """Each page shows these in turn, one in each visit, and then the last again. A dict gives them by URL.

        Returns the events that may be sent, in short.
        """

        async def run():
            inspector = _EditingInspector(self.config, self)
            inspector.allows_spare_turn = lambda _site: self.has_spare_turns
            runner = SweepRunner(self.store, inspector)
            await runner.sweeper.register()
            chosen = self.config.sites_by_key[site] if site else self.config.sites[0]
            return await (
                runner.sweep(chosen)
                if trigger == "schedule"
                else runner.sweeper.sweep(chosen, None, trigger, **options)
            )

        def now():
            return datetime.now(UTC) + self.time_passed

        self._visits, self.jobs = visits[0] if isinstance(visits[0], dict) else visits, []
        with patch("auditor.service.sweep.sweeper.utcnow", now), patch("auditor.service.sweep.visiting.utcnow", now):
            swept = run_without_threads(run())
        self.state, self.events = swept.state, list(swept.events)
        return in_short(self.events)

    def sweeps(self, visits):
        """One sweep for each visit. Returns the events of all."""
        return [line for visit in visits for line in self.sweep(visit)]

    def accept(self, *tools, until=None):
        accepted = run_without_threads(incidents.accept(self.store, self.config, SHOP, tools, until))
        self.state = self.read(load_state, SHOP)
        return accepted

    def forget_noise(self, subject):
        forgotten = run_without_threads(incidents.forget_noise(self.store, self.config, SHOP, subject))
        self.state = self.read(load_state, SHOP)
        return forgotten

    @property
    def changes(self):
        """The tool changes of the latest sweep, by tool."""
        return {
            each.tool: each for event in self.events if event.type == "tools.changed" for each in event.data.changes
        }

    @property
    def open_rules(self):
        return [each.rule for each in self.state.findings]

    def rows(self, sql):
        return self.read(select, sql)

    def read(self, query, *args, **kwargs):
        return run_without_threads(self.store.read(query, *args, **kwargs))

    def write(self, change, *args, **kwargs):
        return run_without_threads(self.store.write(change, *args, **kwargs))


def in_short(events):
    """Such as `search removed breaking` and `opened token-expired`."""
    lines = []
    for event in events:
        if event.type == "tools.changed":
            lines.append(", ".join(f"{each.tool} {each.kind} {each.impact}" for each in event.data.changes))
        else:
            lines.append(f"{event.type.partition('.')[2]} {getattr(event.data, 'rule', 'ratio')}")
    return lines


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)
