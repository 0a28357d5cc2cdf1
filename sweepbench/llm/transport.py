"""One HTTP exchange with a provider, under a deadline for the whole of it.

The OpenAI SDK is not used for this: it walks every tool schema on every request, retries on its
own, and its time-outs are per read, so a server that trickles bytes would hold a job for ever.
"""

import os
import re
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import truststore
import urllib3
from sseclient import SSEClient
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from sweepbench.credentials.keys import guard, read_key
from sweepbench.credentials.named import without_scheme
from sweepbench.llm.faults import Blocked, Fault, TransientFault
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import encode
from sweepbench.protocols.wire import Stream
from sweepbench.spec.domain import VARIABLE, header_templates
from sweepbench.spec.model import ModelSpec

LOOPBACK_HOST = "SWEEPBENCH_LOOPBACK_HOST"
LARGEST_REPLY_BYTES = 64 * 2**20
_CONNECT_SECONDS = 10.0
_HEADERS = {"content-type": "application/json", "user-agent": "sweepbench"}
# A router forgets a connection that is silent for minutes, as one is while a model thinks.
_KEEP_ALIVE_SECONDS = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 30}
_SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), seconds)
        for name, seconds in _KEEP_ALIVE_SECONDS.items()
        if hasattr(socket, name)
    ),
]
_ASKS_FOR_A_STREAM = re.compile(
    rb"only supports? stream|stream(ing)?( mode)? is required|stream\W{0,3} must be (set to )?true"
    rb"|must have stream\W{1,3}true|false for non-streaming",
    re.IGNORECASE,
)
# The addresses and models that have refused a plain request in those words.
_stream_only: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class Route:
    base_url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    direct: bool = True

    def also_sending(self, headers: Mapping[str, str]) -> "Route":
        """Its own headers win, but for lists of beta features, which are joined."""
        own = {name.lower(): value for name, value in self.headers.items()}
        added = {name.lower(): value for name, value in headers.items()}
        both = (name for name in own.keys() & added.keys() if name.endswith("-beta"))
        betas = {name: f"{added[name]},{own[name]}" for name in both}
        return Route(self.base_url, added | own | betas, self.direct)


@dataclass(frozen=True)
class Response:
    status: int
    # By their names in lower case.
    headers: Mapping[str, str]
    body: bytes
    latency_ms: float
    # Only for a stream, whose `body` has been put together into that of a plain reply.
    first_token_ms: float | None = None


def route_to(model: ModelSpec) -> Route:
    """A real model's address and headers. Only the variables that its spec names are ever sent."""
    headers = {
        name: VARIABLE.sub(lambda found: _read(found[1], "a header's value"), template)
        for name, template in header_templates(model.headers).items()
    }
    key = model.api_key_env and _read(model.api_key_env, "its API key")
    route = Route(_as_reached_from_here(model), headers, direct=model.on_loopback)
    return route.also_sending(wire_for(model).auth_headers(model, key) if key else {})


def _read(variable: str, what: str) -> str:
    if (value := read_key(variable)) is None:
        raise Blocked(
            f"{what} is missing: {variable} is not set on {socket.gethostname()}. "
            "Set it where the workers run."
        )
    if not (value.isascii() and value.isprintable()):
        raise Blocked(f"{variable} holds a character that no API key has. Paste it again.")
    guard(without_scheme(value))
    return value


def _as_reached_from_here(model: ModelSpec) -> str:
    """In a container, loopback is the container itself, but a spec means the machine it runs on."""
    assert model.base_url is not None
    host = os.environ.get(LOOPBACK_HOST)
    if not (host and model.on_loopback):
        return model.base_url
    parts = urlsplit(model.base_url)
    return parts._replace(netloc=f"{host}:{parts.port}" if parts.port else host).geturl()


def exchange(model: ModelSpec, route: Route, encoded: EncodedRequest, turns: int = 1) -> Response:
    """Sends a request, for a stream if the spec or the provider asks for one.

    A call that may have to queue at the server gets the time-out once for each of its `turns`.
    """
    timeout_seconds = turns * model.timeout_seconds
    request, body, endpoint = encoded.request, encoded.body, (route.base_url, model.model)
    wire, source = wire_for(model, request), request.passes_to(model)
    route = route.also_sending({**wire.headers, **(source.headers if source else {})})
    is_streamed = model.stream or endpoint in _stream_only or (source and source.streams)
    if request.embeds or not (is_streamed or wire.must_stream(model, request)):
        response = send(route, wire.path(model), body, timeout_seconds)
        refusal = response.status in (400, 422) and _ASKS_FOR_A_STREAM.search(response.body)
        # An error may quote the request, whose words are not the provider's.
        if not refusal or refusal[0] in body:
            return response
        _stream_only.add(endpoint)
    stream = wire.stream(model)
    # llama.cpp hangs up after a stream without saying so, which would fail the next request.
    route = route.also_sending({"Connection": "close"})
    if stream.fields:
        body = b"".join((body[:-1], b",", encode(stream.fields)[1:]))
    return send(route, stream.path, body, timeout_seconds, stream)


def send(
    route: Route,
    path: str,
    body: bytes | None,
    timeout_seconds: float,
    stream: Stream | None = None,
) -> Response:
    """A POST, or a GET if there is no body."""
    pool, target = _pool(route.base_url, path, route.direct)
    started = time.monotonic()
    watched = _exchanges[threading.get_ident()] = _Exchange(started + timeout_seconds)
    first_token_ms = None
    try:
        response = pool.urlopen(
            "GET" if body is None else "POST",
            target,
            body=body,
            headers={**_HEADERS, **route.headers},
            timeout=urllib3.Timeout(
                connect=min(_CONNECT_SECONDS, timeout_seconds), read=timeout_seconds
            ),
            retries=False,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
            release_conn=False,
        )
        headers = {name.lower(): value for name, value in response.headers.itermerged()}
        is_streamed = "event-stream" in headers.get("content-type", "")
        content: bytes | None
        if stream and is_streamed and response.status == 200:
            content, first_token_ms = _read_stream(response, stream, started)
        else:
            content = b"".join(_chunks(response))
    except (ConnectTimeoutError, ProxyError) as error:
        cause = error.__cause__ or error
        raise TransientFault(
            f"cannot connect to {route.base_url}: {cause}", reason="connection"
        ) from None
    except (HTTPError, OSError) as error:
        if time.monotonic() < watched.deadline:
            # A handshake that failed sent no request.
            sent = watched.sock is not None or not isinstance(error, SSLError)
            message = f"the connection to {route.base_url} broke: {error}"
            raise TransientFault(message, reason="connection", maybe_billed=sent) from None
        watched.overdue = True
    finally:
        del _exchanges[threading.get_ident()]
    if watched.overdue:
        message = f"no whole reply within {timeout_seconds:g} seconds (`timeout_seconds`)"
        raise TransientFault(message, reason="timeout", maybe_billed=True)
    if content is None:
        message = f"the stream from {route.base_url} broke off before the reply was whole"
        raise TransientFault(message, reason="connection", maybe_billed=True)
    latency_ms = (time.monotonic() - started) * 1e3
    return Response(response.status, headers, content, latency_ms, first_token_ms)


def _chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """The body, as it arrives."""
    size = 0
    while chunk := response.read1(2**18):
        if (size := size + len(chunk)) > LARGEST_REPLY_BYTES:
            response.close()
            response.release_conn()
            message = f"the reply is larger than {LARGEST_REPLY_BYTES >> 20} MB"
            raise Fault(message, reason="reply_too_large", maybe_billed=True)
        yield chunk
    response.release_conn()


def _read_stream(
    response: urllib3.BaseHTTPResponse, stream: Stream, started: float
) -> tuple[bytes | None, float | None]:
    """The reply if it arrived whole, and the milliseconds to its first token."""
    first_token_ms = None
    try:
        for event in SSEClient(_chunks(response)).events():
            stream.receive(event.data)
            if first_token_ms is None and stream.has_output:
                first_token_ms = (time.monotonic() - started) * 1e3
            # A proxy may keep the connection open long after the last event.
            if stream.is_closed:
                break
    except (HTTPError, OSError):
        # A reply that is whole has been paid for, however rudely the connection ends.
        if stream.body() is None:
            raise
    finally:
        response.close()
        response.release_conn()
    body = stream.body()
    return None if body is None else encode(body), first_token_ms


@dataclass
class _Exchange:
    deadline: float
    sock: socket.socket | None = None
    overdue: bool = False


# By thread. The watchdog shuts the socket of any exchange that is past its deadline.
_exchanges: dict[int, _Exchange] = {}


@cache
def _start_watchdog() -> None:
    def watch() -> None:
        while True:
            time.sleep(0.25)
            for watched in list(_exchanges.values()):
                if watched.sock and time.monotonic() > watched.deadline:
                    watched.overdue = True
                    with suppress(OSError):
                        socket.socket.shutdown(watched.sock, socket.SHUT_RDWR)

    threading.Thread(target=watch, name="deadlines", daemon=True).start()


class _Watched(HTTPConnection):
    def getresponse(self) -> Any:
        _exchanges[threading.get_ident()].sock = self.sock
        return super().getresponse()


class _WatchedSecure(_Watched, HTTPSConnection):
    pass


@lru_cache(maxsize=256)
def _pool(base_url: str, path: str, direct: bool) -> tuple[Any, str]:
    """The connections to an endpoint, and what to put in the request line."""
    _start_watchdog()
    parts = urlsplit(base_url)
    path, _, query = path.partition("?")
    url = parts._replace(path=parts.path.rstrip("/") + path, query=query)
    options: dict[str, Any] = {"maxsize": 512, "socket_options": _SOCKET_OPTIONS}
    if url.scheme == "https":
        options["ssl_context"] = _trusting_context()
    proxy = None if direct or proxy_bypass(url.netloc) else getproxies().get(url.scheme)
    manager = _through(proxy, options) if proxy else urllib3.PoolManager(**options)
    pool: Any = manager.connection_from_url(url.geturl())
    pool.ConnectionCls = _WatchedSecure if pool.scheme == "https" else _Watched
    forwarded = proxy and url.scheme == "http"
    return pool, (url if forwarded else url._replace(scheme="", netloc="")).geturl()


def _trusting_context() -> ssl.SSLContext:
    """Trusts the system's certificates, where a company puts its own, and Mozilla's.

    SSL_CERT_FILE replaces Mozilla's. They are there for a slim container that has none.
    """
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    return context


def _through(proxy: str, options: dict[str, Any]) -> urllib3.ProxyManager:
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)
