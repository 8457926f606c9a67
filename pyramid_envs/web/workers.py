"""Worker processes: compiling holds a lock and cannot be stopped, but a process can be ended."""

from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from anyio import to_process
from starlette.requests import ClientDisconnect, Request

from pyramid_envs.support.registrations import registrations

MAX_WORKERS = 6  # for play; they start as they are needed
MAX_REVIEWERS = 2  # and these besides, so that no number of reviews holds up a game

Result = TypeVar("Result")


class Workers:
    def __init__(self, most: int) -> None:
        self._limiter = anyio.CapacityLimiter(most)

    async def run(self, request: Request, job: Callable[..., Result], *arguments: Any) -> Result:
        """The job's process is ended if the page stops waiting for it."""

        async def cancel_on_leaving() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        failure: Exception = ClientDisconnect()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_on_leaving)
            try:
                return await to_process.run_sync(
                    registrations().run, job, *arguments, cancellable=True, limiter=self._limiter
                )
            except Exception as error:
                failure = error  # raised outside, or the task group would wrap it
            finally:
                tasks.cancel_scope.cancel()
        raise failure
