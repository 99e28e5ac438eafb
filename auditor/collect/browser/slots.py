"""How many visits run at once."""

import asyncio
import os

import psutil

_LOOK_SECONDS = 0.04


class Slots:
    """Past a few for each core, a visit starts only while the processors have time to spare.

    More would finish no sooner, and would each come closer to its deadline.
    """

    def __init__(self, most: int) -> None:
        self._most, self._always = asyncio.Semaphore(most), 3 * (os.cpu_count() or 1)
        self._door, self._taken = asyncio.Lock(), 0

    async def __aenter__(self) -> None:
        async with self._door:
            while self._taken >= self._always:
                psutil.cpu_percent()
                await asyncio.sleep(_LOOK_SECONDS)
                if psutil.cpu_percent() < 100:
                    break
            await self._most.acquire()
            self._taken += 1

    async def __aexit__(self, *_: object) -> None:
        self._taken -= 1
        self._most.release()
