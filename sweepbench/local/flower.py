"""Flower, read-only, and open to other machines only behind a password."""

import logging
import os
import signal
import socket
import time
from typing import Any

from sweepbench.errors import SweepbenchError
from sweepbench.settings import is_loopback

log = logging.getLogger(__name__)

FLOWER_USER = "sweepbench"
FLOWER_PASSWORD = "SWEEPBENCH_FLOWER_PASSWORD"
# Workers beat once a second. One that was only stalled corrects the record with its next events.
_SILENT_SECONDS = 10


def require_password_off_loopback(address: str) -> None:
    if not os.environ.get(FLOWER_PASSWORD) and not is_loopback(address):
        raise SweepbenchError(
            f"--address {address!r} would open Flower to other machines. "
            f"Set {FLOWER_PASSWORD} (the user is {FLOWER_USER}), or leave --address out."
        )


def mark_dead_workers_offline(flower: Any, now: float) -> None:
    """Give Flower the events that a killed worker could not send.

    Without them it would count that worker's jobs as active for ever. This changes only what
    Flower shows: the scheduler takes the jobs back by their leases.
    """
    from celery.states import UNREADY_STATES

    state = flower.events.state
    for name, worker in list(state.workers.items()):
        # Going offline empties the heartbeats, so a worker is written off only once.
        if not worker.heartbeats or now - worker.heartbeats[-1] < _SILENT_SECONDS:
            continue
        event = {"hostname": name, "timestamp": now, "local_received": now, "clock": worker.clock}
        for task in list(state.tasks.values()):
            if task.worker is worker and task.state in UNREADY_STATES:
                lost = {"type": "task-revoked", "uuid": task.uuid, "result": "worker lost"}
                state.event(event | lost)
        state.event(event | {"type": "worker-offline", "active": 0})
        flower.workers.get(name, {}).update(active=[], reserved=[])


def serve_flower(redis_url: str, address: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    # Flower's own command is not used: it takes settings from FLOWER_* variables and runs any
    # flowerconfig.py in the current folder, either of which could undo what is set here.
    os.environ.pop("FLOWER_UNAUTHENTICATED_API", None)
    from flower.app import Flower
    from flower.options import default_options as options
    from flower.urls import settings
    from tornado.ioloop import PeriodicCallback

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
    PeriodicCallback(lambda: mark_dead_workers_offline(flower, time.time()), 1000).start()
    try:
        flower.start()
    finally:
        flower.stop()
