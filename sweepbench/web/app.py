"""Which page answers which address, and what a visitor sees when one cannot."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from sqlalchemy.exc import DBAPIError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from sweepbench.credentials.keys import redact
from sweepbench.db.connection import advice_on
from sweepbench.errors import SweepbenchError
from sweepbench.web.access import Guard
from sweepbench.web.cache import StillWorking
from sweepbench.web.pages import attachments, compare, review, runs, side_by_side, sweeps, trace
from sweepbench.web.rendering import STATIC_FILES, static_file
from sweepbench.web.visit import Site, Visit

Page = Callable[[Visit], Response]

_MOST_FORM_BYTES = 100_000
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}


def build_app(site: Site, password: str | None = None) -> ASGIApp:
    pages: list[tuple[str, str, Page]] = [
        ("GET", "/", sweeps.all_sweeps),
        ("GET", "/progress", sweeps.progress),
        ("GET", "/report", sweeps.report),
        ("GET", "/runs", runs.list_runs),
        ("GET", "/runs/{job}", trace.show),
        ("POST", "/runs/{job}", trace.label),
        ("GET", "/attachments/{sha256}", attachments.download),
        ("GET", "/attachments/{sha256}/preview", attachments.preview),
        ("GET", "/side-by-side", side_by_side.show),
        ("GET", "/compare", compare.show),
        ("GET", "/history", sweeps.history),
        ("GET", "/improvement", sweeps.improvement),
        ("GET", "/review", review.show),
        ("POST", "/review", review.answer),
        ("GET", "/static/{name}", _static),
        ("GET", "/{anything:path}", _no_such_page),
    ]
    routes = [Route(path, _endpoint(site, page), methods=[how]) for how, path, page in pages]
    return Guard(Starlette(routes=routes), password)


def _endpoint(site: Site, page: Page) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MOST_FORM_BYTES:
                return PlainTextResponse(f"A form may hold {_MOST_FORM_BYTES:,} bytes.", 413)
        form = dict(parse_qsl(body.decode(errors="replace")))
        return await run_in_threadpool(_answer, page, Visit(site, request, form))

    return endpoint


def _answer(page: Page, visit: Visit) -> Response:
    try:
        if any("\0" in value for value in visit.query.values()):
            raise SweepbenchError("The address holds a NUL character, which nothing stored does.")
        return page(visit)
    except StillWorking:
        return visit.page("working.html", 202, sweep="sweep" in visit.query and visit.sweep)
    except SweepbenchError as error:
        return visit.page("error.html", 400, message=redact(error.without_flags))
    except DBAPIError as error:
        if (advice := advice_on(error)) is None:
            raise
        return visit.page("error.html", 503, message=redact(advice))


def _static(visit: Visit) -> Response:
    if (name := visit.request.path_params["name"]) not in STATIC_FILES:
        return _no_such_page(visit)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(static_file(name), 200, headers, _MEDIA_TYPES[name.rpartition(".")[2]])


def _no_such_page(visit: Visit) -> Response:
    return visit.page("error.html", 404, message="The viewer has no page at this address.")
