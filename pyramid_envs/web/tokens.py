"""The token, without which other users of this computer cannot use the server."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pyramid_envs.web.gate import Site

_HEADER = "X-Pyramid-Envs-Token"  # the page's own, as a proxy may need Authorization for its login
_COOKIE_SECONDS = 30 * 24 * 3600
_REFUSAL = (
    "This server needs its token, which is in the address that it printed. "
    "A script sends the header Authorization: Bearer TOKEN."
)


@dataclass(frozen=True)
class TokenCheck:
    """A request with the token in a header is let in, and given a cookie that does as well."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        headers = request.headers
        name = f"pyramid-envs-{Site.of(headers.get('host', '')).port}"  # ports share their cookies
        is_https = Site.of(headers.get("origin", "")).scheme == "https"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                # With no Path, it goes only to this API, wherever a proxy has put that.
                cookie = (
                    f"{name}={self.token}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Strict"
                )
                MutableHeaders(scope=message).append("Set-Cookie", cookie + "; Secure" * is_https)
            await send(message)

        bearer = headers.get("authorization", "").partition(" ")[2]
        if any(map(self._is_token, (headers.get(_HEADER, ""), bearer))):
            await self.app(scope, receive, send_with_cookie)
        elif self._is_token(request.cookies.get(name, "")):
            await self.app(scope, receive, send)
        else:
            refusal = PlainTextResponse(_REFUSAL, 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self.token.encode())
