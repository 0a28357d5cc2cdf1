"""The policy of each goal."""

from sweepbench.scheduler.goals.best import Race
from sweepbench.scheduler.goals.breaking_point import BreakingPointSearch
from sweepbench.scheduler.goals.policy import Policy
from sweepbench.spec.grid.goal import BreakingPoint, Goal


def policy_of(goal: Goal) -> Policy:
    return BreakingPointSearch(goal.breaking_point) if isinstance(goal, BreakingPoint) else Race()
