"""Every policy. A sweep has at most one."""

from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.search.ablation.policy import AblationPolicy
from sweepbench.search.best import Race
from sweepbench.search.breaking_point import BreakingPointSearch
from sweepbench.search.policy import Policy
from sweepbench.search.stop_below import StopBelow
from sweepbench.spec.study import Study

POLICIES: tuple[type[Policy], ...] = (Race, BreakingPointSearch, StopBelow, AblationPolicy)


def policy_of(study: Study | StoredStudy) -> Policy | None:
    return next(filter(None, (policy.of(study) for policy in POLICIES)), None)
