"""Exits 0 if the product finds a browser that can judge a site, and otherwise says why not."""

import asyncio
import sys

from auditor.collect.collector import Collector
from auditor.config import Config
from auditor.model.base import AuditorError


async def main() -> None:
    async with Collector(Config()) as collector:
        await collector.browser()


try:
    asyncio.run(main())
except AuditorError as error:
    sys.exit(str(error).partition(" Install one")[0])
