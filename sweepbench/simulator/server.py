"""The simulator's HTTP server: one for each process, on loopback, a thread for each connection."""

import logging
import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from sweepbench.protocols.endpoint import Endpoint, RequestError
from sweepbench.protocols.request import encode

log = logging.getLogger(__name__)
# A script takes a request's body and returns the reply's.
Script = Callable[[bytes], dict[str, Any]]

_HEADER = "X-Sweepbench-Script"
_scripts: dict[str, Script] = {}
_starting = threading.Lock()


@contextmanager
def serving(script: Script) -> Iterator[tuple[str, dict[str, str]]]:
    """The base URL, and the headers by which a request reaches this script."""
    with _starting:
        port = _start(os.getpid())
    # Not guessable, because other users of the machine can reach the port.
    handle = secrets.token_hex(16)
    _scripts[handle] = script
    try:
        yield f"http://127.0.0.1:{port}/v1", {_HEADER: handle}
    finally:
        del _scripts[handle]


@cache
def _start(process_id: int) -> int:
    """Cached by process, since a forked child has none of its parent's threads."""
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, name="simulator", daemon=True).start()
    return server.server_address[1]


class _Server(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    # All of a worker's threads may connect at once.
    request_queue_size = 1024

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client that has timed out or been cancelled hangs up.
        if not isinstance(sys.exception(), ConnectionError):
            log.exception("the simulator lost a connection")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        try:
            status, reply = HTTPStatus.OK, self._answer()
        except RequestError as error:
            status, reply = HTTPStatus(error.status), Endpoint.error(error)
        except Exception as error:
            log.exception("the simulator failed")
            message = f"The simulator failed: {error!r}"
            status, reply = HTTPStatus.INTERNAL_SERVER_ERROR, {"error": {"message": message}}
        body = encode(reply)
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n"
            f"Connection: {'close' if self.close_connection else 'keep-alive'}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        self.wfile.write(head.encode() + body)

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)

    def _answer(self) -> dict[str, Any]:
        script = _scripts.get(self.headers.get(_HEADER, ""))
        length = self.headers.get("Content-Length", "")
        if script is None or not length.isdecimal():
            self.close_connection = True
            what = "The simulator answers only the jobs of its own process."
            raise RequestError(what, code="no_script")
        return script(self.rfile.read(int(length)))
