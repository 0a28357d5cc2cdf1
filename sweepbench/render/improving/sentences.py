"""What `improve` plans and has found, in sentences."""

import difflib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sweepbench.records.improvement import Candidate, Change, Improvement
from sweepbench.render.numbers import (
    counted,
    dollars,
    listed,
    milliseconds,
    p_text,
    percent,
    points,
)

if TYPE_CHECKING:  # A report gives the verdict, and has no need of the planner.
    from sweepbench.scheduler.improving.experiment import Experiment


def describe_plan(experiment: "Experiment", earlier_tests: Sequence[str]) -> Iterator[str]:
    design, spec = experiment.design, experiment.study.spec
    yield (
        f"{spec.name}: {len(design.train):,} tasks for training, {len(design.validation):,} for "
        f"validation and {len(design.test):,} for the test."
    )
    yield (
        f"At most {design.search_runs:,} runs and {counted(design.most_proposals, 'proposal')} "
        f"for the search. {design.test_runs(design.repeats):,} runs are set aside for the test."
    )
    if design.has_control:
        yield "It works at the largest domain count and under any faults, and tests a control too."
    cost = experiment.most_cost_usd
    guess = f"up to about {dollars(cost)}" if cost else "nothing"
    guess = "unknown, since a model has no price" if cost is None else guess
    limit = (
        "There is no budget." if spec.budget_usd is None else f"Budget: {dollars(spec.budget_usd)}."
    )
    yield f"Estimated cost: {guess}. {limit}"
    if earlier_tests:
        yield _used_before(earlier_tests)


def describe_candidate(candidate: Candidate) -> str:
    gain = candidate.validation_gain
    return candidate.dropped or (
        "unfinished" if gain is None else f"{points(gain)} points in validation"
    )


def describe_result(found: Improvement) -> Iterator[str]:
    """The verdict comes first."""
    if found.verdict == "incomplete":
        why = found.why or "It is still under way, or was stopped."
        yield f"Incomplete. {why} The same command goes on from here."
        return
    if found.test is None:
        yield f"Not improved. {found.why} The test tasks were not used."
        return
    test, verdict, doubt = found.test, "Improved", ""
    if found.verdict != "improved":
        verdict, doubt = "Not improved", f" That does not show a gain (p {p_text(test.p_value)})."
    yield (
        f"{verdict}: on {counted(test.tasks, 'test task')} that the search never saw, the pass "
        f"rate went {_rates(test, found.confidence)}.{doubt}"
    )
    if found.earlier_tests:
        yield _used_before(found.earlier_tests)
    if found.control:
        yield f"In the control, with no load, it went {_rates(found.control, found.confidence)}."
    for name, change in found.worse_classes.items():
        rates = _rates(change, found.confidence)
        yield f"The class {name} got worse, on {counted(change.tasks, 'task')}: {rates}."
    costs = (test.cost_usd_before, test.cost_usd_after)
    yield (
        f"A run's mean latency went from {milliseconds(test.latency_ms_before)} to "
        f"{milliseconds(test.latency_ms_after)}, and its cost "
        + ("is not known." if None in costs else "from {} to {}.".format(*map(dollars, costs)))
    )
    if found.unscored_runs:
        yield f"A fault left {counted(found.unscored_runs, 'test run')} without a result."


def diff_of(found: Improvement) -> str:
    lines = (
        line
        for name, text in found.edits.items()
        for line in difflib.unified_diff(
            found.originals[name].splitlines(),
            text.splitlines(),
            f"old/{name}",
            f"new/{name}",
            lineterm="",
        )
    )
    return "".join(f"{line}\n" for line in lines)


def _rates(change: Change, confidence: float) -> str:
    return (
        f"from {percent(change.pass_rate_before)} to {percent(change.pass_rate_after)} "
        f"({points(change.gain)} points; {confidence * 100:.4g}% interval {points(change.ci_low)} "
        f"to {points(change.ci_high)})"
    )


def _used_before(sweeps: Sequence[str]) -> str:
    return (
        f"The test tasks have been used before, by {listed(sweeps)}. To correct for that, this "
        "test needs stronger evidence, and its interval is wider."
    )
