"""The order in which waiting work gets its turn."""

import asyncio

from auditor.collect.priority import Turns, join_line
from tests.support.monitor import in_event_loop


async def work(turns, served, name, steps=1, **line):
    with join_line(**line):

        async def step():
            async with turns.take():
                served.append(name)
                await asyncio.sleep(0)

        async def steps_in_turn():
            for _ in range(steps):
                await step()

        await asyncio.gather(steps_in_turn(), steps_in_turn())


@in_event_loop
async def test_work_that_has_begun_is_finished_first():
    turns, served = Turns(1), []
    await asyncio.gather(*(work(turns, served, name, steps=2) for name in "abc"))
    assert "".join(served) == "aaaabbbbcccc"


@in_event_loop
async def test_urgent_work_goes_ahead_of_all_that_waits():
    turns, served = Turns(1), []
    await asyncio.gather(work(turns, served, "a"), work(turns, served, "b"), work(turns, served, "!", urgent=True))
    assert "".join(served) == "a!!abb"


@in_event_loop
async def test_a_cancelled_waiter_passes_its_turn_on():
    turns, served = Turns(1), []
    async with turns.take():
        waiters = [asyncio.create_task(work(turns, served, name)) for name in "abc"]
        for _ in range(3):
            await asyncio.sleep(0)
        waiters[1].cancel()
    waiters[0].cancel()
    await asyncio.wait_for(waiters[2], 60)
    assert served[-2:] == ["c", "c"]
    assert "b" not in served
