"""Where a stored ablation stands, and what it has found."""

from dataclasses import dataclass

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
    has_too_few_scored: bool
    has_jobs_to_run: bool


def read_ablation(db: Database, sweep_id: int, fall: float) -> Ablation:
    """`fall` is how far the pass rate fell in the sweep that it explains."""
    # The arms are read first, so that each of them is complete if no job is left.
    policy = AblationPolicy(StoredStudy.load(db, sweep_id))
    progress = read_progress(db, sweep_id)
    conclusion, has_too_few_scored = None, False
    has_jobs_to_run = bool(progress.unfinished or progress.jobs["cancelled"])
    if not has_jobs_to_run:
        cells = read_results(db, searches.cells_of(db, sweep_id))
        runs = policy.scored_runs(cells)
        has_too_few_scored = not policy.has_enough(runs)
        has_jobs_to_run = not has_too_few_scored and bool(policy.decide(cells).next_looks)
        if not (has_too_few_scored or has_jobs_to_run):
            conclusion = conclude(policy.design, policy.arms, runs, fall)
    scored = progress.jobs["passed"] + progress.jobs["failed"]
    return Ablation(
        progress.sweep, policy.design, scored, conclusion, has_too_few_scored, has_jobs_to_run
    )
