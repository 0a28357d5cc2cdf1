"""Where a stored ablation stands, and what it has found."""

import shlex
from dataclasses import dataclass

from sweepbench.analysis.status import needs_attention
from sweepbench.db import searches
from sweepbench.db.connection import Database
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.db.queue.progress import read_progress
from sweepbench.search.ablation.conclusion import Conclusion, conclude
from sweepbench.search.ablation.policy import AblationPolicy, Design
from sweepbench.search.driver import read_results


@dataclass(frozen=True)
class Ablation:
    # The name of its own sweep.
    sweep: str
    design: Design
    scored: int
    # None until its last stage has run.
    conclusion: Conclusion | None
    # What the user must do before it can go on.
    notes: tuple[str, ...]
    has_jobs_to_run: bool


def read_ablation(db: Database, sweep_id: int, fall: float) -> Ablation:
    """`fall` is how far the pass rate fell in the sweep that it explains."""
    # The arms are read first, so that each of them is complete if no job is left.
    policy = AblationPolicy(StoredStudy.load(db, sweep_id))
    progress = read_progress(db, sweep_id)
    conclusion, notes = None, needs_attention(progress)
    has_jobs_to_run = bool(progress.unfinished or progress.jobs["cancelled"])
    if not has_jobs_to_run:
        cells = read_results(db, searches.cells_of(db, sweep_id))
        runs = policy.scored_runs(cells)
        if not policy.has_enough(runs):
            report = f"`sweepbench report {shlex.quote(progress.sweep)}`"
            notes.insert(0, f"Too few runs are scored to decide anything. {report} says why.")
        elif not (has_jobs_to_run := bool(policy.decide(cells).next_looks)):
            conclusion, notes = conclude(policy.design, policy.arms, runs, fall), []
    elif progress.state == "paused" and progress.budget_usd is not None:
        notes.append("An ablation has no spec: its budget is raised with --budget-usd.")
    scored = progress.jobs["passed"] + progress.jobs["failed"]
    return Ablation(
        progress.sweep, policy.design, scored, conclusion, tuple(notes), has_jobs_to_run
    )
