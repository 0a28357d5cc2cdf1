"""Every policy. A sweep has at most one."""

from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.search.ablation.policy import AblationPolicy
from sweepbench.search.best import Race
from sweepbench.search.breaking_point import BreakingPointSearch
from sweepbench.search.policy import Policy
from sweepbench.search.stop_below import StopBelow
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.grid.goal import BreakingPoint
from sweepbench.spec.study import Study


def policy_of(study: Study | StoredStudy) -> Policy | None:
    spec = study.spec
    asked_for = (
        spec.goal == "best" and Race(),
        isinstance(spec.goal, BreakingPoint) and BreakingPointSearch(spec.goal.breaking_point),
        spec.stop_below is not None and StopBelow(spec.stop_below),
        ARM in spec.axes and AblationPolicy(study),
    )
    return next((policy for policy in asked_for if policy), None)
