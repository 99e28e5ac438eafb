"""Sweeps without a browser: evidence is written by hand, and all after it is the product's own."""

import asyncio
from datetime import UTC, datetime, timedelta

from auditor.config.loading import validate
from auditor.model.evidence import BrowserInfo, Evidence, Failure, Fetched, Frame, Sighting, Visit
from auditor.model.jobs import Discovered
from auditor.model.tools import Tool
from auditor.parsing.urls import host_of
from auditor.service.inspector import Inspector
from auditor.service.sweep_runner import SweepRunner
from tests.support.kit import PUBLIC_KEY, token

SHOP = "https://shop.test"
QUERY = {"type": "string", "description": "Words to look for."}


def made(name, description="Looks through the catalog.", hints=("readOnly",), **properties):
    schema = {"type": "object", "properties": {"query": QUERY, **properties}}
    return Tool(
        name=name, frame="", description=description, input_schema=schema, annotations=dict.fromkeys(hints, True)
    )


def loaded(*tools, days=90, browser="156.0.1", llms_status=404, cut_short=(), needs_token=True, **frame):
    """How a page looks, as a function of the job that visits it."""

    def evidence(job):
        live = [(made(each) if isinstance(each, str) else each).model_copy(update={"frame": job.url}) for each in tools]
        tokens = [Sighting(text=token(host_of(job.url), days), source="meta")]
        forced = Frame(id="top", url=job.url, api=True, tools_allowed=True, tokens=tokens, tools=live).model_copy(
            update=frame
        )
        top = forced if days > 0 or not needs_token else Frame(id="top", url=job.url, tokens=tokens)
        return Evidence(
            job=job,
            at=datetime.now(UTC),
            browser=BrowserInfo(version=browser, needs_token=needs_token),
            visit=Visit(frames=[top], violations=[], cut_short=list(cut_short)),
            diagnosis=None if top.api else Visit(frames=[forced]),
            llms_txt=Fetched(url=f"{job.site}/llms.txt", status=llms_status),
        )

    return evidence


def failing(status=503, kind="unreachable", **more):
    failure = Failure(kind=kind, reason=f"it answered HTTP {status}", http_status=status, **more)
    return lambda job: Evidence(job=job, at=datetime.now(UTC), browser=BrowserInfo(version="156.0.1"), failure=failure)


class Story:
    """Stands in for the collector, and runs real sweeps on a real store."""

    capacity = 4

    def __init__(self, store, *sites, **more):
        self.store, self.jobs, self.discovered = store, [], []
        self.rewrite(*sites, **more)

    def rewrite(self, *sites, **more):
        self.config = validate(
            {"sites": list(sites) or [{"url": SHOP}], "network": {"trial_keys": [PUBLIC_KEY]}} | more
        )

    def configure(self, config):
        self.config = config

    async def collect(self, job):
        self.jobs.append(job)
        looks = self._looks if isinstance(self._looks, tuple) else (self._looks[job.url],)
        return looks[min(sum(each.key == job.key for each in self.jobs), len(looks)) - 1](job)

    async def discover(self, job):
        return Discovered(urls=[url for url in self.discovered if url not in job.avoid])

    def sweep(self, *looks, site=None):
        """Each page shows these looks, one for each visit and then the last again; or one from a dict by URL."""

        async def run():
            runner = SweepRunner(self.store, Inspector(self.config, self), 1)
            await runner.sweeper.register()
            return await runner.sweep(self.config.sites_by_key[site] if site else self.config.sites[0])

        self._looks, self.jobs = looks[0] if isinstance(looks[0], dict) else looks, []
        swept = asyncio.run(run())
        self.state, self.events = swept.state, list(swept.events)
        return told(self.events)

    def read(self, query, *args, **kwargs):
        return asyncio.run(self.store.read(query, *args, **kwargs))

    def write(self, change, *args, **kwargs):
        return asyncio.run(self.store.write(change, *args, **kwargs))


def told(events):
    """Events in short, such as `search removed breaking` and `opened token-expired`."""
    lines = []
    for event in events:
        if event.type == "tools.changed":
            lines.append(", ".join(f"{each.tool} {each.kind} {each.impact}" for each in event.data.changes))
        else:
            lines.append(f"{event.type.partition('.')[2]} {getattr(event.data, 'rule', 'ratio')}")
    return lines


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)
