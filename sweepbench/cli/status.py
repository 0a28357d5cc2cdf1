from typing import Annotated

import typer

from sweepbench.cli.options import AsJson

_MOST_SWEEPS = 20


def status(
    sweep: Annotated[str | None, typer.Argument(help="Leave out for the latest sweeps.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far sweeps have come, and why anything waits."""
    import json

    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.db.queue.progress import read_progress, recent_sweep_ids
    from sweepbench.db.reading.unknown_errors import read_unknown_errors
    from sweepbench.local.connect import connect
    from sweepbench.render.status import why_waiting
    from sweepbench.render.terminal.printing import say
    from sweepbench.render.terminal.status import as_record, print_status, print_unknown_errors

    with connect() as connected:
        db = connected.db
        ids = [require_sweep(db, sweep).id] if sweep else recent_sweep_ids(db, _MOST_SWEEPS)
        found = [read_progress(db, sweep_id) for sweep_id in ids]
        explained = [
            (
                one,
                why_waiting(one, connected.servers.redis_url),
                read_unknown_errors(db, one.sweep)
                if one.jobs.keys() & {"error", "unjudged"}
                else [],
            )
            for one in found
        ]
    if as_json:
        records = [as_record(*one) for one in explained]
        print(json.dumps(records[0] if sweep else records, indent=2))
        return
    for progress, notes, errors in explained:
        print_status(progress, notes, by_model=bool(sweep))
        print_unknown_errors(errors)
    if not explained:
        say(
            "There is no sweep yet. Start one with `sweepbench run SPEC`, or try `sweepbench demo`."
        )
