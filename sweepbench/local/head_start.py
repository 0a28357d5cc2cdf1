"""Starts a stack that is down while the command that will need it still reads its spec.

The command, the servers and the services each take most of a second to start, so they start at
once. The services are held until the command asks for them, so a refused spec costs nothing.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from sweepbench.errors import SweepbenchError
from sweepbench.local import control
from sweepbench.options import SweepOptions
from sweepbench.settings import configured_servers


@contextmanager
def head_start(options: SweepOptions) -> Iterator[None]:
    """The block must still `connect`, which reports whatever keeps the stack from starting."""
    channel = None
    with suppress(SweepbenchError, OSError):
        if os.name == "posix" and configured_servers() is None:
            channel = _start(options)
    try:
        yield
    finally:
        if channel is not None:
            _leave(channel)


def _start(options: SweepOptions) -> control.Channel | None:
    from sweepbench.local.home import Home
    from sweepbench.local.membership import start_supervisor_if_none
    from sweepbench.local.project import pool_request
    from sweepbench.local.servers.binaries import has_server_binaries

    # A mistake in the spec must not have to wait for a download.
    if has_server_binaries() and (channel := start_supervisor_if_none(Home.from_environment())):
        channel.send(replace(pool_request(options.workers, options.concurrency), held=True))
        return channel
    return None


def _leave(channel: control.Channel) -> None:
    """The supervisor has closed the channel already, unless the block never connected."""
    from sweepbench.local.membership import await_exit

    with closing(channel):
        channel.send(control.Leave())
        for message in iter(channel.receive, None):
            if isinstance(message, control.Farewell):
                await_exit(message)
