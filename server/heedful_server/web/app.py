"""The routes."""

import asyncio
import logging
from concurrent.futures import Executor
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Path, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse
from sqlalchemy.exc import SQLAlchemyError

from heedful.errors import HeedfulError
from heedful.sharing import wire
from heedful_server.gateway import Gateway
from heedful_server.refusals import STATUS, Refused, Tally
from heedful_server.web import metrics, status
from heedful_server.web.guards import Guards, read_body
from heedful_server.web.overview import overview

BundleId = Annotated[str, Path(pattern="^[0-9a-f]{16}$")]
Round = Annotated[int, Path(ge=1, le=wire.MAX_NUMBER)]

_PAYLOAD = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_HEADERS = {
    "token": {"WWW-Authenticate": "Bearer"},
    "login": {"WWW-Authenticate": 'Basic realm="heedful"'},
    "size": {"Connection": "close"},
    "flood": {"Retry-After": "60", "Connection": "close"},
    "unavailable": {"Retry-After": "60"},
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refusal:
    reason: str
    detail: str


def new_app(gateway: Gateway, tally: Tally, workers: Executor) -> FastAPI:
    refusals: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal}, 503: {"model": Refusal}}
    app = FastAPI(
        title="heedful",
        version=version("heedful"),
        responses=refusals,
        redirect_slashes=False,
        docs_url=None,  # these two pages load scripts from other sites
        redoc_url=None,
    )
    guards = Guards(gateway.store, gateway.exposure)
    enrolled, operator = Depends(guards.device), [Depends(guards.operator)]

    @app.get(wire.CHECK_IN)
    async def check_in(bundle: BundleId, device: Annotated[str, enrolled]) -> wire.Signed:
        """The newest heads for a bundle and the open round, signed."""
        return await asyncio.wrap_future(workers.submit(gateway.check_in, device, bundle))

    @app.post(wire.UPDATE, openapi_extra={"requestBody": {"content": _PAYLOAD, "required": True}})
    async def send_update(
        request: Request,
        bundle: BundleId,
        head: str,
        round: Round,
        device: Annotated[str, enrolled],
    ) -> wire.Receipt:
        """Count a device's update, once. It is safe to send again."""
        payload = await read_body(request)
        accepting = workers.submit(gateway.accept, device, bundle, head, round, payload)
        return await asyncio.wrap_future(accepting)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        """Whether this replica reaches the database and holds the signing key."""
        gateway.store.key()
        return {"status": "ok"}

    @app.get("/metrics", dependencies=operator, response_class=PlainTextResponse)
    def prometheus() -> PlainTextResponse:
        """Prometheus metrics."""
        return metrics.response(overview(gateway))

    @app.get("/status", dependencies=operator, response_class=HTMLResponse)
    def status_page() -> HTMLResponse:
        """Rounds, cohort, refusals and quality."""
        return status.response(overview(gateway))

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("status")

    async def refuse(request: Request, error: Exception) -> JSONResponse:
        refused = _as_refusal(error)
        tally.add(refused.reason)
        body = vars(Refusal(refused.reason, str(refused)))
        return JSONResponse(body, STATUS[refused.reason], _HEADERS.get(refused.reason))

    for kind in (Refused, RequestValidationError, SQLAlchemyError, HeedfulError):
        app.add_exception_handler(kind, refuse)
    return app


def _as_refusal(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, RequestValidationError):
        return Refused("request", f"the {error.errors()[0]['loc'][-1]} in the path is not valid")
    _log.error("cannot serve: %s", getattr(error, "orig", error))
    return Refused("unavailable", "the server cannot use its database or its key: try later")
