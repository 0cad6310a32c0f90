"""Who may ask what. A page on another site can reach loopback too, so that alone is no guard."""

import ipaddress
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tracepin.domain.errors import BadInput, Forbidden, TracepinError
from tracepin.server.keys import matches


class Unauthorized(BadInput):
    code = "UNAUTHORIZED"
    http_status = 401


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_at_this_desk(request: Request, listening_on: str) -> bool:
    """Whether listener, socket, Host and Origin are all loopback. Browsers send Origin on POST."""
    origin = request.headers.get("origin", "" if request.method == "POST" else str(request.url))
    client = request.client.host if request.client else None
    return all(map(is_loopback, [listening_on, client, _host_of(request), _hostname(origin)]))


def bearer_of(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def error_reply(error: TracepinError) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}
    return JSONResponse(error.as_json(), error.http_status, headers.get(error.http_status))


class Guard:
    """Middleware, so that it stands before every route and before any body is read."""

    def __init__(self, app: ASGIApp, listening_on: str, api_key: str) -> None:
        self._app = app
        self._listening_on = listening_on
        self._api_key = api_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (error_reply(refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> TracepinError | None:
        # Elsewhere than on loopback the names of the machine are unknown, and the key stands in.
        if is_loopback(self._listening_on) and not is_loopback(_host_of(request)):
            return Forbidden(
                "This server answers only as localhost or 127.0.0.1. Use the address it printed.",
                code="HOST_NOT_ALLOWED",
            )
        if not request.scope["path"].startswith("/api/"):
            return None
        headers = request.headers
        origin = headers.get("origin")
        is_foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
        if is_foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return Forbidden(
                "A page from another origin may not use this API. Open the server's own page.",
                code="CROSS_ORIGIN",
            )
        if not matches(bearer_of(request), self._api_key):
            return Unauthorized(
                "Send this server's key as `Authorization: Bearer KEY`. `tracepin key` prints it."
            )
        return None


def _host_of(request: Request) -> str | None:
    return _hostname(f"//{request.headers.get('host', '')}")


def _hostname(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
