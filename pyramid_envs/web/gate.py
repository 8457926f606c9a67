"""Which requests are let in: those from our own page or a trusted proxy, with the token."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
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
# The page's own, as a proxy may need Authorization for its login.
_TOKEN_HEADER = "X-Pyramid-Envs-Token"
_COOKIE_SECONDS = 30 * 24 * 3600
_NEEDS_TOKEN = (
    "This server needs its token, which is in the address that it printed. "
    "A script sends the header Authorization: Bearer TOKEN."
)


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
class OriginCheck:
    """Another site can send requests here, or point a name of its own at this computer."""

    app: ASGIApp
    allowed: Sequence[Site]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http":
            if prefixed := _PREFIXED.fullmatch(scope["path"]):
                scope["path"] = prefixed[1]
            if (stranger := self._stranger(Headers(scope=scope), scope["path"])) is not None:
                app = PlainTextResponse(_advice(stranger, scope["server"][1]), 403)
        await app(scope, receive, _with_headers(send, _HEADERS))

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


def _with_headers(send: Send, headers: dict[str, str]) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    return sending


def _advice(stranger: Site, port: int) -> str:
    advice = (
        f"This server answers only its own page, at http://127.0.0.1:{port}/. From another "
        f"computer, forward that port: ssh -L {port}:127.0.0.1:{port} HOST."
    )
    if not stranger.host:
        return advice
    name = f"{stranger.host}:{stranger.port}" if stranger.port else stranger.host
    return f"{advice} If {name} is a proxy that you trust, start with --allow-host {name}."


@dataclass(frozen=True)
class TokenCheck:
    """Keeps out the other users of this computer.

    A request with the token in a header is let in, and given a cookie that does as well.
    """

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        headers = request.headers
        name = f"pyramid-envs-{Site.of(headers.get('host', '')).port}"  # ports share their cookies
        bearer = headers.get("authorization", "").partition(" ")[2]
        app = self.app
        if any(map(self._is_token, (headers.get(_TOKEN_HEADER, ""), bearer))):
            # With no Path, it goes only to this API, wherever a proxy has put that.
            cookie = f"{name}={self.token}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Strict"
            is_https = Site.of(headers.get("origin", "")).scheme == "https"
            send = _with_headers(send, {"Set-Cookie": cookie + "; Secure" * is_https})
        elif not self._is_token(request.cookies.get(name, "")):
            app = PlainTextResponse(_NEEDS_TOKEN, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self.token.encode())
