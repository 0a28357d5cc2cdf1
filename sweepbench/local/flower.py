"""Flower, read-only, and open to other machines only behind a password."""

import ipaddress
import logging
import os
import signal
import socket

from sweepbench.errors import SweepbenchError

log = logging.getLogger(__name__)

FLOWER_USER = "sweepbench"
FLOWER_PASSWORD = "SWEEPBENCH_FLOWER_PASSWORD"


def require_password_off_loopback(address: str) -> None:
    if not os.environ.get(FLOWER_PASSWORD) and not _is_loopback(address):
        raise SweepbenchError(
            f"--address {address!r} would open Flower to other machines. "
            f"Set {FLOWER_PASSWORD} (the user is {FLOWER_USER}), or leave --address out."
        )


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def serve_flower(redis_url: str, address: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    # Flower's own command is not used: it takes settings from FLOWER_* variables and runs any
    # flowerconfig.py in the current folder, either of which could undo what is set here.
    os.environ.pop("FLOWER_UNAUTHENTICATED_API", None)
    from flower.app import Flower
    from flower.options import default_options as options
    from flower.urls import settings

    from sweepbench.broker import celery_app

    require_password_off_loopback(address)
    options.address, options.port = address, port
    options.read_only = True
    options.enable_events = False  # Workers already send events.
    options.tasks_columns = "name,args,state,result,received,runtime,worker"
    options.purge_offline_workers = 600
    if password := os.environ.get(FLOWER_PASSWORD):
        if not password.isascii():
            raise SweepbenchError(f"Flower takes only ASCII passwords. Change {FLOWER_PASSWORD}.")
        options.basic_auth = [f"{FLOWER_USER}:{password}"]

    flower = Flower(capp=celery_app(redis_url), options=options, **settings)
    try:
        flower.start_http_server()
    except OSError as error:
        option = "--address" if isinstance(error, socket.gaierror) else "--port or --address"
        raise SweepbenchError(
            f"Flower cannot listen on {address}, port {port}: {error.strerror}. "
            f"Choose another {option}."
        ) from None
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    log.info("Flower is at http://%s:%d", f"[{address}]" if ":" in address else address, port)
    flower.io_loop.asyncio_loop.add_signal_handler(signal.SIGTERM, flower.stop)
    try:
        flower.start()
    finally:
        flower.stop()
