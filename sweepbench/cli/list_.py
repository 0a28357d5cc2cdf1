from sweepbench.cli.options import AsJson


def list_(as_json: AsJson = False) -> None:
    """List every sweep, the newest first."""
    from sweepbench.cli.connect import database
    from sweepbench.db.reading.sweeps import list_sweeps
    from sweepbench.render.formats import to_json
    from sweepbench.render.terminal.history import print_sweeps

    with database() as db:
        summaries = list_sweeps(db)
    if as_json:
        print(to_json(summaries))
    else:
        print_sweeps(summaries)
