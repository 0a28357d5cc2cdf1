from typing import Annotated

import typer


def view(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 5556, or any free one.")
    ] = None,
    address: Annotated[
        str,
        typer.Option(help="Where to listen. Any but loopback needs SWEEPBENCH_VIEWER_PASSWORD."),
    ] = "127.0.0.1",
    # The local stack opens the port itself, and starts this command for the first visitor.
    socket_fd: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve the viewer: every sweep, live, with its report, its runs and their labels."""
    import socket

    from sweepbench.local.connect import connect
    from sweepbench.system.logs import log_to_stderr
    from sweepbench.web.server import listen, serve, url_of

    listener = listen(address, port) if socket_fd is None else socket.socket(fileno=socket_fd)
    log_to_stderr()
    with listener, connect() as connected:
        print(f"Viewer: {url_of(listener)}", flush=True)
        typer.echo("Ctrl-C stops it.", err=True)
        serve(listener, connected.servers)
