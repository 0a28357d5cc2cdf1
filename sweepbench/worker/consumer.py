"""Celery's consumer, made to survive a restart of Redis and to send Flower's events in batches."""

import logging
import socket
from collections.abc import Callable
from typing import Any

from celery import signals
from celery.worker.consumer import Consumer as CeleryConsumer

log = logging.getLogger(__name__)


class Consumer(CeleryConsumer):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        signals.heartbeat_sent.connect(lambda **_: self._flush_events(), weak=False)
        super().__init__(*args, **kwargs)

    def connect(self) -> Any:
        connection = super().connect()
        # When a connection ends, kombu would put the messages of running jobs back in the queue, or
        # in a temporary file if Redis is down. The scheduler itself sends again what was lost.
        connection.default_channel.do_restore = False
        return connection

    def stop(self) -> None:
        # Celery gives every new socket a time-out of 5 s while it shuts down. Jobs run on during a
        # drain, and a tool's slow request must not fail because of it.
        socket.setdefaulttimeout(None)
        super().stop()

    def on_send_event_buffered(self) -> None:
        """Events wait for a full buffer or the next heartbeat, instead of going out one by one."""

    def call_soon_ack(self, acknowledge: Callable[..., None], *args: Any, **kwargs: Any) -> Any:
        # A job may end while the connection that brought it is being closed. kombu 5.7 then raises
        # AttributeError, which stops the whole worker. Nothing here depends on an acknowledgement.
        def try_to_acknowledge() -> None:
            try:
                acknowledge(*args, **kwargs)
            except Exception as error:
                log.debug("a message could not be acknowledged: %r", error)

        return super().call_soon_ack(try_to_acknowledge)
