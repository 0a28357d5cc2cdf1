"""`explain`, and the ablation that it may run."""

import math
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from sweepbench.cli.connect import database
from sweepbench.cli.console import confirm, print_json, tell
from sweepbench.cli.options import AsJson, Concurrency, Sweep, Workers, Yes
from sweepbench.errors import Exit, SweepbenchError
from sweepbench.options import SweepOptions
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS

if TYPE_CHECKING:
    from sweepbench.analysis.comparing.sides import Side
    from sweepbench.db.connection import Database
    from sweepbench.local.launch import Launched

_BASELINE_HELP = "A sweep or archive to hold it against, in place of its control."
_ABLATE_HELP = "Run an experiment that finds the distractors to blame. It calls the model."
_BUDGET_HELP = "The most that the ablation may spend. Default: the sweep's budget."


def explain(
    sweep: Sweep,
    model: Annotated[str | None, typer.Option(help="Only this model.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Only this dataset.")] = None,
    baseline: Annotated[str | None, typer.Option(help=_BASELINE_HELP)] = None,
    ablate: Annotated[bool, typer.Option("--ablate", help=_ABLATE_HELP)] = False,
    budget_usd: Annotated[float | None, typer.Option(min=0, help=_BUDGET_HELP)] = None,
    yes: Yes = False,
    workers: Workers = None,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    as_json: AsJson = False,
) -> None:
    """Say why runs fail and what newly fails, and with --ablate, which distractor is to blame."""
    from sweepbench.analysis.comparing.sides import Side
    from sweepbench.archive.restoring import TEMPORARY_IDS, with_archives
    from sweepbench.render.explanation import read_explanation
    from sweepbench.render.terminal.explain import print_explanation

    if ablate and baseline is not None:
        raise SweepbenchError("--ablate explains a fall against the control. Drop --baseline.")
    if budget_usd is not None and not (ablate and math.isfinite(budget_usd)):
        raise SweepbenchError("--budget-usd takes an amount, and goes with --ablate.")
    side = Side(sweep, model, agent, () if dataset is None else (("dataset", dataset),))
    with database() as db:
        if ablate:
            options = SweepOptions(workers=workers or DEFAULT_WORKERS, concurrency=concurrency)
            _ablate(db, side, budget_usd, options, yes=yes)
        with with_archives(db, [sweep] if baseline is None else [sweep, baseline]) as readable:
            found = read_explanation(readable, side, baseline)
    if as_json:
        print_json(found, indent=2)
    else:
        print_explanation(found)
    if readable is not db:
        tell(TEMPORARY_IDS)
    if ablate and found.ablation and found.ablation.conclusion is None:
        for note in found.ablation.notes if as_json else ():
            tell(note)
        raise typer.Exit(Exit.INCOMPLETE)


def _ablate(
    db: "Database", side: "Side", budget_usd: float | None, options: SweepOptions, *, yes: bool
) -> None:
    from sweepbench.analysis.explaining.explanation import prepare_ablation
    from sweepbench.analysis.lookup import require_sweep
    from sweepbench.db.queue.pools import require_same_project
    from sweepbench.local.launch import launch
    from sweepbench.local.project import local_project
    from sweepbench.render.terminal.explain import describe_plan
    from sweepbench.scheduler.planning.ablation import estimate_ablation

    # The submit would refuse too, but only after the user had agreed to the cost.
    if project := local_project():
        require_same_project(db, require_sweep(db, side.sweep).id, project)
    if (prepared := prepare_ablation(db, side, budget_usd)) is None:
        tell(f"Nothing ran: {side} passes no less often at its largest domain count.")
        return
    if not prepared.has_jobs_to_run:
        stored = f"these are the stored results of {prepared.study.spec.name}"
        tell(f"Nothing ran: {stored}. To start over, delete that sweep.")
        return
    estimate = estimate_ablation(prepared.study, options.slots, db)
    for line in describe_plan(prepared, estimate):
        tell(line)
    if not yes and estimate.most_cost_usd != 0:
        confirm()
    with launch(prepared.study, options) as launched:
        _follow(launched)


def _follow(launched: "Launched") -> None:
    """The scheduler starts each stage. This only shows them."""
    from sweepbench.cli.follow import show_progress, stop_on_signals
    from sweepbench.db import sweeps
    from sweepbench.db.inputs.stored_study import StoredStudy
    from sweepbench.render.terminal.explain import describe_stage
    from sweepbench.search.ablation.policy import AblationPolicy

    db, submitted = launched.connected.db, launched.submitted

    def tell_stage() -> None:
        policy = AblationPolicy(StoredStudy.load(db, submitted.sweep_id))
        tell(f"Ablation: {describe_stage(policy.design, policy.arms)}.")

    stop_on_signals(launched.connected)
    try:
        for notice in launched.notices:
            tell(f"Warning: {notice}")
        show_progress(launched, on_new_jobs=tell_stage)
    except KeyboardInterrupt:
        sweeps.pause_if_active(db, submitted.sweep_id)
        tell(
            f"Interrupted: {submitted.name} is paused. To go on, run the same command again, or "
            f"`sweepbench resume {shlex.quote(submitted.name)}`."
        )
        raise
