from typing import Annotated

import typer

from sweepbench.cli.options import Sweep
from sweepbench.errors import Exit, SweepbenchError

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
    from rich.console import Console
    from rich.progress import Progress

    from sweepbench.analysis.agreement import agreement
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.db import sweeps
    from sweepbench.db.connection import Transaction
    from sweepbench.db.outcomes import rescoring
    from sweepbench.llm.faults import Interrupted
    from sweepbench.loading.readers.judge_option import read_judge_option
    from sweepbench.local.connect import connect
    from sweepbench.local.launch import pool_for_more_work
    from sweepbench.render.terminal.agreement import print_agreement
    from sweepbench.render.terminal.printing import say
    from sweepbench.search.driver import reconsider
    from sweepbench.worker import rescore as second

    with connect() as connected:
        db = connected.db
        found = require_sweep(db, sweep)
        stored = sweeps.load(db, found.id)
        if stored.judge_id is None:
            raise SweepbenchError(f"No task of {sweep} has criteria, so there is nothing to judge.")
        model = read_judge_option(judge, stored.models.values())
        if model in stored.models.values():
            pool_for_more_work(db, found.id)
        if adopt:
            second.require_rest(db, stored)
        judge_id = second.enrol_judge(db, stored, model)
        if judge_id == stored.judge_id:
            say(
                f"{model.name} is already the judge of {sweep}. `sweepbench retry` takes up its "
                "unjudged runs; for a second opinion from the same model, give it another name."
            )
            return
        try:
            with Progress(console=Console(stderr=True), transient=True) as bar:
                row = bar.add_task("Judging", total=None)
                second.Rescoring(connected.servers, found.id, judge_id, model).judge_all(
                    concurrency, lambda done, total: bar.update(row, completed=done, total=total)
                )
        except Interrupted as stop:
            say(f"Stopped at {model.name}: {stop}\nThe verdicts so far are kept.", stderr=True)
            raise typer.Exit(Exit.INCOMPLETE) from None
        runs = rescoring.judged_runs(db, found.id)
        if adopt:

            def switch_judge(tx: Transaction) -> None:
                second.adopt(tx, stored, judge_id)
                reconsider(tx, found.id, "under the adopted judge")

            db.atomically(switch_judge)

    print_agreement(agreement(runs, stored.judge_id, judge_id), found.judge or "", model.name)
    if found.simulated or model.simulated:
        say("Simulated results: they say nothing about a real model.")
    follows = model.name if adopt else f"{found.judge}, until you add --adopt"
    say(f"Outcomes follow {follows}. The view all_verdicts holds every judge's verdicts.")
    errors = [e for run in runs if (one := run.judgements.get(judge_id)) and (e := one.error)]
    if errors:
        say(f"{model.name} gave no verdict on {len(errors):,} runs: {errors[0]}", stderr=True)
        raise typer.Exit(Exit.INCOMPLETE)
