"""The local server: whom it answers, and how it says no. This needs the `web` extra."""

import os
import re
import socket
from pathlib import Path

import uvicorn
from anyio import BrokenWorkerProcess
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pyramid_envs.bots.base import BotError
from pyramid_envs.engine.inside import moves_of
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import Record
from pyramid_envs.support.console import printable
from pyramid_envs.web.page import SCRIPTS, served_page
from pyramid_envs.web.routes import Api
from pyramid_envs.web.table import check_length

HOST = "127.0.0.1"

_OUR_HOSTS = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")  # any port, as a tunnel changes it
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "font-src data:; img-src data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(folder: Path, opening: Record | None = None) -> Starlette:
    """The runs and policies under `folder` can play, and the page opens with `opening`."""
    if opening:
        check_length(len(moves_of(opening.state)))
    scripts = [
        _fixed(f"/scripts/{file.name}", Response(file.read_bytes(), media_type="text/javascript"))
        for file in SCRIPTS.glob("*.js")
    ]
    api = Api(folder.resolve(), opening and record_of(*opening))
    refused = (ValueError, OSError, BotError, BrokenWorkerProcess, ClientDisconnect)
    return Starlette(
        routes=[
            _fixed("/", HTMLResponse(served_page())),
            *scripts,
            Mount("/api", routes=api.routes()),
        ],
        middleware=[Middleware(_for_our_page_only)],
        exception_handlers=dict.fromkeys(refused, _refusal),
    )


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise ValueError(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); "
            "choose another with --port, or 0 for any"
        ) from None


def run(app: Starlette, listener: socket.socket) -> None:
    """Until Ctrl-C."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import the folder's random.py, say
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


def _fixed(path: str, response: Response) -> Route:
    async def endpoint(request: Request) -> Response:
        return response

    return Route(path, endpoint)


def _for_our_page_only(app: ASGIApp) -> ASGIApp:
    """Another site can send requests here, or point a name of its own at this computer."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_foreign = scope["type"] == "http" and not _is_ours(Headers(scope=scope))
        refusal = PlainTextResponse(f"This server answers only its own page, on {HOST}.", 403)
        await (refusal if is_foreign else app)(scope, receive, send_with_headers)

    return guarded


def _is_ours(headers: Headers) -> bool:
    host = headers.get("host", "")
    return bool(_OUR_HOSTS.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}")


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, BrokenWorkerProcess):
        return PlainTextResponse("A worker process stopped. Nothing is lost: try again.", 503)
    return PlainTextResponse(printable(str(error).partition("\n")[0]), 400)
