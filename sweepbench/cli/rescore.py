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
    from sweepbench.db.reading.sweeps import FoundSweep

_JUDGE_HELP = (
    "provider/model, the name of a model in the sweep, or a model as in a spec: "
    "a YAML file or '{name: ..., ...}'."
)
_SIMULATED = "Simulated results: they say nothing about a real model."
_SCORER_HELP = "file.py:function, which takes a run and returns its scores. May be repeated."


def rescore(
    sweep: Sweep,
    judge: Annotated[str | None, typer.Option(help=_JUDGE_HELP)] = None,
    scorer: Annotated[list[str] | None, typer.Option(help=_SCORER_HELP)] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Let outcomes follow the judge.")] = False,
    concurrency: Annotated[int, typer.Option(min=1, help="Runs to score at once.")] = 16,
) -> None:
    """Score a sweep's stored runs with another judge or a new scorer, with no agent call."""
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.local.connect import connect

    if (judge is None) == (not scorer):
        raise SweepbenchError("Give either --judge MODEL or --scorer file.py:function.")
    if adopt and scorer:
        raise SweepbenchError("--adopt is for a judge. An added scorer decides no outcome.")
    with connect() as connected:
        found = require_sweep(connected.db, sweep)
        if judge is not None:
            _ask_judge(connected.db, found, judge, concurrency, adopt=adopt)
        else:
            _add_scorers(connected.db, found, scorer or [], concurrency)


def _add_scorers(
    db: "Database", sweep: "FoundSweep", references: list[str], concurrency: int
) -> None:
    from sweepbench.db import sweeps
    from sweepbench.db.outcomes import scores
    from sweepbench.db.reading.rates import read_rates
    from sweepbench.db.reading.scores import read_mean_scores
    from sweepbench.loading.readers.scorer_option import read_scorer_option
    from sweepbench.local.launch import pool_for_more_work
    from sweepbench.local.project import pool_request
    from sweepbench.render.names import Names
    from sweepbench.render.scores import unknown_scores
    from sweepbench.render.terminal.printing import say
    from sweepbench.render.terminal.summary import print_scores
    from sweepbench.review import rescoring

    spec = sweeps.load(db, sweep.id).spec
    added = [read_scorer_option(reference, spec) for reference in dict.fromkeys(references)]
    if len(names := {scorer.name for scorer, _ in added}) < len(added):
        raise SweepbenchError("Two of these scorers have one name. Rename one of the functions.")
    shared_pool = pool_for_more_work(db, sweep.id)
    for scorer, code in added:
        rescoring_id, replaces = db.atomically(
            partial(
                rescoring.start_scorer,
                sweep_id=sweep.id,
                scorer=scorer,
                code=scores.AddedCode(code=code),
                pool=shared_pool or pool_request().name,
                concurrency=concurrency,
            )
        )
        if replaces:
            say(f"{scorer.name} has changed, so all its earlier scores are replaced.")
        _finish(db, sweep.id, rescoring_id, is_local=not shared_pool)
        withdraw = partial(rescoring.withdraw_if_clashing, sweep_id=sweep.id, name=scorer.name)
        if clash := db.atomically(withdraw):
            raise SweepbenchError(clash)
    stored = scores.scorers_of(db, sweep.id)
    given = {one for name in names for one in stored[name].score_names or [name]}
    if not (means := [mean for mean in read_mean_scores(db, sweep.name) if mean.name in given]):
        say(f"No run of {sweep.name} has a score: none is finished, or none got one.", stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)
    print_scores(means, Names(read_rates(db, sweep.name)))
    if sweep.simulated:
        say(_SIMULATED)
    if unknown := list(unknown_scores(means)):
        say("\n".join(unknown), stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)


def _ask_judge(
    db: "Database", found: "FoundSweep", judge: str, concurrency: int, *, adopt: bool
) -> None:
    from sweepbench.analysis.agreement import agreement
    from sweepbench.db import sweeps
    from sweepbench.db.outcomes import judged_runs
    from sweepbench.loading.readers.model_option import read_model_option
    from sweepbench.local.launch import pool_for_more_work
    from sweepbench.local.project import pool_request
    from sweepbench.render.terminal.agreement import print_agreement
    from sweepbench.render.terminal.printing import say
    from sweepbench.review import rescoring
    from sweepbench.scheduler.planning.plan import unset_variables

    stored = sweeps.load(db, found.id)
    if stored.judge_id is None:
        raise SweepbenchError(
            f"No task of {found.name} has criteria or a rubric, so there is nothing to judge."
        )
    model = read_model_option("--judge", judge, stored.models.values())
    shared_pool = pool_for_more_work(db, found.id)
    if not shared_pool and (unset := unset_variables(model)):
        raise SweepbenchError(unset[0])
    if adopt:
        db.atomically(lambda tx: rescoring.require_at_rest(tx, stored))
    pool = shared_pool or pool_request().name
    judge_id, rescoring_id = db.atomically(
        lambda tx: rescoring.start(tx, found.id, model, pool, concurrency)
    )
    if rescoring_id is None:
        say(
            f"{model.name} is already the judge of {found.name}. `sweepbench retry` takes up its "
            "unjudged runs; for a second opinion from the same model, give it another name."
        )
        return
    _finish(db, found.id, rescoring_id, is_local=not shared_pool)
    runs = judged_runs.read(db, found.id)
    if adopt:
        db.atomically(lambda tx: rescoring.adopt(tx, stored, judge_id))

    print_agreement(agreement(runs, stored.judge_id, judge_id), found.judge or "", model.name)
    if found.simulated or model.simulated:
        say(_SIMULATED)
    follows = model.name if adopt else f"{found.judge}, until you add --adopt"
    say(f"Outcomes follow {follows}. The view all_verdicts holds every judge's verdicts.")
    unknown = ([s.reason for s in run.given_by(judge_id) if s.value is None] for run in runs)
    if errors := [reasons[0] for reasons in unknown if reasons]:
        say(f"{model.name} gave no verdict on {len(errors):,} runs: {errors[0]}", stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)


def _finish(db: "Database", sweep_id: int, rescoring_id: int, *, is_local: bool) -> None:
    """Waits for the rescoring, and exits if it stops before its end."""
    from sweepbench.db.queue import rescorings
    from sweepbench.local.connect import connect
    from sweepbench.local.project import pool_request
    from sweepbench.render.terminal.printing import say

    progress = rescorings.read_progress(db, rescoring_id)
    # The workers stop last, so that after a Ctrl-C they begin no more calls.
    with ExitStack() as workers:
        try:
            if progress.unfinished:
                workers.enter_context(connect(pool_request()))
                progress = _follow(db, rescoring_id, is_local=is_local)
        except KeyboardInterrupt:
            rescorings.pause(db, sweep_id, rescoring_id)
            raise
    if why := progress.pause_reason if progress.unfinished else progress.error:
        say(f"Stopped at {progress.by}: {why}\nWhat it has given so far is kept.", stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)


def _follow(db: "Database", rescoring_id: int, *, is_local: bool) -> "RescoringProgress":
    """Shows the progress until nothing more will happen, and gives each warning once."""
    from rich.console import Console
    from rich.progress import Progress

    from sweepbench.db.queue import rescorings
    from sweepbench.render.terminal.printing import say

    warn = cache(partial(say, stderr=True))
    with Progress(console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("Scoring", total=None)
        while True:
            started = time.monotonic()
            now = rescorings.read_progress(db, rescoring_id)
            bar.update(row, completed=now.jobs - now.unfinished, total=now.jobs)
            if not now.unfinished or (now.pause_reason and not now.running):
                return now
            if now.outage_reason:
                warn(f"{now.by} is not answering. Waiting for it to answer again.")
            if not (now.workers or is_local):
                warn(f"Waiting: there are no workers running in the pool {now.pool}.")
            # Counting very many jobs is slow, so it is then done less often.
            time.sleep(max(0.2, 30 * (time.monotonic() - started)))
