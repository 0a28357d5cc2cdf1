"""Celery's consumer, made to survive a restart of Redis and to send Flower's events in batches."""

import logging
from collections.abc import Callable
from typing import Any

from celery import signals
from celery.worker.consumer import Consumer as CeleryConsumer

log = logging.getLogger(__name__)


class Consumer(CeleryConsumer):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        signals.heartbeat_sent.connect(lambda **_: self._flush_events(), weak=False)
        super().__init__(*args, **kwargs)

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
