import time
from contextlib import ExitStack
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated

import typer

from sweepbench.cli.options import Sweep
from sweepbench.errors import Exit, SweepbenchError

if TYPE_CHECKING:
    from sweepbench.db.connection import Database
    from sweepbench.db.queue.rescorings import RescoringProgress

_JUDGE_HELP = (
    "provider/model, the name of a model in the sweep, or a model as in a spec: "
    "a YAML file or '{name: ..., ...}'."
)


def rescore(
    sweep: Sweep,
    judge: Annotated[str, typer.Option(help=_JUDGE_HELP)],
    adopt: Annotated[bool, typer.Option("--adopt", help="Let outcomes follow it.")] = False,
    concurrency: Annotated[int, typer.Option(min=1, help="Judge calls at once.")] = 16,
) -> None:
    """Judge a sweep's stored runs again, with no agent call, and say how far the judges agree."""
    from sweepbench.analysis.agreement import agreement
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.credentials.keys import read_key
    from sweepbench.db import sweeps
    from sweepbench.db.outcomes import judged_runs
    from sweepbench.db.queue import rescorings
    from sweepbench.loading.readers.judge_option import read_judge_option
    from sweepbench.local.connect import connect
    from sweepbench.local.launch import pool_for_more_work
    from sweepbench.local.project import pool_request
    from sweepbench.records.runs import judge_error
    from sweepbench.render.terminal.agreement import print_agreement
    from sweepbench.render.terminal.printing import say
    from sweepbench.review import rescoring

    with connect() as connected:
        db = connected.db
        found = require_sweep(db, sweep)
        stored = sweeps.load(db, found.id)
        if stored.judge_id is None:
            raise SweepbenchError(f"No task of {sweep} has criteria, so there is nothing to judge.")
        model = read_judge_option(judge, stored.models.values())
        shared_pool, local_pool = pool_for_more_work(db, found.id), pool_request()
        if not shared_pool and model.api_key_env and read_key(model.api_key_env) is None:
            raise SweepbenchError(
                f"{model.name} needs an API key, but {model.api_key_env} is not set. "
                "Export it, or put it in a .env file."
            )
        if adopt:
            db.atomically(lambda tx: rescoring.require_at_rest(tx, stored))
        pool = shared_pool or local_pool.name
        judge_id, rescoring_id = db.atomically(
            lambda tx: rescoring.start(tx, found.id, model, pool, concurrency)
        )
        if rescoring_id is None:
            say(
                f"{model.name} is already the judge of {sweep}. `sweepbench retry` takes up its "
                "unjudged runs; for a second opinion from the same model, give it another name."
            )
            return
        progress = rescorings.read_progress(db, rescoring_id)
        # The workers stop last, so that after a Ctrl-C they begin no more calls.
        with ExitStack() as workers:
            try:
                if progress.unfinished:
                    workers.enter_context(connect(local_pool))
                    progress = _follow(db, rescoring_id, model.name, is_local=not shared_pool)
            except KeyboardInterrupt:
                rescorings.pause(db, found.id, rescoring_id)
                raise
        if why := progress.pause_reason if progress.unfinished else progress.error:
            say(f"Stopped at {model.name}: {why}\nThe verdicts so far are kept.", stderr=True)
            raise typer.Exit(Exit.INCOMPLETE)
        runs = judged_runs.read(db, found.id)
        if adopt:
            db.atomically(lambda tx: rescoring.adopt(tx, stored, judge_id))

    print_agreement(agreement(runs, stored.judge_id, judge_id), found.judge or "", model.name)
    if found.simulated or model.simulated:
        say("Simulated results: they say nothing about a real model.")
    follows = model.name if adopt else f"{found.judge}, until you add --adopt"
    say(f"Outcomes follow {follows}. The view all_verdicts holds every judge's verdicts.")
    if errors := [e for run in runs if (e := judge_error(run.verdicts.get(judge_id, ())))]:
        say(f"{model.name} gave no verdict on {len(errors):,} runs: {errors[0]}", stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)


def _follow(
    db: "Database", rescoring_id: int, judge: str, *, is_local: bool
) -> "RescoringProgress":
    """Shows the progress until nothing more will happen, and gives each warning once."""
    from rich.console import Console
    from rich.progress import Progress

    from sweepbench.db.queue import rescorings
    from sweepbench.render.terminal.printing import say

    warn = cache(partial(say, stderr=True))
    with Progress(console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("Judging", total=None)
        while True:
            started = time.monotonic()
            now = rescorings.read_progress(db, rescoring_id)
            bar.update(row, completed=now.jobs - now.unfinished, total=now.jobs)
            if not now.unfinished or (now.pause_reason and not now.running):
                return now
            if now.outage_reason:
                warn(f"{judge} is not answering. Waiting for it to answer again.")
            if not (now.workers or is_local):
                warn(f"Waiting: there are no workers running in the pool {now.pool}.")
            # Counting very many jobs is slow, so it is then done less often.
            time.sleep(max(0.2, 30 * (time.monotonic() - started)))
