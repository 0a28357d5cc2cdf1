"""Celery's consumer, made to survive a restart of Redis."""

import logging
from collections.abc import Callable
from typing import Any

from celery.worker.consumer import Consumer as CeleryConsumer

log = logging.getLogger(__name__)


class Consumer(CeleryConsumer):  # type: ignore[misc]
    def call_soon_ack(self, acknowledge: Callable[..., None], *args: Any, **kwargs: Any) -> Any:
        # A job may end while the connection that brought it is being closed. kombu 5.7 then raises
        # AttributeError, which stops the whole worker. Nothing here depends on an acknowledgement.
        def try_to_acknowledge() -> None:
            try:
                acknowledge(*args, **kwargs)
            except Exception as error:
                log.debug("a message could not be acknowledged: %r", error)

        return super().call_soon_ack(try_to_acknowledge)
