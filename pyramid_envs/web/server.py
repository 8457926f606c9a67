"""The local server: where it listens, and how it says no. This needs the `web` extra."""

import os
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from pyramid_envs.bots.base import BotError
from pyramid_envs.engine.records import Record
from pyramid_envs.io.console import printable
from pyramid_envs.web.gate import OriginCheck, TokenCheck, allowed_site
from pyramid_envs.web.page import SCRIPTS, served_page
from pyramid_envs.web.routes import Api
from pyramid_envs.web.uploads import Upload

_SECONDS_TO_START = 120


def application(
    folder: Path, opening: Record | None, hosts: Sequence[str], token: str
) -> Starlette:
    """The runs under `folder` can play, the page opens with `opening`, and `hosts` are proxies.

    The empty page and its scripts are the same for everyone. All else needs the `token`.
    """
    scripts = [
        _fixed(f"/scripts/{file.name}", Response(file.read_bytes(), media_type="text/javascript"))
        for file in SCRIPTS.glob("*.js")
    ]
    api = Api(folder.resolve(), opening and Upload.of(opening).as_held())
    refused = (ValueError, OSError, BotError, BrokenExecutor, ClientDisconnect)
    return Starlette(
        routes=[
            _fixed("/", HTMLResponse(served_page())),
            *scripts,
            Mount("/api", routes=api.routes(), middleware=[Middleware(TokenCheck, token)]),
        ],
        middleware=[Middleware(OriginCheck, [allowed_site(host) for host in hosts])],
        exception_handlers=dict.fromkeys(refused, _refusal),
        lifespan=api.lifespan,
    )


def chosen_token(fixed: str | None) -> str:
    if fixed is None:
        return secrets.token_hex(24)
    if not re.fullmatch(r"[A-Za-z0-9._~-]{1,200}", fixed):
        raise ValueError("--token takes 1 to 200 letters, digits and the signs . _ ~ -")
    return fixed


@contextmanager
def listening(port: int) -> Iterator[list[socket.socket]]:
    """On 127.0.0.1, and on the same port of ::1 where this computer has that."""
    with ExitStack() as opened:
        try:
            listeners = [opened.enter_context(socket.create_server(("127.0.0.1", port)))]
        except OSError as error:
            raise ValueError(
                f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); "
                "choose another with --port, or 0 for any"
            ) from None
        with suppress(OSError):
            twin = socket.create_server(
                ("::1", listeners[0].getsockname()[1]), family=socket.AF_INET6
            )
            listeners.append(opened.enter_context(twin))
        yield listeners


def run(app: Starlette, listeners: list[socket.socket]) -> None:
    """Until Ctrl-C."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import the folder's random.py, say
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run(listeners)


def _fixed(path: str, response: Response) -> Route:
    async def endpoint(request: Request) -> Response:
        return response

    return Route(path, endpoint)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, BrokenExecutor):
        return PlainTextResponse("A worker process stopped. Nothing is lost: try again.", 503)
    return PlainTextResponse(printable(str(error).partition("\n")[0]), 400)


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Anyone can read a command line, so the browser is given a private file that leads on."""
    home = Path.home()  # a browser from a snap can read nothing else
    within = home if (home / "snap").is_dir() else None
    folder = tempfile.TemporaryDirectory(prefix="pyramid-envs-", dir=within)
    with folder:
        file = Path(folder.name, "open.html")
        link = f'<a href="{escape(address)}">Open pyramid-envs</a>'
        file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(address)}">{link}')
        # Starting some browsers takes until they close.
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        removal = threading.Timer(_SECONDS_TO_START, folder.cleanup)
        removal.start()
        try:
            yield
        finally:
            removal.cancel()
