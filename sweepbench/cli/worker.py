from typing import Annotated

import typer

from sweepbench.cli.options import Concurrency
from sweepbench.settings import DEFAULT_CONCURRENCY


def worker(
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    name: Annotated[str | None, typer.Option(help="Its name in Flower, before the host's.")] = None,
) -> None:
    """Run one worker process in the foreground; start one per core. SIGTERM drains it."""
    from sweepbench.cli.connect import servers_for
    from sweepbench.local.hold import await_release
    from sweepbench.logs import log_to_stderr
    from sweepbench.settings import Timing

    servers = servers_for("worker")
    log_to_stderr()
    from sweepbench.worker.app import Worker

    await_release()
    Worker(servers, Timing.from_environment(), name, concurrency).serve()
