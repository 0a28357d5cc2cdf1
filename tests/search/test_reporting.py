"""What plans and reports say of a sweep that has a goal."""

import json

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.analysis.reporting.contrasts import find_contrasts
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.comparing.history import read_history
from sweepbench.render.gating.checked import check
from sweepbench.render.html.page import write_html
from sweepbench.render.reporting.findings import method
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.render.terminal.history import print_history
from sweepbench.render.terminal.summary import print_summary
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.spec.seeded import seeded_order
from tests.search.harness import SEARCH, SIMULATED, by_model, falls_at, race
from tests.support.provider import write_sweep


def test_a_dropped_model_is_not_recommended_for_the_few_tasks_that_it_ran(sweep, db):
    first, *_, last = seeded_order([f"t{number}" for number in range(1, 31)], 0)
    spec = write_sweep(sweep.folder, SIMULATED, 30, name="s", **race("a", "b", "c"))
    tasks = [json.loads(line) for line in (sweep.folder / "tasks.jsonl").read_text().splitlines()]
    rows = (t | {"task_class": "rare" if t["task_id"] in (first, last) else "usual"} for t in tasks)
    (sweep.folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sweep.id = submit(db, make_plan(load_study(spec))).sweep_id

    def outcome(run):
        passes = run.task_id == first if run.model == "c" else run.task_id != last
        return "passed" if passes else "failed"

    sweep.play(outcome)

    assert sweep.standings["c"] == "dropped"
    classes = describe_sweep(db, "s").choices_by_class.values()
    chosen = [sorted(one.set_up.model for one in choice.contenders) for choice in classes]
    assert chosen == [["a", "b"], ["a", "b"]]


def test_nothing_is_recommended_on_the_few_runs_of_a_search(sweep, db):
    sweep.run(falls_at(5), **race("a", "b") | SEARCH)

    found = as_record(describe_sweep(db, "s"))
    assert (found["choice"], found["classes"]) == (None, [])


def test_the_set_up_that_holds_furthest_is_chosen(sweep, db):
    sweep.run(lambda run: falls_at(8 if run.model == "b" else 3)(run), **race("a", "b") | SEARCH)

    decision, breaks, *_ = as_record(describe_sweep(db, "s"))["summary"]
    assert decision.startswith("At 5 domains, choose b: it outlasted a")
    assert breaks == "b holds 60% at 5 domains, and falls under it at 8."


def test_a_race_counts_what_does_not_fit_as_failed(sweep, db):
    def outcome(run):
        return "unsupported" if run.model == "a" and int(run.task_id[1:]) > 5 else "passed"

    sweep.run(outcome, **race("a", "b"))

    assert sweep.standings == {"a": "dropped", "b": "best"}


def test_what_stopped_early_is_marked_and_its_tests_allow_for_it(sweep, db, tmp_path, capsys):
    sweep.run(by_model(a="passed", b="failed"), **race("a", "b"))

    print_summary(db, "s")
    printed = capsys.readouterr().out
    assert printed.startswith("a is the best at 1 domain.")
    assert "*100.0%" in printed
    print_history(read_history(db, "s"))
    assert capsys.readouterr().out.count("stopped early") == 2
    write_html(db, "s", tmp_path / "page.html")
    assert "Hollow points were stopped early." in (tmp_path / "page.html").read_text()

    overview = describe_sweep(db, "s")
    [corrected] = overview.contrasts.values()
    [plain] = find_contrasts(overview.samples, overview.series).values()
    assert corrected.p_corrected == 4 * plain.p_corrected
    assert "multiplied by 4" in method(overview)
    compared = compare(db, Side("s", model="a"), Side("s", model="b"))
    assert "stopped_early" in [caveat.topic for caveat in compared.caveats]
    assert [c.topic for c in check(db, "s", Gates(min_pass_rate=0.5)).caveats] == ["stopped_early"]


def test_plan_gives_the_likely_and_the_worst_cost(sweep):
    models = [SIMULATED.model() | {"price": {"input": 1, "output": 1}}]
    grid = estimate(sweep.plan(models=models, domain_counts=SEARCH["domain_counts"]), 8)
    goal = estimate(sweep.plan(models=models, **SEARCH), 8)

    assert (goal.jobs, goal.cost_usd, grid.likely_jobs) == (grid.jobs, grid.cost_usd, None)
    assert 0.1 < goal.likely_jobs / goal.jobs < 0.5
    assert 0.1 < goal.likely_cost_usd / goal.cost_usd < 0.5


@pytest.mark.parametrize(
    "goal", ["fastest", 0.6, {"breaking_point": 60}, {"breaking_point": 0}, {"breaks": 0.6}]
)
def test_a_bad_goal_is_refused_with_the_right_forms(sweep, goal):
    with pytest.raises(InputError, match=r"goal.*'best', or \{breaking_point: 0.6\}"):
        sweep.plan(goal=goal)


def test_a_goal_and_stop_below_are_not_taken_together(sweep):
    with pytest.raises(InputError, match="Keep one of them"):
        sweep.plan(goal="best", stop_below=0.1)
