"""The pass rate views, against numbers worked out by hand and against real runs."""

import gzip
import json
import math
import random
from pathlib import Path

import pytest

from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from sweepbench.stats.distributions import t_quantile
from sweepbench.stats.rates import Tally, effective_sample_size, pass_rate
from tests.support.stored import StoredRun, runs_of, store_sweep, task

TAU_BENCH = Path(__file__).parents[3] / "shared/data/tau-bench/gpt-4o-airline.json.gz"


def rows(db, query):
    return [tuple(row) for row in db.run(query)]


def calls(required, optional=0):
    return [{"name": "f"}] * required + [{"name": "f", "optional": True}] * optional


def test_the_rate_is_the_mean_of_task_means_over_scored_runs(db):
    runs = [*runs_of("a", "PPPP"), *runs_of("b", "PFEJ"), *runs_of("c", "FUSC")]
    store_sweep(db, "s", [*runs, *runs_of("d", "EQR.")])
    [row] = db.run("SELECT * FROM pass_rates")
    assert (row.tasks, row.scored, row.passed, row.unscored) == (3, 7, 5, 9)
    assert row.pass_rate == (1 + 1 / 2 + 0) / 3
    assert row.pass_rate_min == (1 + 1 / 4 + 0 + 0) / 4
    assert row.pass_rate_max == (1 + 3 / 4 + 0 + 1) / 4
    # p(1-p)/v is 3, the task count; t(2) is 4.302653.
    reach = 0.5 * 4.302653 / math.sqrt(3 + 4.302653**2)
    assert (row.ci_low, row.ci_high) == pytest.approx((0.5 - reach, 0.5 + reach))


@pytest.mark.sample(1)
@pytest.mark.parametrize("outcomes", ["UU", "EJ", "S."])
def test_a_cell_with_nothing_scored_has_a_row_of_null_rates(db, outcomes):
    what = task("a", tags=["x"], expected_tool_calls=[], acceptance_criteria={"c": "C"})
    store_sweep(db, "s", runs_of(what, outcomes))
    groups = ("task_class", "task_type", "tag", "criterion", "trajectory_length")
    for view in ("pass_rates", *(f"pass_rates_by_{group}" for group in groups)):
        [row] = db.run(f"SELECT * FROM {view}")
        assert (row.scored, row.passed, row.unscored) == (0, 0, 2)
        rates = {row.pass_rate, row.ci_low, row.ci_high, row.pass_rate_min, row.pass_rate_max}
        assert rates == {row.prompt_tokens} == {None}
    assert rows(db, "SELECT pass_hat_k, pass_at_k, unscored FROM pass_k") == [(None, None, 2)] * 2


def test_prompt_tokens_is_the_median_first_request_of_scored_runs(db):
    def run(outcome, tokens):
        steps = (ModelStep(text="", input_tokens=tokens), ModelStep(text="", input_tokens=9000))
        return StoredRun(task("a"), outcome, steps=steps)

    runs = [run("passed", 100), run("passed", 110), run("failed", 400), run("error", 5000)]
    store_sweep(db, "s", runs)
    assert rows(db, "SELECT prompt_tokens FROM pass_rates") == [(110,)]


def test_rates_by_class_type_tag_and_length(db):
    a = task("a", task_class="x", task_type="t", tags=["p", "q", "p"], expected_tool_calls=calls(3))
    b = task("b", task_class="x", tags=["p"], expected_tool_calls=calls(2, optional=1))
    c = task("c", task_class="y", task_type="t")
    store_sweep(db, "s", [*runs_of(a, "PP"), *runs_of(b, "PF"), *runs_of(c, "FE")])

    def by(view, column):
        query = f"SELECT {column}, scored, pass_rate, unscored FROM pass_rates_by_{view} ORDER BY 1"
        return rows(db, query)

    assert by("task_class", "task_class") == [("x", 4, 0.75, 0), ("y", 1, 0, 1)]
    assert by("task_type", "task_type") == [("t", 3, 0.5, 1), (None, 2, 0.5, 0)]
    assert by("tag", "tag") == [("p", 4, 0.75, 0), ("q", 2, 1, 0)]
    assert set(by("trajectory_length", "length_group")) == {("<3", 2, 0.5, 0), (">=3", 2, 1, 0)}


def test_rates_by_criterion_follow_the_sweeps_judge_and_fail_a_run_with_no_reply(db):
    what = task("a", acceptance_criteria={"polite": "Is polite."}, should_refuse=True)

    def verdicts(polite):
        return [Verdict("polite", polite, ""), Verdict("declines", True, "")]

    runs = [
        *runs_of(what, "P", verdicts={"own": verdicts(True), "other": verdicts(False)}),
        *runs_of(what, "F", verdicts={"own": verdicts(False)}),
        *runs_of(what, "F"),
        *runs_of(what, "E", verdicts={"own": verdicts(True)}),
    ]
    store_sweep(db, "s", runs, judge="own")
    columns = "criterion, scored, pass_rate, unscored, pass_rate_min, pass_rate_max"
    assert rows(db, f"SELECT {columns} FROM pass_rates_by_criterion ORDER BY 1") == [
        ("declines", 3, pytest.approx(2 / 3), 1, 0.5, 0.75),
        ("polite", 3, pytest.approx(1 / 3), 1, 0.25, 0.5),
    ]


def test_pass_k_uses_only_tasks_with_enough_scored_repeats(db):
    store_sweep(db, "s", [*runs_of("a", "PPPF"), *runs_of("b", "PFEE"), *runs_of("c", "FFFE")])
    assert rows(db, "SELECT k, tasks, pass_hat_k, pass_at_k, unscored FROM pass_k ORDER BY k") == [
        (1, 3, pytest.approx(5 / 12), pytest.approx(5 / 12), 3),
        (2, 3, pytest.approx(1 / 6), pytest.approx(2 / 3), 3),
        (3, 2, 0.125, 0.5, 3),
        (4, 1, 0, 1, 3),
    ]


def test_pass_k_stays_accurate_over_hundreds_of_repeats(db):
    store_sweep(db, "s", runs_of("a", "P" * 297 + "FFF"))
    expected = [math.comb(297, k) / math.comb(300, k) for k in range(1, 301)]
    assert [p for (p,) in db.run("SELECT pass_hat_k FROM pass_k ORDER BY k")] == pytest.approx(
        expected, rel=1e-9
    )


def test_a_round_rate_is_exactly_that(db):
    outcomes = ["PFF", "PPF", "PPP", "PPP", "PPP"]
    store_sweep(db, "s", [run for n, o in enumerate(outcomes) for run in runs_of(str(n), o)])
    assert rows(db, "SELECT pass_rate FROM pass_rates") == [(0.8,)]


def test_the_views_use_the_same_effective_sample_size_as_python(db):
    dice = random.Random(0)
    cells = {
        "all": [Tally(3, 3)] * 4,
        "even": [Tally(1, 2)] * 5,
        "split": [Tally(0, 3), Tally(3, 3)],
    }
    for number in range(20):
        repeats = dice.choices([1, 2, 3, 10], k=dice.randint(2, 8))
        cells[f"m{number}"] = [Tally(dice.randint(0, n), n) for n in repeats]
    runs = [
        run
        for model, tallies in cells.items()
        for n, one in enumerate(tallies)
        for run in runs_of(f"t{n}", ("P" * one.passed).ljust(one.scored, "F"), model=model)
    ]
    store_sweep(db, "s", runs)
    for row in db.run("SELECT * FROM pass_rates"):
        # Each end of Wilson's interval is t standard errors from the rate, which gives n.
        end = row.ci_low if row.pass_rate else row.ci_high
        size = t_quantile(row.tasks - 1) ** 2 * end * (1 - end) / (row.pass_rate - end) ** 2
        assert size == pytest.approx(effective_sample_size(cells[row.model]))


def test_student_t_in_sql_is_accurate_for_every_df(db):
    for df in [*range(1, 80), 500, 2000, 2001, 10**6]:
        [(found,)] = db.run("SELECT store.student_t(%(df)s)", df=df)
        assert found == pytest.approx(t_quantile(df), abs=1e-9)


def test_the_interval_in_sql_equals_the_one_in_python(db):
    rng = random.Random(0)
    cells = [[Tally(3, 3)] * 4, [Tally(0, 2)] * 4, [Tally(1, 2)], [Tally(1, 3), Tally(2, 6)] * 3]
    for tasks in (2, 3, 7, 30, 31, 32, 45):
        for repeats in ([3], [1, 2, 3], [1, 8]):
            counts = rng.choices(repeats, k=tasks)
            cells.append([Tally(rng.randint(0, scored), scored) for scored in counts])
    runs = [
        run
        for number, tallies in enumerate(cells)
        for name, tally in enumerate(tallies)
        for run in runs_of(
            str(name), ("P" * tally.passed).ljust(tally.scored, "F"), domain_count=number
        )
    ]
    store_sweep(db, "s", runs)
    found = rows(db, "SELECT pass_rate, ci_low, ci_high FROM pass_rates ORDER BY domain_count")
    for row, expected in zip(found, map(pass_rate, cells), strict=True):
        assert row == pytest.approx((expected.value, expected.low, expected.high), abs=1e-9)


@pytest.mark.skipif(not TAU_BENCH.exists(), reason="needs the published runs of tau-bench")
def test_the_published_figures_of_tau_bench(db):
    """200 runs of GPT-4o by Sierra Research (sierra-research/tau-bench, MIT)."""
    trials = json.loads(gzip.decompress(TAU_BENCH.read_bytes()))
    runs = [
        StoredRun(
            task(str(trial["task_id"])),
            "passed" if trial["reward"] == 1 else "failed",
            steps=tuple(
                ToolCall(name=m["name"], status="failed" if m["content"][:5] == "Error" else "ok")
                for m in trial["traj"]
                if m["role"] == "tool"
            ),
        )
        for trial in trials
    ]
    store_sweep(db, "tau", runs)
    [row] = db.run("SELECT * FROM pass_rates")
    assert (row.tasks, row.scored, row.pass_rate) == (50, 200, 0.42)
    assert (round(row.ci_low, 3), round(row.ci_high, 3)) == (0.321, 0.526)
    found = db.run("SELECT pass_hat_k FROM pass_k ORDER BY k")
    assert [round(chance, 3) for (chance,) in found] == [0.420, 0.273, 0.220, 0.200]
    statuses = [step.status for run in runs for step in run.steps]
    totals = rows(db, "SELECT sum(calls), sum(failures) FROM tool_failures")
    assert totals == [(len(statuses), statuses.count("failed"))]
