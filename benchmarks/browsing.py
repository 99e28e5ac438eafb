"""What visits in a real browser cost."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import mean, median

from auditor.collect.browser.executable import find_browser
from auditor.collect.limits import VISITS_PER_BROWSER
from benchmarks.processes import AUDITOR, megabytes, others_cpu_seconds, running, seconds_of, succeeded
from benchmarks.sites import Sites


async def throughput(sites: Sites) -> AsyncIterator[str]:
    for path, kind in (("/", "plain pages"), ("/axe", "pages that need axe")):
        command = (AUDITOR, "check", "--fail-on", "warning", "--config", sites.config(sites.urls(100, path)))
        started, cpu, peak = time.monotonic(), others_cpu_seconds(), 0.0
        async with running(*command) as process:
            ending = asyncio.create_task(succeeded(process))
            while not (await asyncio.wait([ending], timeout=2))[0]:
                peak = max(peak, await asyncio.to_thread(megabytes, process))
        rate, cost = 100 / (time.monotonic() - started), (others_cpu_seconds() - cpu) / 100
        yield f"100 {kind}: {rate:.1f} pages/s, {cost:.2f} CPU s a page, {peak:.0f} MB at most"


async def single(sites: Sites) -> AsyncIterator[str]:
    kinds = {"/": "a plain page", "/axe": "one that needs axe", "/timer": "one with a timer", "/slow": "a slow one"}
    for path, kind in kinds.items():
        (url,) = sites.urls(1, path)
        check = (AUDITOR, "check", "--config", sites.config([url]))
        script = (sys.executable, Path(__file__).with_name("bare.py"), url, *filter(None, [find_browser(None)]))
        rounds = [(await seconds_of(*check), await seconds_of(*script)) for _ in range(5)]
        ours, bare = map(median, zip(*rounds, strict=True))
        yield f"{kind}: {ours:.2f} s, {ours / bare:.1f} times a bare script's {bare:.2f} s"


async def scaling(sites: Sites) -> AsyncIterator[str]:
    configs = [sites.config(sites.urls(number), name=str(number)) for number in (50, 500)]
    few, many = [await seconds_of(AUDITOR, "run", "--config", config) for config in configs]
    yield f"50 sites in {few:.1f} s, 500 in {many:.1f} s: {many / few:.1f} times as long"


async def memory(sites: Sites) -> AsyncIterator[str]:
    """Memory rises and falls with each browser's life, so each figure is the mean over one such life."""
    samples: list[tuple[int, float]] = []
    config = sites.config(sites.urls(100), 'defaults.every = "1s"', 'dashboard.listen = "127.0.0.1:0"')
    async with running(AUDITOR, "serve", "--config", config) as process:
        while sites.visits < 3000 and process.returncode is None:
            await asyncio.sleep(1)
            samples.append((sites.visits, await asyncio.to_thread(megabytes, process)))
    early, late = (mean(size for at, size in samples if end - VISITS_PER_BROWSER < at <= end) for end in (300, 3000))
    yield f"{early:.0f} MB at 300 visits, {late:.0f} MB at 3,000: {late / early - 1:+.0%}"
