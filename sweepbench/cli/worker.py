from typing import Annotated

import typer

from sweepbench.cli.options import Concurrency
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_POOL, check_pool_name


def worker(
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    name: Annotated[str | None, typer.Option(help="Its name in Flower, before the host's.")] = None,
    pool: Annotated[str, typer.Option(help="It runs only this pool's sweeps.")] = DEFAULT_POOL,
) -> None:
    """Run one worker process in the foreground; start one per core. SIGTERM drains it."""
    from sweepbench.cli.connect import servers_for
    from sweepbench.local.hold import await_release
    from sweepbench.settings import Timing
    from sweepbench.system.logs import log_to_stderr

    check_pool_name(pool)
    servers = servers_for("worker")
    log_to_stderr()
    from sweepbench.worker.app import Worker

    await_release()
    Worker(servers, Timing.from_environment(), name, pool, concurrency).serve()
