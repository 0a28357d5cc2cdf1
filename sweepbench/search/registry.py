"""The policy of each goal."""

from sweepbench.search.best import Race
from sweepbench.search.breaking_point import BreakingPointSearch
from sweepbench.search.policy import Policy
from sweepbench.spec.grid.goal import BreakingPoint, Goal


def policy_of(goal: Goal) -> Policy:
    return BreakingPointSearch(goal.breaking_point) if isinstance(goal, BreakingPoint) else Race()
