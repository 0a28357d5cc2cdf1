from typing import Annotated

import typer


def flower(
    address: Annotated[
        str,
        typer.Option(help="Where to listen. Any but loopback needs SWEEPBENCH_FLOWER_PASSWORD."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 5555,
) -> None:
    """Serve Flower, a read-only view of the workers and their jobs, in the foreground."""
    from sweepbench.local.flower import require_password_off_loopback, serve_flower
    from sweepbench.settings import configured_servers
    from sweepbench.system.logs import log_to_stderr

    require_password_off_loopback(address)
    log_to_stderr()
    if servers := configured_servers():
        serve_flower(servers.redis_url, address, port)
        return

    from sweepbench.local.stack import local_stack

    with local_stack() as stack:
        serve_flower(stack.servers.redis_url, address, port)
