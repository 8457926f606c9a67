"""Which requests are let in, and where they lead when they have come through a proxy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pyramid_envs.io.checks import short_repr
from pyramid_envs.web.page import SERVED_POLICY

_THIS_COMPUTER = ("127.0.0.1", "localhost", "[::1]")  # on any port, as a tunnel changes it
_SITE = re.compile(r"(?:(https?)://)?([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?(?:/.*)?")
_PREFIXED = re.compile(r".*(/api/.+|/scripts/[^/]+|/)")  # not every proxy takes its prefix off
_USUAL_PORTS = {"http": "80", "https": "443"}
_HEADERS = {
    "Content-Security-Policy": SERVED_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Pyramid-Envs": "1",  # the page tells our answers from a proxy's by this
}


class Site(NamedTuple):
    """Each part is empty where it is not given."""

    scheme: str = ""
    host: str = ""
    port: str = ""

    @classmethod
    def of(cls, text: str) -> "Site":
        parts = _SITE.fullmatch(text.lower())
        return cls(*parts.groups("")) if parts else cls()


def allowed_site(text: str) -> Site:
    if not (site := Site.of(text)).host:
        raise ValueError(
            f"--allow-host takes a host such as hub.example.org, not {short_repr(text)}"
        )
    return site


@dataclass(frozen=True)
class Gate:
    """Another site can send requests here, or point a name of its own at this computer."""

    app: ASGIApp
    allowed: Sequence[Site]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http":
            if prefixed := _PREFIXED.fullmatch(scope["path"]):
                scope["path"] = prefixed[1]
            if (stranger := self._stranger(Headers(scope=scope), scope["path"])) is not None:
                app = PlainTextResponse(_advice(stranger, scope["server"][1]), 403)
        await app(scope, receive, send_with_headers)

    def _stranger(self, headers: Headers, path: str) -> Site | None:
        """The request's host or its origin, if either is not ours."""
        host, origin = (Site.of(headers.get(name, "")) for name in ("host", "origin"))
        if host.host not in (*_THIS_COMPUTER, *(site.host for site in self.allowed)):
            return host
        is_script = path.startswith("/scripts/")  # without those, the page could not give advice
        if is_script or "origin" not in headers or self._allows(origin):
            return None
        # A proxy on this computer may rewrite Host. The browser then vouches for the origin.
        is_own = origin[1:] == host[1:] or headers.get("sec-fetch-site") == "same-origin"
        is_local = origin.scheme == "http" and origin.host in _THIS_COMPUTER
        return None if is_own and is_local else origin

    def _allows(self, origin: Site) -> bool:
        origin = origin._replace(port=origin.port or _USUAL_PORTS.get(origin.scheme, ""))
        return any(
            all(wanted in ("", given) for wanted, given in zip(site, origin, strict=True))
            for site in self.allowed
        )


def _advice(stranger: Site, port: int) -> str:
    advice = (
        f"This server answers only its own page, at http://127.0.0.1:{port}/. From another "
        f"computer, forward that port: ssh -L {port}:127.0.0.1:{port} HOST."
    )
    if not stranger.host:
        return advice
    name = f"{stranger.host}:{stranger.port}" if stranger.port else stranger.host
    return f"{advice} If {name} is a proxy that you trust, start with --allow-host {name}."
