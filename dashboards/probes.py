"""For programs that watch the monitor: health, Prometheus metrics, and badges."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from auditor.model.base import Json, utcnow
from auditor.model.status import Status
from auditor.store import history, sites
from dashboards.controls import CONTROLS, STORE
from dashboards.inputs import named_site
from dashboards.rendering import TEMPLATES
from dashboards.security import may_read


async def healthz(request: web.Request) -> web.Response:
    """Open to all, so that a probe needs no password. Only a reader is told why."""
    status = await request.app[CONTROLS].status()
    reasons = {"faults": status.faults, "notices": status.notices} if may_read(request) else {}
    return web.json_response({"ok": not status.faults, **reasons}, status=503 if status.faults else 200)


async def badge(request: web.Request) -> web.Response:
    return web.Response(
        text=TEMPLATES.get_template("badge.svg").render(site=await named_site(request)), content_type="image/svg+xml"
    )


async def metrics(request: web.Request) -> web.Response:
    store = request.app[STORE]
    snapshot = _Snapshot(
        await request.app[CONTROLS].status(),
        await store.read(sites.all_sites, utcnow()),
        await store.read(sites.count_findings),
        await store.read(history.count_undelivered),
    )
    body = await asyncio.to_thread(generate_latest, snapshot)
    return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})


@dataclass
class _Snapshot:
    status: Status
    sites: list[Json]
    findings: list[Json]
    undelivered: dict[str, int]

    def collect(self) -> Iterator[Metric]:
        yield _gauge("healthy", "1 unless sweeps have stopped.", [], [([], not self.status.faults)])
        yield _gauge("sites_behind", "Sites whose sweeps outlast their interval.", [], [([], self.status.behind)])
        yield _gauge(
            "deliveries", "Undelivered alerts.", ["status"], (([name], n) for name, n in self.undelivered.items())
        )
        states = (([site["url"], site["state"]], 1) for site in self.sites)
        yield _gauge("site_state", "1 for the state that a site is in.", ["site", "state"], states)
        findings = (([row["url"], row["rule"], row["severity"]], row["findings"]) for row in self.findings)
        yield _gauge("site_findings", "Open findings.", ["site", "rule", "severity"], findings)
        for name, column, text in (
            ("site_tools", "tools", "Distinct tools on a site's pages."),
            ("site_audits_passed", "passed", "Agentic-browsing audits that a site's worst page passes."),
            ("site_audits_applicable", "total", "Agentic-browsing audits that apply to that page."),
            ("site_token_expiry_timestamp_seconds", "token_expires", "When the first of a site's working tokens ends."),
            ("site_last_sweep_timestamp_seconds", "swept_at", "When a site's last sweep ended."),
        ):
            yield _gauge(name, text, ["site"], (([site["url"]], site[column]) for site in self.sites))


def _gauge(
    name: str, text: str, labels: list[str], samples: Iterable[tuple[list[str], float | datetime | None]]
) -> Metric:
    family = GaugeMetricFamily(f"auditor_{name}", text, labels=labels)
    for values, value in samples:
        if value is not None:
            family.add_metric(values, value.timestamp() if isinstance(value, datetime) else value)
    return family
