"""The locks beside the database."""

import asyncio
import subprocess
import sys
import threading

import pytest

HOLDER = """
import sys, pathlib
from auditor.store.locks import Locks
with Locks(pathlib.Path(sys.argv[1])).hold_blocking("site"):
    print(flush=True)
    input()
"""


async def acquire(store, name="site"):
    async with store.locks.hold(name):
        return True


def test_two_tasks_of_one_process_take_turns(store):
    steps = []

    async def work(name):
        async with store.locks.hold("site"):
            steps.append(name)
            await asyncio.sleep(0.1)
            steps.append(name)

    async def both():
        await asyncio.gather(work("a"), work("b"))

    asyncio.run(both())
    assert steps == ["a", "a", "b", "b"]


def test_a_lock_is_held_until_its_process_is_killed(store):
    command = [sys.executable, "-c", HOLDER, store.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(acquire(store), 0.3))
        assert asyncio.run(acquire(store, "another site"))
        holder.kill()
    assert asyncio.run(asyncio.wait_for(acquire(store), 60))


def test_a_cancelled_write_keeps_its_lock_until_it_has_ended(store):
    started, may_end = threading.Event(), threading.Event()

    async def write():
        async with store.locks.hold("site"):
            await store.write(lambda db: (started.set(), may_end.wait(60)))

    async def cancel_and_acquire():
        writing = asyncio.create_task(write())
        await asyncio.to_thread(started.wait)
        writing.cancel()
        waiting = asyncio.create_task(acquire(store))
        await asyncio.sleep(0.3)
        assert not waiting.done()
        may_end.set()
        assert await waiting

    asyncio.run(cancel_and_acquire())
