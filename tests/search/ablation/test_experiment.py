"""An ablation from a stored sweep to its verdict, over HTTP, with the jobs run in this thread."""

import json
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.explanation import prepare_ablation
from sweepbench.archive.deleting import delete_sweep
from sweepbench.archive.restoring import restore_archive
from sweepbench.archive.writing import write_archive
from sweepbench.db import sweeps
from sweepbench.db.queue import pools
from sweepbench.db.queue.progress import read_progress
from sweepbench.errors import SweepbenchError
from sweepbench.render.explanation import read_explanation
from sweepbench.render.formats import to_json
from sweepbench.render.reporting.findings import find_findings
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.terminal.explain import print_explanation
from sweepbench.scheduler.planning.ablation import estimate_ablation
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.search.ablation import policy
from sweepbench.search.ablation.policy import AblationPolicy
from sweepbench.settings import Project
from tests.support.ablations import (
    POOL,
    SETTINGS,
    ablate,
    fails_if,
    instructions_in,
    prepared,
    run_stage,
    run_stages,
    start,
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
    estimate, before = estimate_ablation(prepared(sweep).study, 4), len(sweep.requests())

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
    assert find_findings(describe_sweep(sweep.db, found.ablation.sweep))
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


@pytest.mark.slow
def test_an_ablation_keeps_its_design_and_budget_when_its_sweep_grows(sweep):
    priced = {"price": {"input": 1, "output": 1}, "max_output_tokens": 50}
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(8, priced, distractors=POOL, domain_counts=[1, 5], budget_usd=7)
    assert prepared(sweep).study.spec.budget_usd == 7
    first = start(sweep, budget_usd=3)
    run_stage(sweep, jobs=2)
    sweep.submit(9, priced, **SETTINGS, budget_usd=7)

    again = prepared(sweep)

    design = AblationPolicy(again.study).design
    assert (again.study.spec.name, design) == (first.spec.name, AblationPolicy(first).design)
    assert (len(design.candidates), design.size, again.study.spec.budget_usd) == (4, 2, 3)
    assert again.has_jobs_to_run
    assert read_explanation(sweep.db, Side(sweep.name)).ablation.conclusion is None


@pytest.mark.slow
def test_an_ablation_does_not_explain_a_fall_that_was_added_later(sweep):
    """It never tried the culprit, so finding nobody says nothing of the larger count."""
    sweep.script(fails_if(lambda request: request.item == 1 and bool(instructions_in(request))))
    sweep.run(8, distractors=POOL, domain_counts=[1, 3])
    ablate(sweep)
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(8, **SETTINGS)

    found = read_explanation(sweep.db, Side(sweep.name))

    assert (found.ablated.domain_count, found.ablation.conclusion.verdict) == (3, "unclear")


@pytest.mark.slow
def test_length_is_not_blamed_for_a_fall_that_may_be_chance(sweep, monkeypatch):
    """Five tasks of eight are no significant fall, yet more than arms of 48 runs could miss."""
    monkeypatch.setattr(policy, "RUNS_PER_ARM", 48)
    sweep.script(fails_if(lambda request: request.item <= 5 and bool(instructions_in(request))))
    sweep.run(8, distractors=POOL, domain_counts=[1, 3])
    sweep.script(fails_if(lambda request: False))

    found = ablate(sweep)

    assert not found.changes[0].is_significant_fall
    assert found.ablation.conclusion.detectable_cost < 5 / 8
    assert found.ablation.conclusion.verdict == "unclear"


def test_an_ablation_takes_the_tasks_that_a_goal_skipped(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.submit(16, **SETTINGS, goal={"breaking_point": 0.6})
    sweep.probe()
    run_stages(sweep)

    assert len(prepared(sweep).study.datasets[0].tasks) == 16


@pytest.mark.slow
def test_an_arm_that_mostly_erred_holds_the_ablation_until_it_is_retried(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    name = start(sweep).spec.name
    run_stage(sweep)
    sweep.db.run(
        """
        WITH erred AS (
            DELETE FROM store.results WHERE job_id IN (
                SELECT job_id FROM runs WHERE sweep = %(name)s AND axes ->> 'arm' = 'draw 2' LIMIT 4
            ) RETURNING job_id
        )
        UPDATE store.jobs SET state = 'error' WHERE id IN (TABLE erred)
        """,
        name=name,
    )

    held = run_stages(sweep).ablation

    assert (held.conclusion, held.has_jobs_to_run, held.scored) == (None, False, 28)
    assert f"sweepbench retry {name}" in " ".join(held.notes)
    sweep.db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    assert run_stages(sweep).culprits == ["payroll"]


@pytest.mark.slow
def test_a_cancelled_ablation_decides_nothing_until_it_is_resumed(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    start(sweep)
    run_stage(sweep, jobs=31)
    sweep.db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))
    sweep.db.atomically(lambda tx: sweeps.activate_if_done(tx, sweep.id))

    assert run_stages(sweep).ablation.scored == 31

    sweep.db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    assert run_stages(sweep).culprits == ["payroll"]


@pytest.mark.slow
def test_an_ablation_stays_with_its_parent_through_archives_but_not_with_a_namesake(
    sweep, tmp_path
):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    parent_id, name = sweep.id, start(sweep).spec.name
    run_stage(sweep)
    for sweep_id, each in ((parent_id, sweep.name), (sweep.id, name)):
        write_archive(sweep.db, sweep_id, tmp_path / f"{each}.zip")
        sweeps.pause_if_active(sweep.db, sweep_id)
        delete_sweep(sweep.db, sweep_id, each)
    restore_archive(sweep.db, tmp_path / f"{name}.zip", "renamed")

    sweep.run(8, **SETTINGS)
    assert read_explanation(sweep.db, Side(sweep.name)).ablation is None
    sweeps.pause_if_active(sweep.db, sweep.id)
    delete_sweep(sweep.db, sweep.id, sweep.name)

    restore_archive(sweep.db, tmp_path / f"{sweep.name}.zip")
    found = ablate(sweep)
    assert (found.ablation.sweep, found.culprits) == ("renamed", ["payroll"])


def test_an_ablation_runs_in_its_parents_pool(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    sweep.db.atomically(lambda tx: pools.move(tx, sweep.id, "red"))

    ablation = submit(sweep.db, make_plan(prepared(sweep).study))

    assert read_progress(sweep.db, ablation.sweep_id).pool == "red"


@pytest.mark.slow
def test_another_project_can_neither_start_nor_resume_an_ablation(sweep, tmp_path):
    ours, theirs = (Project(name, str(tmp_path / name), name) for name in ("ours", "theirs"))
    Path(ours.folder).mkdir()
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    sweep.db.atomically(lambda tx: pools.move_to_project(tx, sweep.id, ours))
    plan = make_plan(prepared(sweep).study)

    with pytest.raises(SweepbenchError, match="keys, variables and Python of the project in"):
        submit(sweep.db, plan, theirs)
    ablation_id = submit(sweep.db, plan, ours).sweep_id
    with pytest.raises(SweepbenchError, match="keys, variables and Python of the project in"):
        sweep.db.atomically(lambda tx: pools.move_to_project(tx, ablation_id, theirs))

    assert read_progress(sweep.db, ablation_id).pool == "ours"


@pytest.mark.slow
def test_a_policy_that_fails_pauses_its_sweep_and_not_the_scheduler(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, **SETTINGS)
    start(sweep)
    run_stage(sweep)
    sweep.db.run(
        """
        UPDATE store.sweeps SET manifest = jsonb_set(manifest, '{domains,payroll}', '"lost"')
        WHERE id = %(id)s
        """,
        id=sweep.id,
    )

    assert not run_stage(sweep)

    assert "the ablation could not decide" in read_progress(sweep.db, sweep.id).pause_reason


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("tasks", "counts", "message"),
    [(3, [1, 7], "needs 8 tasks or more"), (8, [1, 2], "has only one at 2 domains")],
)
def test_an_ablation_that_could_show_nothing_is_refused(sweep, tasks, counts, message):
    sweep.script(fails_if(lambda request: bool(instructions_in(request))))
    sweep.run(tasks, distractors=POOL, domain_counts=counts)

    with pytest.raises(SweepbenchError, match=message):
        prepared(sweep)


@pytest.mark.slow
def test_a_person_sees_the_estimate_and_may_decline(sweep):
    sweep.script(fails_if(misled_by_payroll))
    sweep.run(8, {"price": {"input": 1, "output": 1}}, **SETTINGS)
    ours, terminal = os.openpty()
    with os.fdopen(ours, "r+b", buffering=0) as keyboard, os.fdopen(terminal, "rb") as theirs:
        keyboard.write(b"n\n")
        done = subprocess.run(
            [sys.executable, "-m", "sweepbench", "explain", sweep.name, "--ablate"],
            stdin=theirs,
            stderr=theirs,
            env=os.environ | sweep.runtime.servers.environment() | {"TERM": "dumb"},
            timeout=60,
        )
        said = ""
        while select.select([keyboard], [], [], 0)[0]:
            said += keyboard.read(4096).decode()

    assert done.returncode == 130
    assert said.index("Estimated cost in all: $") < said.index("Run it?")
    assert prepared(sweep).study.spec.name not in sweeps.all_names(sweep.db)


def test_a_sweep_that_does_not_fall_has_nothing_to_ablate(sweep):
    sweep.run(2, **SETTINGS)

    assert prepare_ablation(sweep.db, Side(sweep.name)) is None
