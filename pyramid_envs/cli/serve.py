"""`pyramid-envs serve`."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.engine.records import read_record
from pyramid_envs.io.extras import require


def serve_command(
    record: Annotated[
        Path | None, typer.Argument(metavar="RECORD", help="A saved game to open.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")
    ] = 8765,
    show: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host", metavar="HOST", help="Answer a proxy at this host. May be repeated."
        ),
    ] = None,
    fixed: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            envvar="PYRAMID_ENVS_TOKEN",
            help="A fixed token. Other users can read a command line, but not the variable.",
            show_default="random",
        ),
    ] = None,
) -> None:
    """Play and review games in the browser. Only this computer can connect, with the token."""
    server = require("pyramid_envs.web.server", "web", "The server")
    opening, token = read_record(record) if record else None, server.chosen_token(fixed)
    app = server.application(Path.cwd(), opening, hosts or (), token)
    with server.listening(port) as listeners, suppress(KeyboardInterrupt):
        address = "http://{}:{}/#token={}".format(*listeners[0].getsockname(), token)
        print(f"Serving on {address} (Ctrl-C stops)", flush=True)
        with server.opened_in_browser(address) if show else nullcontext():
            server.run(app, listeners)
