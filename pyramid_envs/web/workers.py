"""Worker processes: compiling holds a lock and cannot be stopped, but a process can be ended."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from pyramid_envs.parallel.processes import ProcessPool
from pyramid_envs.parallel.registrations import for_a_worker

MAX_WORKERS = 6  # for play; they start as they are needed
MAX_REVIEWERS = 2  # and these besides, so that no number of reviews holds up a game

Result = TypeVar("Result")


class Workers:
    """Each worker is a `ProcessPool` of one, so that it can be ended alone."""

    def __init__(self, most: int) -> None:
        self._places = asyncio.Semaphore(most)
        self._idle: list[ProcessPool] = []

    async def run(self, request: Request, job: Callable[[], Result]) -> Result:
        """The job's process is ended if the page stops waiting for it."""
        work = asyncio.create_task(self._run(for_a_worker(job)))
        leaving = asyncio.create_task(_left(request))
        try:
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            work.cancel()
            leaving.cancel()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _run(self, job: Callable[[], Result]) -> Result:
        async with self._places:
            worker = self._idle.pop() if self._idle else ProcessPool()
            answer = asyncio.wrap_future(worker.submit(job))
            try:
                await asyncio.wait([answer])
            except asyncio.CancelledError:
                answer.add_done_callback(asyncio.Future.exception)  # or asyncio would report it
                await asyncio.to_thread(worker.close)
                raise
            self._idle.append(worker)
            return answer.result()


async def _left(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
