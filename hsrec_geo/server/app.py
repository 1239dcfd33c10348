"""The routes, and what every request passes on its way to them."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.server.access import Access, Refused
from hsrec_geo.server.metrics import Metrics
from hsrec_geo.server.openapi import describe
from hsrec_geo.server.questions import Explain, Observe, Question, Recommend, Similar
from hsrec_geo.server.service import Service
from hsrec_geo.version import __version__

ROUTES = ("/recommend", "/similar", "/explain", "/observe", "/health", "/metrics", "/openapi.json")
BODY_SECONDS = 10

_JSON: TypeAdapter[Any] = TypeAdapter(Any)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def build(service: Service, access: Access) -> ASGIApp:
    """The application."""

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(service.watch())
        yield
        task.cancel()

    # FastAPI's pages of docs would load scripts from elsewhere.
    app = FastAPI(
        title="hsrec",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=watching,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys([InputError, Refused, HTTPException, Exception], _refuse),
    )
    metrics = Metrics(service)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Needs no token. The status is `degraded` while the folder has some problem."""
        problems = sorted(service.live.problems)
        status = "degraded" if problems else "ok"
        return {"status": status, "problems": problems, "models_loaded": service.live.loads}

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        """Counts and times, in the text format of Prometheus."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    document = app.openapi()
    for route, question, answer, methods in (
        ("/recommend", Recommend, service.recommend, ["GET", "POST"]),
        ("/similar", Similar, service.similar, ["GET", "POST"]),
        ("/explain", Explain, service.explain, ["GET", "POST"]),
        ("/observe", Observe, service.observe, ["POST"]),
    ):
        app.add_route(route, partial(_endpoint, question, answer), methods)
        document["paths"][route] = {x.lower(): describe(question, x) for x in methods}
    if access.token is not None:
        bearer = {"token": {"type": "http", "scheme": "bearer"}}
        document.update(security=[{"token": []}], components={"securitySchemes": bearer})
    app.openapi = lambda: document  # type: ignore[method-assign]
    return _guarded(app, access, metrics)


async def _endpoint(
    question: type[Question], answer: Callable[[Any], Awaitable[Any]], request: Request
) -> Response:
    """Questions read their own parameters, in a fraction of the time that FastAPI takes."""
    query = request.scope["query_string"].decode(errors="replace")
    parameters: list[tuple[str, Any]] = parse_qsl(query, keep_blank_values=True)
    if request.method == "POST":
        parameters += _fields(await _body(request))
    return _json(await answer(question.read(parameters)))


def _guarded(app: ASGIApp, access: Access, metrics: Metrics) -> ASGIApp:
    """Checks each request's headers before anything else is read, and counts it."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        route, start = scope["path"] if scope["path"] in ROUTES else "other", time.perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                metrics.count(route, message["status"], time.perf_counter() - start)
            await send(message)

        headers, responder = dict(scope["headers"]), app
        try:
            if route != "/health":
                access.check(headers)
            _check_size(int(headers.get(b"content-length", 0)))
        except Refused as error:
            responder = await _refuse(None, error)
        return await responder(scope, receive, counting)

    return guarded


async def _body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except (TimeoutError, ClientDisconnect):
        raise Refused(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    return body


def _check_size(size: int) -> None:
    try:
        limits.REQUEST_BYTES.check(size, "the request")
    except InputError as error:
        raise Refused(413, str(error)) from None


def _fields(body: bytearray) -> Iterable[tuple[str, Any]]:
    """The parameters in a body. A bare list is one of events."""
    try:
        document = _JSON.validate_json(body or b"{}")
    except ValidationError as error:
        raise InputError(f"the body is not JSON: {error.errors()[0]['ctx']['error']}") from None
    if not isinstance(document, dict | list):
        raise InputError("the body must be a JSON object")
    return document.items() if isinstance(document, dict) else [("events", document)]


async def _refuse(_: Request | None, error: Exception) -> Response:
    match error:
        case Refused(status=status):
            return _json({"error": str(error)}, status, _HEADERS.get(status))
        case InputError():
            return _json({"error": str(error)}, 400)
        case HTTPException(status_code=status, detail=detail, headers=headers):
            advice = f"ask {', '.join(ROUTES)}. /observe takes only POST"
            return _json({"error": f"{detail.lower()}: {advice}"}, status, headers)
    return _json({"error": "the server failed: see its log"}, 500)


def _json(document: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(_JSON.dump_json(document), status, headers, "application/json")
