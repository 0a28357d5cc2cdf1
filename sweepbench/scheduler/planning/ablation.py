"""What an ablation will roughly cost, before any model is called."""

from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.sizes import measured_sizes
from sweepbench.search.ablation.policy import MOST_ROUNDS, PARTS, SCREENS, AblationPolicy
from sweepbench.spec.study import Study


@dataclass(frozen=True)
class AblationEstimate:
    # With one culprit, and if every round confirms every suspect.
    likely_runs: int
    most_runs: int
    # None where a price is not known.
    likely_cost_usd: float | None
    most_cost_usd: float | None


def estimate_ablation(study: Study, slots: int, db: Database | None = None) -> AblationEstimate:
    """For the whole ablation, the stages that have run included. `db` knows own agents' sizes."""
    design = AblationPolicy(study).design
    plan = make_plan(study)
    cells = estimate(plan, slots, sizes=measured_sizes(db, plan) if db else None).cells
    control, per_arm, *_ = (cell.cost_usd for cell in cells)
    suspects, parts = design.room_for_suspects(0), len(PARTS) * design.has_both_parts
    likely = SCREENS + 1 + suspects + parts
    most = SCREENS + MOST_ROUNDS * (1 + suspects * (1 + parts))

    def cost(arms: int) -> float | None:
        return None if per_arm is None or control is None else control + arms * per_arm

    runs = design.runs_per_arm
    return AblationEstimate((1 + likely) * runs, (1 + most) * runs, cost(likely), cost(most))
