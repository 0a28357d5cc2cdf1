"""The Celery configuration that the scheduler, the workers and Flower share.

Redis carries ids and nothing else. Postgres notices a lost message and ignores a doubled one, so
nothing here relies on Celery's own redelivery.
"""

from typing import TYPE_CHECKING

from redis import Redis

from sweepbench.settings import DEFAULT_POOL

if TYPE_CHECKING:
    from celery import Celery

QUEUE = "sweepbench"
RUN_JOB = "sweepbench.run_job"
PROBE_MODEL = "sweepbench.probe_model"

# Without these, a publish or a shutdown can hang for ever on a dead connection.
_SOCKET = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}


def queue_of(pool: str) -> str:
    return QUEUE if pool == DEFAULT_POOL else f"{QUEUE}.{pool}"


def celery_app(redis_url: str) -> "Celery":
    from celery import Celery  # Here, because `status` needs only Redis and must start fast.

    app = Celery("sweepbench", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=redis_url,
        # These two outrank a CELERY_BROKER_URL that was meant for another application.
        broker_read_url=redis_url,
        broker_write_url=redis_url,
        # Emulated acknowledgements cost two trips to Redis a job, and serve only redelivery.
        broker_transport_options={**_SOCKET, "ack_emulation": False},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # Together: a worker takes a message only when it has a free slot.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def redis_client(redis_url: str) -> Redis:
    # Every worker thread may hold a connection at once.
    client: Redis = Redis.from_url(
        redis_url, decode_responses=True, max_connections=10_000, **_SOCKET
    )
    return client
