"""One HTTP exchange with a provider, under a deadline for the whole of it.

The OpenAI SDK is not used for this: it walks every tool schema on every request, retries on its
own, and its time-outs are per read, so a server that trickles bytes would hold a job for ever.
"""

import os
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from sweepbench.keys import read_key
from sweepbench.llm.faults import Blocked, Fault, TransientFault
from sweepbench.llm.wire import wire_for
from sweepbench.spec.model import ModelSpec

LARGEST_REPLY_BYTES = 64 * 2**20
_CONNECT_SECONDS = 10.0
_HEADERS = {"Content-Type": "application/json", "User-Agent": "sweepbench"}


@dataclass(frozen=True)
class Route:
    base_url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    direct: bool = True


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    latency_ms: float


def route_to(model: ModelSpec) -> Route:
    """A real model's address and headers. Only the key that its spec names is ever sent."""
    assert model.base_url is not None
    headers: Mapping[str, str] = {}
    if variable := model.api_key_env:
        key = read_key(variable)
        if key is None:
            raise Blocked(
                f"its API key is missing: {variable} is not set on {socket.gethostname()}. "
                "Set it where the workers run."
            )
        if not (key.isascii() and key.isprintable()):
            raise Blocked(f"{variable} holds a character that no API key has. Paste it again.")
        headers = wire_for(model).auth_headers(model, key)
    return Route(model.base_url, headers, direct=model.on_loopback)


def post(route: Route, path: str, body: bytes, timeout_seconds: float) -> Response:
    pool, target = _pool(route.base_url, path, route.direct)
    started = time.monotonic()
    exchange = _exchanges[threading.get_ident()] = _Exchange(started + timeout_seconds)
    try:
        response = pool.urlopen(
            "POST",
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
        content = _read(response)
    except (ConnectTimeoutError, ProxyError) as error:
        cause = error.__cause__ or error
        raise TransientFault(
            f"cannot connect to {route.base_url}: {cause}", reason="connection"
        ) from None
    except (HTTPError, OSError) as error:
        if time.monotonic() < exchange.deadline:
            # A handshake that failed sent no request.
            sent = exchange.sock is not None or not isinstance(error, SSLError)
            message = f"the connection to {route.base_url} broke: {error}"
            raise TransientFault(message, reason="connection", maybe_billed=sent) from None
        exchange.overdue = True
    finally:
        del _exchanges[threading.get_ident()]
    if exchange.overdue:
        message = f"no whole reply within {timeout_seconds:g} seconds (`timeout_seconds`)"
        raise TransientFault(message, reason="timeout", maybe_billed=True)
    return Response(response.status, response.headers, content, (time.monotonic() - started) * 1e3)


def _read(response: urllib3.BaseHTTPResponse) -> bytes:
    content = bytearray()
    for chunk in response.stream(2**18):
        content += chunk
        if len(content) > LARGEST_REPLY_BYTES:
            response.close()
            response.release_conn()
            message = f"the reply is larger than {LARGEST_REPLY_BYTES >> 20} MB"
            raise Fault(message, reason="reply_too_large", maybe_billed=True)
    return bytes(content)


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
            for exchange in list(_exchanges.values()):
                if exchange.sock and time.monotonic() > exchange.deadline:
                    exchange.overdue = True
                    with suppress(OSError):
                        socket.socket.shutdown(exchange.sock, socket.SHUT_RDWR)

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
    url = parts._replace(path=parts.path.rstrip("/") + path)
    options: dict[str, Any] = {
        "maxsize": 512,
        "ca_certs": os.environ.get("SSL_CERT_FILE") or certifi.where(),
    }
    proxy = None if direct or proxy_bypass(url.netloc) else getproxies().get(url.scheme)
    manager = _through(proxy, options) if proxy else urllib3.PoolManager(**options)
    pool: Any = manager.connection_from_url(url.geturl())
    pool.ConnectionCls = _WatchedSecure if pool.scheme == "https" else _Watched
    forwarded = proxy and url.scheme == "http"
    return pool, (url if forwarded else url._replace(scheme="", netloc="")).geturl()


def _through(proxy: str, options: dict[str, Any]) -> urllib3.ProxyManager:
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)
