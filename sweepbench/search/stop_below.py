"""`stop_below`: a domain count runs only if the next smaller one passed often enough."""

from collections.abc import Iterable

from sweepbench.search.evidence import Evidence, TaskOutcome


def stops_larger_counts(outcomes: Iterable[TaskOutcome], threshold: float) -> bool:
    """`outcomes` are all of one cell's. Faults count as passes, so they never trigger the rule."""
    evidence = Evidence(outcomes)
    return bool(evidence.runs) and evidence.at_best.rate < threshold
