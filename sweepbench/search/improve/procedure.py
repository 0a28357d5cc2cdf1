"""The whole procedure: search for a finalist, and then test it against the original."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from sweepbench.db.improvements import EndedRun
from sweepbench.records.improvement import Change, Improvement, Texts
from sweepbench.search.improve.design import Design, SplitTask, significance_level
from sweepbench.search.improve.runner import (
    Evaluation,
    Results,
    Runner,
    Stopped,
    why_too_few_scored,
)
from sweepbench.search.improve.search import Search
from sweepbench.stats.paired import Pair, paired_difference
from sweepbench.stats.rates import Tally


def improve(
    runner: Runner, design: Design, record: Improvement, edit: Sequence[str]
) -> Improvement:
    """Go on from the record, and fill it in. `edit` holds the values of `--edit`.

    Once there is a finalist the search is over, whatever budget is added later.
    """
    had_verdict, record.verdict, record.why = record.verdict != "incomplete", "incomplete", None
    try:
        if record.finalist is None:
            record.candidates = []
            Search(runner, design, record, edit).choose_finalist()
            if record.finalist is not None:
                runner.begin_test(record)
        if record.finalist is None:
            record.verdict, record.why = "not_improved", _why_no_finalist(record)
        else:
            _test(runner, design, record, retry=not had_verdict)
    except Stopped as stop:
        record.why = str(stop)
    runner.save(record)
    return record


def _why_no_finalist(record: Improvement) -> str:
    if not record.candidates:
        return "The original passed every training task that it ran, so there was nothing to mend."
    return "No proposal both beat its parent in training and matched the original in validation."


def _test(runner: Runner, design: Design, record: Improvement, *, retry: bool) -> None:
    sides: list[Texts] = [{}, record.edits]
    evaluations = [Evaluation(edits, design.test, record.test_repeats) for edits in sides]
    if design.has_control:
        evaluations += [Evaluation(edits, design.test, is_control=True) for edits in sides]
    results = runner.run(evaluations)
    if retry and any(run.passed is None for run in _runs(*results)):
        results = runner.run(evaluations, retry=True)
    before, after, *control = results
    faults = [run for run in _runs(before, after) if run.passed is None]
    record.unscored_runs = len(faults)
    if why := why_too_few_scored(before) or why_too_few_scored(after):
        raise Stopped(f"The test could not be scored: on one side, {why}.")
    level = significance_level(len(record.earlier_tests))
    test = _change(before, after, level)
    assert test is not None
    is_shown = _shows_gain(test.p_value, test.ci_low, level)
    if is_shown and faults and not _holds_at_worst(before, after, level):
        raise Stopped(
            f"The verdict depends on {len(faults)} test runs that have no result ({faults[0].why})."
        )
    record.verdict = "improved" if is_shown else "not_improved"
    record.test, record.confidence = test, 1 - level
    record.gain, record.ci_low, record.ci_high = test.gain, test.ci_low, test.ci_high
    record.test_tasks = sorted(task.task.task_id for task in _scored_on_both(before, after))
    record.control = _change(control[0], control[1], level) if control else None
    record.worse_classes = {}
    for name in sorted({task.task.task_class for task in design.test}):
        of_class = {task: runs for task, runs in before.items() if task.task.task_class == name}
        if (change := _change(of_class, after, level)) and change.gain < 0:
            record.worse_classes[name] = change


def _shows_gain(p_value: float, ci_low: float, level: float) -> bool:
    return p_value <= level and ci_low > 0


def _holds_at_worst(before: Results, after: Results, level: float) -> bool:
    """Faults may strike the very runs that would have failed, so leaving them out could flatter.

    A task that has no result on either side favours neither.
    """
    pairs = [
        Pair(task.group, _tally(before[task], if_unscored=True), _tally(after[task], False))
        for task in before
        if any(run.passed is not None for run in before[task] + after[task])
    ]
    at_worst = paired_difference(pairs, alpha=level)
    return _shows_gain(at_worst.p_value, at_worst.low, level)


def _change(before: Results, after: Results, level: float) -> Change | None:
    if not (tasks := _scored_on_both(before, after)):
        return None
    pairs = (Pair(task.group, _tally(before[task]), _tally(after[task])) for task in tasks)
    found = paired_difference(pairs, alpha=level)

    def mean(side: Results, figure: Callable[[EndedRun], float | None]) -> float | None:
        ran = (run for task in tasks for run in side[task] if run.outcome in ("passed", "failed"))
        figures = list(map(figure, ran))
        known = [each for each in figures if each is not None]
        return fmean(known) if known and len(known) == len(figures) else None

    return Change(
        tasks=found.tasks,
        pass_rate_before=found.rate_a,
        pass_rate_after=found.rate_b,
        gain=found.value,
        ci_low=found.low,
        ci_high=found.high,
        p_value=found.p_value,
        cost_usd_before=mean(before, lambda run: run.cost_usd),
        cost_usd_after=mean(after, lambda run: run.cost_usd),
        latency_ms_before=mean(before, lambda run: run.latency_ms),
        latency_ms_after=mean(after, lambda run: run.latency_ms),
    )


def _scored_on_both(before: Results, after: Results) -> list[SplitTask]:
    return [task for task in before if _tally(before[task]).scored and _tally(after[task]).scored]


def _tally(runs: Iterable[EndedRun], if_unscored: bool | None = None) -> Tally:
    passes = [if_unscored if run.passed is None else run.passed for run in runs]
    return Tally(passes.count(True), len(passes) - passes.count(None))


def _runs(*sides: Results) -> list[EndedRun]:
    return [run for side in sides for runs in side.values() for run in runs]
