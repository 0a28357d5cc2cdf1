"""Runs an ablation stage by stage, and says where one stands.

Nothing is kept between stages but the sweep itself, so any command can take over at any point.
"""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from sweepbench.analysis.lookup import require_sweep
from sweepbench.analysis.status import needs_attention
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import Progress, read_progress
from sweepbench.local.launch import Launched, launch
from sweepbench.options import SweepOptions
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.search.ablation.conclusion import Conclusion, conclude
from sweepbench.search.ablation.evidence import ArmRun
from sweepbench.search.ablation.experiment import Experiment
from sweepbench.search.ablation.policy import MOST_ROUNDS, PARTS, SCREENS, Design, next_arms
from sweepbench.spec.grid.arm import Arm

# A few errors only cost power. With more, a decision would rest on whichever runs got through.
_LEAST_SCORED = 0.8


@dataclass(frozen=True)
class Stage:
    """Where an ablation stands. With nothing to submit and no note, it is over."""

    arms: list[Arm]
    runs: list[ArmRun]
    # The arms to submit now, old ones included, and what they are for.
    to_submit: list[Arm] | None = None
    purpose: str = ""
    # What the user must do before it can go on.
    notes: tuple[str, ...] = ()

    @property
    def is_over(self) -> bool:
        return self.to_submit is None and not self.notes


@dataclass(frozen=True)
class Ablation:
    """An ablation's design and result."""

    # The name of its own sweep.
    sweep: str
    design: Design
    scored: int
    # None until its last stage has run. `notes` may say what holds it up.
    conclusion: Conclusion | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class AblationEstimate:
    # With one culprit, and if every round confirms every suspect.
    likely_runs: int
    most_runs: int
    # None where a price is not known.
    likely_cost_usd: float | None
    most_cost_usd: float | None
    budget_usd: float | None


def read_stage(db: Database, experiment: Experiment) -> Stage:
    design, arms = experiment.design, experiment.read_arms(db)
    runs: list[ArmRun] = []
    if arms:
        progress = read_progress(db, require_sweep(db, experiment.name).id)
        # The runs are read second, so that none is missing if no job is left.
        runs = experiment.read_runs(db, arms)
        if progress.unfinished or progress.jobs["cancelled"]:
            return Stage(arms, runs, arms, "taking up its unfinished runs", _held_up(progress))
        scored = Counter(run.arm for run in runs)
        if any(scored[arm] < _LEAST_SCORED * design.runs_per_arm for arm in (None, *arms)):
            report = f"sweepbench report {shlex.quote(experiment.name)}"
            why = f"Too few runs are scored to decide anything. `{report}` says why."
            return Stage(arms, runs, notes=(why, *needs_attention(progress)))
    if added := next_arms(design, arms, runs):
        return Stage(arms, runs, [*arms, *added], _purpose(design, added))
    return Stage(arms, runs)


def read_ablation(db: Database, experiment: Experiment, fall: float) -> Ablation:
    stage, design = read_stage(db, experiment), experiment.design
    conclusion = conclude(design, stage.arms, stage.runs, fall) if stage.is_over else None
    return Ablation(experiment.name, design, len(stage.runs), conclusion, stage.notes)


def run_ablation(
    db: Database,
    experiment: Experiment,
    options: SweepOptions,
    wait: Callable[[Launched, str], object],
) -> None:
    """Returns when it is over or held up. `wait` gets each stage, and blocks until that rests."""
    # Each launch stays open, so that local workers are not stopped between the stages.
    with ExitStack() as stack:
        submitted = None
        while (stage := read_stage(db, experiment)).to_submit not in (None, submitted):
            submitted = stage.to_submit
            launched = stack.enter_context(launch(experiment.with_arms(submitted or ()), options))
            try:
                wait(launched, stage.purpose)
            except KeyboardInterrupt:
                sweeps.pause_if_active(db, launched.submitted.sweep_id)
                raise


def estimate_ablation(experiment: Experiment, slots: int) -> AblationEstimate:
    """For the whole ablation, the stages that have run included. It calls no model."""
    design = experiment.design
    costs = {
        cell.domain_count: cell.cost_usd
        for cell in estimate(make_plan(experiment.with_arms([Arm(draw=1)])), slots).cells
    }
    per_arm, control = costs[experiment.domain_count], costs[min(costs)]
    suspects, parts = design.room_for_suspects(0), len(PARTS) * design.has_both_parts
    likely = SCREENS + 1 + suspects + parts
    most = SCREENS + MOST_ROUNDS * (1 + suspects * (1 + parts))

    def cost(arms: int) -> float | None:
        return None if per_arm is None or control is None else control + arms * per_arm

    return AblationEstimate(
        likely_runs=(1 + likely) * design.runs_per_arm,
        most_runs=(1 + most) * design.runs_per_arm,
        likely_cost_usd=cost(likely),
        most_cost_usd=cost(most),
        budget_usd=experiment.study.spec.budget_usd,
    )


def _held_up(progress: Progress) -> tuple[str, ...]:
    notes = tuple(needs_attention(progress))
    if progress.state == "paused" and progress.budget_usd is not None:
        return (*notes, "An ablation has no spec: its budget is raised with --budget-usd.")
    return notes


def _purpose(design: Design, added: Sequence[Arm]) -> str:
    names = ", ".join(dict.fromkeys(arm.suspect for arm in added if arm.suspect))
    if not names:
        return f"screening {len(design.candidates)} distractors, {design.size} in each run"
    return f"splitting {names} by part" if added[0].part else f"testing {names} on fresh runs"
