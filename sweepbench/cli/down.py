import typer


def down() -> None:
    """Stop the local stack, once its workers have stored their calls in flight. Data is kept."""
    from sweepbench.local.stack import stop_stack

    stopped = stop_stack()
    typer.echo(
        "Stopped the local stack." if stopped else "The local stack is not running.", err=True
    )
