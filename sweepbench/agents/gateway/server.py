"""The gateway's HTTP server: one for each process, on loopback, shared by all of its runs."""

import asyncio
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sweepbench.agents.gateway.mcp_tools import serve_tools
from sweepbench.agents.gateway.retries import SharedCall
from sweepbench.agents.gateway.routes import PATHS, Asked, asked_by
from sweepbench.agents.gateway.served_run import IncidentalRequest, Payload, RunEnded, ServedRun
from sweepbench.protocols.endpoint import RequestError, UnsupportedRequest
from sweepbench.protocols.registry import ENDPOINTS
from sweepbench.protocols.request import encode

LARGEST_REQUEST_BYTES = 32 * 2**20
# Longer than any client keeps an idle connection, so that we never close one as it is reused.
_KEEP_ALIVE_SECONDS = 3600
_BACKLOG = 2048
_PATH = re.compile(r"(?:/runs/(?P<token>[^/]*))?(?:/v1(?:beta|alpha)?)*(?P<path>.*?)/?", re.DOTALL)
# Counting tokens, and reporting on the client itself.
_INCIDENTAL_PATH = re.compile("token|trace|telemetry|metrics|logs|logging", re.IGNORECASE)
_starting = threading.Lock()


class GatewayServer:
    def __init__(self) -> None:
        # The runs that are open, by token.
        self.runs: dict[str, ServedRun] = {}
        # asyncio turns off Nagle's algorithm, which delays replies, only if the protocol is named.
        listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.bind(("127.0.0.1", 0))
        listener.listen(_BACKLOG)
        self.port: int = listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self._serve(listener)

    @contextmanager
    def also_serving(self, listener: socket.socket) -> Iterator[None]:
        """Answers on a socket of another network too, such as the sandbox's."""
        # The server closes its own copy, once it has stopped.
        server = self._serve(listener.dup())
        try:
            yield
        finally:
            server.should_exit = True

    def _serve(self, listener: socket.socket) -> uvicorn.Server:
        config = uvicorn.Config(
            self,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        )
        server = uvicorn.Server(config)
        threading.Thread(target=server.run, args=[[listener]], name="gateway", daemon=True).start()
        return server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, match = Request(scope, receive), _PATH.fullmatch(scope["path"])
        assert match, "The pattern matches any text."
        run, path = self._run_of(request, match["token"]), match["path"]
        asked = asked_by(path, request.query_params, request.headers)
        try:
            if run is None:
                what = "This key belongs to no open run. A key works only while its run lasts."
                raise RequestError(what, status=401, code="invalid_api_key")
            if path == "/mcp":
                return await serve_tools(run, scope, receive, send, LARGEST_REQUEST_BYTES)
            response = await _call_model(run, asked, path, request)
        except ClientDisconnect:
            return None
        except RequestError as refusal:
            is_count = asked and asked.work == "count"
            if run and not (isinstance(refusal, RunEnded) or is_count):
                run.note_refusal(refusal)
            response = _refuse(refusal, asked, request)
        return await response(scope, receive, send)

    def _run_of(self, request: Request, token_in_path: str | None) -> ServedRun | None:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        keys = (bearer, *map(request.headers.get, ("x-api-key", "x-goog-api-key")))
        tokens = keys if token_in_path is None else (token_in_path,)
        return next(filter(None, (self.runs.get(token or "") for token in tokens)), None)


def shared_server() -> GatewayServer:
    with _starting:
        return _server()


@cache
def _server() -> GatewayServer:
    return GatewayServer()


async def _call_model(run: ServedRun, asked: Asked | None, path: str, request: Request) -> Response:
    if request.method != "POST" or asked is None:
        asks_for_work = request.method == "POST" and not _INCIDENTAL_PATH.search(path)
        raise (UnsupportedRequest if asks_for_work else IncidentalRequest)(
            f"sweepbench's gateway does not serve {request.method} {path[:100]}. It serves "
            f"POST to {', '.join(PATHS)}. Give any other client an address and a key of its own.",
            status=404,
            code="unknown_url",
        )
    content = await _read(request)
    # The SDKs of OpenAI and Anthropic number their retries.
    count = request.headers.get("x-stainless-retry-count", "")
    call = run.retries.join_or_start(
        path.encode() + content,
        int(count) if re.fullmatch("[0-9]{1,6}", count) else 0,
        partial(run.start, run.answer, asked, content),
    )
    payload = await _wait_for(call, request)
    return Response(payload.content, media_type=payload.media_type)


async def _read(request: Request) -> bytes:
    too_large = f"The request is over the gateway's limit of {LARGEST_REQUEST_BYTES // 2**20} MB."
    content, declared = bytearray(), int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        content += chunk
        if max(declared, len(content)) > LARGEST_REQUEST_BYTES:
            raise UnsupportedRequest(too_large, status=413, code="request_too_large")
    return bytes(content)


async def _wait_for(call: SharedCall[Payload], request: Request) -> Payload:
    """The call goes on if the client hangs up: it is being paid for, and a retry may want it."""
    done = asyncio.wrap_future(call.future)
    # Nobody may be left to collect a refusal, which asyncio would then log as an error.
    done.add_done_callback(lambda _: done.cancelled() or done.exception())
    # The body has been read, so the only message that can still come is the hang-up.
    hung_up = asyncio.ensure_future(request.receive())
    call.listeners += 1
    try:
        await asyncio.wait((done, hung_up), return_when=asyncio.FIRST_COMPLETED)
    finally:
        call.listeners -= 1
    if not hung_up.cancel():
        call.hung_up_at = time.monotonic()
        raise ClientDisconnect
    call.is_delivered = True
    if done.cancelled():
        raise RunEnded
    return done.result()


def _refuse(refusal: RequestError, asked: Asked | None, request: Request) -> Response:
    marks = {"anthropic-version": "messages", "x-goog-api-key": "gemini"}
    guess = next((api for header, api in marks.items() if header in request.headers), "chat")
    body = ENDPOINTS[asked.api if asked else guess].error(refusal)
    return Response(encode(body), refusal.status, {"x-should-retry": "false"}, "application/json")
