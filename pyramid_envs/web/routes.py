"""What the page can ask for. The browser keeps the games: the server only hands out jobs."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pyramid_envs.engine.game import list_games, load
from pyramid_envs.engine.record_format import MAX_BYTES
from pyramid_envs.kit.position import MAX_SEATS
from pyramid_envs.web import jobs, replies
from pyramid_envs.web.frames import Json
from pyramid_envs.web.roster import Roster
from pyramid_envs.web.workers import MAX_REVIEWERS, MAX_WORKERS, Workers


class Api:
    def __init__(self, folder: Path, opening: Json | None) -> None:
        self._roster, self._opening = Roster(folder), opening
        self._workers, self._reviewers = Workers(MAX_WORKERS), Workers(MAX_REVIEWERS)

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        yield
        self._workers.close()
        self._reviewers.close()

    def routes(self) -> list[Route]:
        """Each but the catalogue takes a record as its body."""
        posted = ("setup", "prepare", "line", "position", "advance", "hint", "review")
        return [
            Route("/catalogue", self.catalogue),
            *(Route(f"/{name}", getattr(self, name), methods=["POST"]) for name in posted),
        ]

    async def catalogue(self, request: Request) -> Response:
        games = [replies.catalogue_entry(load(name)) for name in list_games()]
        facts = {"maxBytes": MAX_BYTES, "port": request.scope["server"][1]}
        return _answer({"games": games, "opening": self._opening, **facts})

    async def setup(self, request: Request) -> Response:
        bots = request.query_params.getlist("bot")[:MAX_SEATS]
        return await _run(self._workers, request, jobs.setup, self._roster, bots)

    async def prepare(self, request: Request) -> Response:
        bot = _field(request, "bot")
        return await _run(self._workers, request, jobs.prepare, self._roster, bot)

    async def line(self, request: Request) -> Response:
        return await _run(self._workers, request, replies.line)

    async def position(self, request: Request) -> Response:
        reveal = "reveal" in request.query_params
        return await _run(self._workers, request, replies.position, reveal)

    async def advance(self, request: Request) -> Response:
        seed = _field(request, "seed")
        return await _run(self._workers, request, jobs.advance, self._roster, seed)

    async def hint(self, request: Request) -> Response:
        return await _run(self._workers, request, jobs.hint, self._roster, _field(request, "by"))

    async def review(self, request: Request) -> Response:
        asked = _field(request, "by"), _number(request, "first")
        return await _run(self._reviewers, request, jobs.review, self._roster, *asked)


async def _run(
    workers: Workers, request: Request, job: Callable[..., Json], *arguments: object
) -> Response:
    work = partial(jobs.on_upload, job, await _upload(request), *arguments)
    return _answer(await workers.run(request, work))


def _answer(data: Json) -> Response:
    """In ASCII, since a name may hold what UTF-8 cannot."""
    return Response(json.dumps(data), media_type="application/json")


def _field(request: Request, name: str) -> str:
    if name not in request.query_params:
        raise ValueError(f"the request lacks {name}")
    return request.query_params[name]


def _number(request: Request, name: str) -> int | str:
    """A number, or the text itself for the job to refuse."""
    text = _field(request, name)
    return int(text) if text.isdecimal() and len(text) < 20 else text


async def _upload(request: Request) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BYTES:
            raise HTTPException(413, f"it is larger than the limit of {MAX_BYTES:,} bytes")
    return bytes(content)
