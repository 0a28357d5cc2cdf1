"""An ablation from a stored sweep to its verdict, over HTTP, with the jobs run in this thread."""

import io
import json

import pytest
import typer

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.explanation import prepare_ablation, read_explanation
from sweepbench.analysis.reporting.findings import find_findings
from sweepbench.analysis.reporting.overview import read_overview
from sweepbench.cli.explain import _ablate
from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.errors import SweepbenchError
from sweepbench.options import SweepOptions
from sweepbench.render.formats import to_json
from sweepbench.render.terminal.explain import print_explanation
from sweepbench.search.ablation import conclusion, policy
from sweepbench.search.ablation.running import estimate_ablation, read_stage
from sweepbench.search.driver import advance_sweeps
from tests.support.ablations import (
    POOL,
    SETTINGS,
    ablate,
    fails_if,
    instructions_in,
    prepared,
    run_stage,
)
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401


@pytest.fixture(autouse=True)
def small_arms(monkeypatch):
    """These models are never wrong by chance, so one run of each task is enough."""
    monkeypatch.setattr(policy, "RUNS_PER_ARM", 8)


@pytest.fixture(autouse=True)
def no_work_left_behind(sweep):
    yield
    for (sweep_id,) in sweep.db.run("SELECT id FROM store.sweeps"):
        sweep.db.atomically(lambda tx, sweep_id=sweep_id: sweeps.cancel(tx, sweep_id))


def misled_by_payroll(request):
    return "payroll" in instructions_in(request)


def test_a_culprit_whose_tools_are_never_called_is_found(sweep, capsys):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS, axes={"params.temperature": [0.3]})
    assert read_explanation(sweep.db, Side(sweep.name)).culprits == []
    estimate, before = estimate_ablation(prepared(sweep), 4), len(sweep.requests())

    found = ablate(sweep)

    assert json.loads(to_json(found))["culprits"] == ["payroll"]
    culprit, *cleared = found.ablation.conclusion.suspects
    assert (culprit.by, culprit.effect.value) == (["instructions"], -1)
    assert culprit.part_effects["tools"].value == 0
    assert [suspect.effect.value for suspect in cleared] == [0, 0]
    assert found.ablation.scored == estimate.likely_runs == 80
    sent = [request for request in sweep.requests()[before:] if request.turn == 0]
    assert {request.body["temperature"] for request in sent} == {0.3}
    # The control, then subsets of one size. In one arm the culprit brings no instructions.
    assert sorted(len(instructions_in(r)) for r in sent) == [0] * 8 + [2] * 8 + [3] * 64
    print_explanation(found)
    said = "payroll is a culprit: it costs these tasks 100 points, by its instructions."
    assert said in capsys.readouterr().out
    assert find_findings(read_overview(sweep.db, found.ablation.sweep))
    with pytest.raises(SweepbenchError, match="is itself an ablation"):
        read_explanation(sweep.db, Side(found.ablation.sweep))


@pytest.mark.slow
def test_a_culprit_is_blamed_for_its_tools(sweep):
    sweep.script(fails_if(lambda request: "manage_door_badge" in request.tool_names))
    sweep.run(8, **SETTINGS, positions=["middle"], distractor_draw="per_task")

    culprit = ablate(sweep).ablation.conclusion.suspects[0]

    assert (culprit.domain, culprit.by) == ("facilities", ["tools"])


@pytest.mark.slow
def test_length_is_blamed_where_any_three_distractors_do_the_harm(sweep, capsys):
    sweep.script(fails_if(lambda request: len(instructions_in(request)) >= 3))
    sweep.run(8, **SETTINGS)

    found = ablate(sweep)

    assert (found.culprits, found.ablation.conclusion.verdict) == ([], "length")
    print_explanation(found)
    assert "length alone explains the fall" in capsys.readouterr().out


def test_an_ablation_keeps_its_design_and_budget_when_its_sweep_grows(sweep):
    priced = {"price": {"input": 1, "output": 1}, "max_output_tokens": 50}
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(8, priced, distractors=POOL, domain_counts=[1, 5], budget_usd=7)
    assert estimate_ablation(prepared(sweep), 4).budget_usd == 7
    first = prepared(sweep, budget_usd=3)
    run_stage(sweep, first, jobs=2)
    sweep.submit(9, priced, **SETTINGS, budget_usd=7)

    again = prepared(sweep)

    assert (again.name, again.design) == (first.name, first.design)
    assert (len(again.design.candidates), again.design.size) == (4, 2)
    assert estimate_ablation(again, 4).budget_usd == 3
    assert read_stage(sweep.db, again).to_submit == again.read_arms(sweep.db)
    assert read_explanation(sweep.db, Side(sweep.name)).ablation.conclusion is None


def test_an_ablation_does_not_explain_a_fall_that_was_added_later(sweep):
    """It never tried the culprit, so finding nobody says nothing of the larger count."""
    sweep.script(fails_if(lambda request: request.item == 1 and bool(instructions_in(request))))
    sweep.run(8, distractors=POOL, domain_counts=[1, 3])
    ablate(sweep)
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(8, **SETTINGS)

    found = read_explanation(sweep.db, Side(sweep.name))

    assert (found.ablated.domain_count, found.ablation.conclusion.verdict) == (3, "unclear")


def test_length_is_not_blamed_for_a_fall_that_may_be_chance(sweep, monkeypatch):
    monkeypatch.setattr(conclusion, "_detectable_cost", lambda design: 0.3)
    sweep.script(fails_if(lambda request: request.item <= 3 and bool(instructions_in(request))))
    sweep.run(8, distractors=POOL, domain_counts=[1, 3])
    sweep.script(fails_if(lambda request: False))

    found = ablate(sweep)

    assert not found.changes[0].is_significant_fall
    assert found.ablation.conclusion.verdict == "unclear"


def test_an_ablation_takes_the_tasks_that_a_goal_skipped(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.submit(16, **SETTINGS, goal={"breaking_point": 0.6})
    sweep.probe()
    while queued := sweep.queue():
        for job_id in queued:
            sweep.attempt(job_id)
        with sweep.db.engine.connect() as connection:
            advance_sweeps(Transaction(connection))

    assert len(prepared(sweep).design.task_ids) == 16


def test_nothing_is_decided_on_an_arm_that_mostly_erred(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    experiment = prepared(sweep)
    run_stage(sweep, experiment)
    sweep.db.run(
        """
        UPDATE store.jobs SET state = 'error' WHERE id IN (
            SELECT job_id FROM runs WHERE sweep = %(name)s AND axes ->> 'arm' = 'draw 2' LIMIT 4
        )
        """,
        name=experiment.name,
    )

    stage = read_stage(sweep.db, experiment)

    assert stage.to_submit is None
    assert not stage.is_over
    assert f"sweepbench retry {experiment.name}" in " ".join(stage.notes)


@pytest.mark.parametrize(
    ("tasks", "counts", "message"),
    [(3, [1, 7], "needs 8 tasks or more"), (8, [1, 2], "has only one at 2 domains")],
)
def test_an_ablation_that_could_show_nothing_is_refused(sweep, tasks, counts, message):
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(tasks, distractors=POOL, domain_counts=counts)

    with pytest.raises(SweepbenchError, match=message):
        prepared(sweep)


def test_a_person_sees_the_estimate_and_may_decline(sweep, monkeypatch, capsys):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, {"price": {"input": 1, "output": 1}}, **SETTINGS)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))

    with pytest.raises(typer.Exit):
        _ablate(sweep.db, Side(sweep.name), None, SweepOptions(), asks=True)

    said = capsys.readouterr().err
    assert said.index("Estimated cost in all: $0.") < said.index("Run it?")
    assert prepared(sweep).name not in sweeps.all_names(sweep.db)


def test_a_sweep_that_does_not_fall_has_nothing_to_ablate(sweep):
    sweep.run(2, **SETTINGS)

    assert prepare_ablation(sweep.db, Side(sweep.name)) is None
