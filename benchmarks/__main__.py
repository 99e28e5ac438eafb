"""Runs the benchmarks that are named, or all."""

import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks import browsing, dashboard, probe, storing
from benchmarks.sites import serve_sites

BENCHMARKS = {
    "throughput": browsing.throughput,
    "single": browsing.single,
    "scaling": browsing.scaling,
    "storage": storing.storage,
    "intake": storing.intake,
    "dashboard": dashboard.latency,
    "probe": probe.probe,
    "memory": browsing.memory,
}


async def main(names: list[str]) -> None:
    for name in names:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            async with serve_sites(Path(folder)) as sites:
                async for line in BENCHMARKS[name](sites):
                    print(f"  {line}", flush=True)


if not set(sys.argv[1:]) <= BENCHMARKS.keys():
    sys.exit(f"The benchmarks are {', '.join(BENCHMARKS)}.")
asyncio.run(main(sys.argv[1:] or list(BENCHMARKS)))
