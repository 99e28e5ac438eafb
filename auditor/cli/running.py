"""Running a command's coroutine so that SIGTERM and Ctrl-C end it cleanly."""

import asyncio
import gc
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
_GARBAGE_SECONDS = 10


def run_until_signal(work: Coroutine[Any, Any, T], *, service: bool = False) -> T:
    """For a service, a signal is the normal way to end."""
    received: list[int] = []

    async def main() -> T:
        task = asyncio.create_task(work)

        def stop(number: int) -> None:
            # A second signal must not interrupt the closing of the browser.
            if not received:
                received.append(number)
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        if service:
            _keep_collecting_garbage()
        return await task

    # Objects from the imports are never freed, so the garbage collector need not scan them.
    gc.freeze()
    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise SystemExit(0 if service else 128 + received[0]) from None


def _keep_collecting_garbage() -> None:
    """Python collects by the number of objects and not by their size, which is too seldom for a probe of many sites.

    asyncio leaves each closed TLS connection in a reference cycle, with a buffer of 256 KB.
    """
    gc.collect()
    asyncio.get_running_loop().call_later(_GARBAGE_SECONDS, _keep_collecting_garbage)
