"""Opens the viewer's port and serves it."""

import gc
import os
import signal
import socket
import threading
from contextlib import closing, suppress
from importlib import import_module

import uvicorn
from starlette.types import ASGIApp

from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.render.html.page import compile_templates
from sweepbench.settings import Servers, is_loopback
from sweepbench.spec.task import Task
from sweepbench.web.access import VIEWER_PASSWORD, VIEWER_USER
from sweepbench.web.app import build_app
from sweepbench.web.visit import Site

USUAL_PORT = 5556
# More than a large report keeps, since looking through those for cycles took a tenth of its time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


def listen(address: str, port: int | None) -> socket.socket:
    """Without a port, it takes the usual one, or any other if that is in use."""
    if not os.environ.get(VIEWER_PASSWORD) and not is_loopback(address):
        raise SweepbenchError(
            f"--address {address!r} would open the viewer to other machines. "
            f"Set {VIEWER_PASSWORD} (the user is {VIEWER_USER}), or leave --address out."
        )
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((address, USUAL_PORT), family=family)
    try:
        return socket.create_server((address, port or 0), family=family)
    except OSError as error:
        raise SweepbenchError(
            f"The viewer cannot listen on {address}: {error.strerror}. "
            "Choose another --port or --address."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(listener: socket.socket, servers: Servers) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    password = os.environ.get(VIEWER_PASSWORD) or None
    threading.Thread(target=_warm_up).start()
    with closing(Database(servers.database_url, connections=6)) as db:
        app = build_app(Site(db, servers.redis_url, is_shared=bool(password)), password)
        # uvicorn raises the signal again once it has stopped. This makes that a clean exit.
        for ending in (signal.SIGTERM, signal.SIGINT):
            signal.signal(ending, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])


def _warm_up() -> None:
    """Does at the start what the first report would otherwise wait half a second for."""
    import_module("scipy.special")
    Task.model_rebuild()
    compile_templates()
    # The modules live to the end, so no later collection need look at them.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


def server_for(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
    )
