"""`pyramid-envs serve`."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.engine.records import read_record
from pyramid_envs.support.extras import require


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
) -> None:
    """Play and review games in the browser. Only this computer can connect."""
    server = require("pyramid_envs.web.server", "web", "The server")
    app = server.application(Path.cwd(), read_record(record) if record else None, hosts or ())
    with server.listening(port) as listeners, suppress(KeyboardInterrupt):
        address = "http://{}:{}/".format(*listeners[0].getsockname())
        print(f"Serving on {address} (Ctrl-C stops)", flush=True)
        if show:
            webbrowser.open(address)
        server.run(app, listeners)
