"""Prometheus metrics. Each site's lines are kept until the site changes, so a scrape is quick with many sites."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from auditor.model.base import Json, utcnow
from auditor.store import deliveries
from auditor.store.site_metrics import Checkpoint, changed_sites, mutes_in_force
from dashboards.context import Context


@dataclass(frozen=True)
class Gauge:
    name: str
    help: str
    labels: Sequence[str] = ()


HEALTHY = Gauge("auditor_healthy", "1 unless sweeps have stopped.")
BEHIND = Gauge("auditor_sites_behind", "Sites whose sweeps outlast their interval.")
DELIVERIES = Gauge("auditor_deliveries", "Undelivered alerts.", ["status"])
MUTED = Gauge("auditor_site_muted", "1 for each mute in force. An empty rule is the whole site.", ["site", "rule"])
STATE = Gauge("auditor_site_state", "1 for the state that a site is in.", ["site", "state"])
FINDINGS = Gauge("auditor_site_findings", "Open findings.", ["site", "rule", "severity"])
CALLS = Gauge("auditor_site_calls", "A tool's calls in the last sweep, by outcome.", ["site", "tool", "outcome"])
CALL_SECONDS = Gauge("auditor_site_call_duration_seconds", "A tool's slowest call in the last sweep.", ["site", "tool"])
BAD_LOADS = Gauge(
    "auditor_site_tool_bad_loads_ratio",
    "The share of loads in which an intermittent tool fails.",
    ["site", "tool", "cause"],
)
JOURNEY = Gauge("auditor_site_journey_finished", "1 if a journey's last run finished, else 0.", ["site", "journey"])
STEP = Gauge(
    "auditor_site_journey_step", "1 for a step's outcome in that run.", ["site", "journey", "step", "target", "outcome"]
)
STEP_SECONDS = Gauge(
    "auditor_site_journey_step_duration_seconds", "A step's time in that run.", ["site", "journey", "step", "target"]
)
_BY_COLUMN = {
    column: Gauge(f"auditor_site_{name}", text, ["site"])
    for column, name, text in (
        ("tools", "tools", "Distinct tools on a site's pages."),
        ("passed", "audits_passed", "Agentic-browsing audits that a site's worst page passes."),
        ("total", "audits_applicable", "Agentic-browsing audits that apply to that page."),
        ("token_expires", "token_expiry_timestamp_seconds", "When the first of a site's working tokens ends."),
        ("swept_at", "last_sweep_timestamp_seconds", "When a site's last sweep ended."),
    )
}
_SITE_GAUGES = (STATE, FINDINGS, *_BY_COLUMN.values(), CALLS, CALL_SECONDS, BAD_LOADS, JOURNEY, STEP, STEP_SECONDS)
GAUGES = (HEALTHY, BEHIND, DELIVERIES, MUTED, *_SITE_GAUGES)

Sample = tuple[Gauge, list[str], float | datetime | None]
"""A gauge, the values of its labels, and its value."""


class Metrics:
    def __init__(self) -> None:
        self._checkpoint = Checkpoint()
        self._lines: dict[str, dict[str, bytes]] = {gauge.name: {} for gauge in _SITE_GAUGES}
        """By gauge, then by site."""
        self._site_text = b""
        self._updating = asyncio.Lock()

    async def handle(self, context: Context) -> web.Response:
        status = await context.controls.status()
        undelivered = await context.read(deliveries.count_undelivered)
        muted = await context.read(mutes_in_force, utcnow())
        async with self._updating:
            checkpoint, changed = await context.read(changed_sites, self._checkpoint, utcnow())
            if changed:
                await asyncio.to_thread(self._update, changed)
            self._checkpoint = checkpoint
        samples: list[Sample] = [(HEALTHY, [], not status.faults), (BEHIND, [], status.behind)]
        samples += [(DELIVERIES, [name], number) for name, number in undelivered.items()]
        # A mute ends without any write, so these lines are never kept.
        samples += [(MUTED, [], None), *((MUTED, [row["url"], row["rule"]], 1) for row in muted)]
        body = _text(samples) + self._site_text
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    def _update(self, sites: Iterable[Json]) -> None:
        for site in sites:
            lines = _text(_samples(site)).splitlines(keepends=True) if site["active"] else []
            for name, by_site in self._lines.items():
                start = f"{name}{{".encode()
                by_site[site["url"]] = b"".join(line for line in lines if line.startswith(start))
        # Prometheus wants all the lines of one gauge together, below its HELP and TYPE.
        self._site_text = b"".join(
            _text([(gauge, [], None)]) + b"".join(self._lines[gauge.name].values()) for gauge in _SITE_GAUGES
        )


def _samples(site: Json) -> Iterator[Sample]:
    url = site["url"]
    yield STATE, [url, site["state"]], 1
    for row in site["findings"]:
        yield FINDINGS, [url, row["rule"], row["severity"]], row["number"]
    for column, gauge in _BY_COLUMN.items():
        yield gauge, [url], site[column]
    for (tool, outcome), number in Counter((call.tool, call.outcome) for call in site["calls"]).items():
        yield CALLS, [url, tool, outcome], number
    timed = [call for call in site["calls"] if call.seconds is not None]
    for tool in dict.fromkeys(call.tool for call in timed):
        yield CALL_SECONDS, [url, tool], max(call.seconds for call in timed if call.tool == tool)
    for finding in site["intermittent"]:
        for tool in finding.tools:
            yield BAD_LOADS, [url, tool, finding.mix.cause or ""], finding.mix.bad_loads / finding.mix.loads
    for journey in site["journeys"]:
        yield JOURNEY, [url, journey["name"]], journey["stopped_at"] is None
        for step in journey["run"].steps:
            labels = [url, journey["name"], str(step.number), step.target]
            yield STEP, [*labels, step.outcome], 1
            yield STEP_SECONDS, labels, step.seconds


@dataclass
class _Families:
    """What `generate_latest` reads."""

    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _text(samples: Iterable[Sample]) -> bytes:
    """A sample without a value gives only its gauge's HELP and TYPE."""
    families: dict[str, GaugeMetricFamily] = {}
    for gauge, labels, value in samples:
        if gauge.name not in families:
            families[gauge.name] = GaugeMetricFamily(gauge.name, gauge.help, labels=gauge.labels)
        if value is not None:
            families[gauge.name].add_metric(labels, value.timestamp() if isinstance(value, datetime) else value)
    return generate_latest(_Families(families.values()))
