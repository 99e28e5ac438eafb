"""Running the product as a user does, and measuring it from outside."""

import asyncio
import contextlib
import socket
import sys
import time
from asyncio.subprocess import DEVNULL, Process
from collections.abc import AsyncIterator
from pathlib import Path

import psutil

AUDITOR = str(Path(sys.executable).with_name("auditor"))


@contextlib.asynccontextmanager
async def running(*command: object) -> AsyncIterator[Process]:
    process = await asyncio.create_subprocess_exec(*map(str, command), stdout=DEVNULL, stderr=DEVNULL)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


async def succeeded(process: Process) -> None:
    if await process.wait():
        sys.exit(f"A measured command exited with {process.returncode}, so its figures would mean nothing.")


async def seconds_of(*command: object) -> float:
    started = time.monotonic()
    async with running(*command) as process:
        await succeeded(process)
    return time.monotonic() - started


def others_cpu_seconds() -> float:
    """Of the whole machine but this process, since a renderer's time is lost when it ends."""
    times = psutil.cpu_times()
    return times.user + times.system - time.process_time()


def megabytes(process: Process) -> float:
    """The proportional set size of a process and all below it, in which shared pages count once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(process.pid)
        for each in (top, *top.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total / 2**20


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
