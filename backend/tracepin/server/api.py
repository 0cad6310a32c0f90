"""Puts the routes, the guard and the pages together, and turns errors into replies."""

import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, Literal

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from tracepin import __version__
from tracepin.app.context import App
from tracepin.domain.errors import BadInput, Failed, TracepinError
from tracepin.domain.model import Model
from tracepin.domain.terminal import printable
from tracepin.server import routes
from tracepin.server.context import Launch, serving
from tracepin.server.guard import Guard, Unauthorized, bearer_of, error_reply, is_loopback
from tracepin.server.keys import key_of
from tracepin.server.pages import mount_pages


class Problem(Model):
    code: str
    message: str


class ErrorReply(Model):
    error: Problem


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str = __version__


class SignedIn(Model):
    key: str


def create_api(app: App, launch: Launch) -> FastAPI:
    if not (app.settings.api_key or is_loopback(launch.host)):
        raise BadInput(
            f"On {launch.host}, others could read your traces and source. "
            "Set TRACEPIN_API_KEY to a long secret first, or leave out --host.",
            code="API_KEY_NEEDED",
        )

    app.run_log.recover()  # here, where an unusable data folder still gets a plain message
    key = key_of(app)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with serving(app, launch) as server:
            yield {"server": server}

    # FastAPI's own pages load scripts from outside; frontend/docs/ takes their place.
    api = FastAPI(
        title="Tracepin", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None
    )
    api.add_middleware(Guard, listening_on=launch.host, api_key=key)
    for kind in (TracepinError, RequestValidationError, HTTPException, OSError, Exception):
        api.add_exception_handler(kind, _reply_to)

    @api.get("/health", tags=["Server"])
    async def health() -> Health:
        """Needs no key."""
        return Health()

    @api.post("/sign-in", tags=["Server"])
    async def sign_in(request: Request, reply: Response) -> SignedIn:
        """For the panel: trades the code that `serve` printed, as the bearer token, for the key."""
        if not (launch.code and launch.code.redeem(bearer_of(request))):
            raise Unauthorized(
                "The code in this address was used already, or is more than five minutes old.",
                code="CODE_EXPIRED",
            )
        reply.headers["Cache-Control"] = "no-store"
        return SignedIn(key=key)

    for group in routes.GROUPS:
        api.include_router(
            importlib.import_module(f"{routes.__name__}.{group}").router,
            prefix="/api",
            responses={"4XX": {"model": ErrorReply, "description": "Refused"}},
            # Only declares the key in the OpenAPI document. The guard checks it.
            dependencies=[Depends(HTTPBearer(auto_error=False))],
        )
    mount_pages(api)
    return api


async def _reply_to(_: Request, error: Exception) -> JSONResponse:
    match error:
        case TracepinError():
            return error_reply(error)
        case RequestValidationError():
            problems = "; ".join(
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
            )
            message = f"The request is wrong ({printable(problems)}). See /docs."
            return error_reply(BadInput(message))
        case HTTPException():
            code = HTTPStatus(error.status_code).name
            refusal = BadInput(f"{error.detail}. /docs lists the routes.", code=code)
            return JSONResponse(refusal.as_json(), error.status_code, error.headers)
        case OSError():
            message = f"{error.strerror}. Check the data folder's free space and permissions."
            return error_reply(Failed(message, code="SYSTEM_ERROR"))
    message = "Tracepin failed in a way that it should not. The server's log has the details."
    return error_reply(Failed(message, code="INTERNAL_ERROR"))
