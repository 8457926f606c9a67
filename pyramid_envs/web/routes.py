"""What the page can ask for. The server runs no game itself: it keeps tables and hands out jobs."""

import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pyramid_envs.engine.game import list_games, load
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.engine.record_format import MAX_BYTES, record_of
from pyramid_envs.kit.position import MAX_SEATS
from pyramid_envs.web import jobs
from pyramid_envs.web.frames import Json
from pyramid_envs.web.roster import Roster
from pyramid_envs.web.table import Table
from pyramid_envs.web.workers import MAX_REVIEWERS, MAX_WORKERS, Workers

MAX_OPEN_GAMES = 64  # past that the least recently used is closed; its page can open it again
_STALE = "This game has changed in another tab, so nothing was done. Here it is as it now stands."


class Api:
    def __init__(self, folder: Path, opening: Json | None) -> None:
        self._roster, self._opening = Roster(folder), opening
        self._tables: OrderedDict[str, Table] = OrderedDict()
        self._workers, self._reviewers = Workers(MAX_WORKERS), Workers(MAX_REVIEWERS)

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        yield
        self._workers.close()
        self._reviewers.close()

    def routes(self) -> list[Route]:
        return [
            Route("/catalogue", self.catalogue),
            Route("/setup", self.setup, methods=["POST"]),
            Route("/prepare", self.prepare, methods=["POST"]),
            Route("/tables/{name}", self.summary),
            Route("/tables/{name}", self.open, methods=["PUT"]),
            Route("/tables/{name}/frame", self.frame),
            Route("/tables/{name}/move", self.move, methods=["POST"]),
            Route("/tables/{name}/advance", self.advance, methods=["POST"]),
            Route("/tables/{name}/undo", self.undo, methods=["POST"]),
            Route("/tables/{name}/hint", self.hint, methods=["POST"]),
            Route("/tables/{name}/review", self.review, methods=["POST"]),
        ]

    async def catalogue(self, request: Request) -> Response:
        games = [_catalogue_entry(name) for name in list_games()]
        facts = {"maxBytes": MAX_BYTES, "port": request.scope["server"][1]}
        return _answer({"games": games, "opening": self._opening, **facts})

    async def setup(self, request: Request) -> Response:
        upload, bots = await _upload(request), request.query_params.getlist("bot")[:MAX_SEATS]
        return _answer(await self._workers.run(request, jobs.setup, upload, self._roster, bots))

    async def prepare(self, request: Request) -> Response:
        upload, bot = await _upload(request), _field(request, "bot")
        return _answer(await self._workers.run(request, jobs.prepare, upload, self._roster, bot))

    async def open(self, request: Request) -> Response:
        """A game that is open already stays as it is."""
        name, upload = request.path_params["name"], await _upload(request)
        table, summary = await self._workers.run(request, jobs.opened, name, upload)
        if name in self._tables:
            return await self.summary(request)
        self._tables[name] = table
        if len(self._tables) > MAX_OPEN_GAMES:
            self._tables.popitem(last=False)
        return _answer(summary)

    async def summary(self, request: Request) -> Response:
        return _answer(await self._workers.run(request, jobs.summary, self._table(request)))

    async def frame(self, request: Request) -> Response:
        table, number = self._as_seen(request), _number(request, "number")
        return _answer(await self._workers.run(request, jobs.frame_after, table, number))

    async def move(self, request: Request) -> Response:
        return await self._change(request, Table.after_person, _field(request, "move"))

    async def advance(self, request: Request) -> Response:
        return await self._change(request, Table.advanced, self._roster)

    async def undo(self, request: Request) -> Response:
        return await self._change(request, Table.undone)

    async def hint(self, request: Request) -> Response:
        asked = self._as_seen(request), _number(request, "number"), self._roster
        return _answer(await self._workers.run(request, jobs.hint, *asked, _field(request, "by")))

    async def review(self, request: Request) -> Response:
        asked = self._as_seen(request), _number(request, "first"), self._roster
        by = _field(request, "by")
        return _answer(await self._reviewers.run(request, jobs.review, *asked, by))

    async def _change(
        self, request: Request, how: Callable[..., Table], *given: object
    ) -> Response:
        change = partial(how, self._as_seen(request), *given)
        table, summary = await self._workers.run(request, jobs.changed, change)
        self._as_seen(request)  # another tab may have been quicker
        self._tables[table.name] = table
        return _answer(summary)

    def _table(self, request: Request) -> Table:
        name = request.path_params["name"]
        if name not in self._tables:
            raise HTTPException(404, "This game is no longer kept here. Open its saved file.")
        self._tables.move_to_end(name)
        return self._tables[name]

    def _as_seen(self, request: Request) -> Table:
        """The table, which must be as the page last saw it."""
        table = self._table(request)
        if _field(request, "revision") != table.revision:
            raise HTTPException(409, _STALE)
        return table


def _catalogue_entry(name: str) -> Json:
    game = load(name)
    blank: Json = record_of(game.new_state()) | {"options": {}}
    return {
        "title": definition_of(game).title,
        "summary": definition_of(game).summary,
        "blank": blank,
    }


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
