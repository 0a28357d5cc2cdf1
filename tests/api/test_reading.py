"""The functions of the Python API that read stored sweeps, and tasks given inline."""

import json
from dataclasses import FrozenInstanceError

import pytest

import sweepbench
from sweepbench.cli.keeping import archive
from sweepbench.loading.load import load_study, study_from_mapping
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep

TASKS = [{"task_id": f"q{n}", "prompt": f"Say {n}.", "expected_tool_calls": []} for n in range(3)]


@pytest.fixture
def stored(db, servers, monkeypatch, tmp_path):
    """In `old` both models pass every task. In `new`, `small` fails them all."""
    monkeypatch.chdir(tmp_path)
    for name, value in servers.environment().items():
        monkeypatch.setenv(name, value)
    for name, small in (("old", "P"), ("new", "F")):
        runs = [
            runs_of(f"t{n}", letter, model=model)[0]
            for model, letter in (("big", "P"), ("small", small))
            for n in range(10)
        ]
        job_ids = store_sweep(db, name, runs)
    return job_ids


def test_sweeps_are_listed_compared_and_opened(stored):
    new, old = sweepbench.list_sweeps()
    assert (new.sweep, new.passed, old.sweep, old.passed) == ("new", 10, "old", 20)
    comparison = sweepbench.compare(old, sweepbench.status("new"))
    assert [gap.difference for gap in comparison.gaps] == [-0.5, 0, -1]
    trace = sweepbench.trace(comparison.flips[0].failed_job_id)
    assert (trace.sweep, trace.cell.model, trace.outcome) == ("new", "small", "failed")
    [gap] = sweepbench.compare("new", where_a={"model": "small"}, where_b={"model": "big"}).gaps
    assert (gap.difference, gap.significant) == (1, True)
    with pytest.raises(FrozenInstanceError):
        gap.difference = 0
    with pytest.raises(sweepbench.SweepbenchError, match="'new'"):
        sweepbench.report("nwe")


def test_a_fall_from_a_baseline_is_explained(stored):
    explained = sweepbench.explain("new", baseline="old", where={"model": "small"})
    assert [change.is_significant_fall for change in explained.changes] == [True]
    assert "10 of 10 runs" in explained.breakdowns[0].headline and explained.culprits == []


def test_a_check_is_false_on_a_breach_and_on_an_incomplete_sweep(stored, db):
    assert sweepbench.check("old", min_pass_rate=1, max_cost_usd=0.01)
    assert not sweepbench.check("old", max_cost_usd=0.009)
    rises = sweepbench.check("old", baseline="new", max_cost_rise=0).findings
    assert [found.value for found in rises if found.gate == "max_cost_rise"] == [0, 0]
    breached = sweepbench.check("new", min_pass_rate=0.5)
    assert not breached and [found.cell.model for found in breached.breaches] == ["small"]
    store_sweep(db, "partial", runs_of("t", "PE"))
    partial = sweepbench.check("partial", min_pass_rate=0.5)
    assert not partial and not partial.breaches


@pytest.mark.slow
def test_an_archive_stands_in_for_a_name(stored, servers, tmp_path):
    invoke(archive, servers, "old", "--out", path := tmp_path / "old.zip")
    assert not sweepbench.check("new", baseline=path)
    assert sweepbench.compare(path, "new").gaps[0].difference == -0.5
    report = sweepbench.report(path, html="page.html")
    assert report.findings == sweepbench.report("old").findings
    assert report.headline.startswith("The data cannot choose between big, which passes 100%")
    assert report.choice is None and [cell["pass_rate"] for cell in report.cells] == [1, 1]
    assert "The data cannot choose" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert len(sweepbench.list_sweeps()) == 2


def test_inline_tasks_are_the_tasks_that_a_file_gives(tmp_path):
    (tmp_path / "quiz.json").write_text(json.dumps(TASKS))
    entry = {"name": "quiz", "tags": ["easy"]}
    spec = {"models": ["sim/dry"], "datasets": [entry | {"tasks": TASKS}]}
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))
    in_file = study_from_mapping(spec | {"datasets": [entry | {"path": "quiz.json"}]}, tmp_path)
    assert study_from_mapping(spec, tmp_path).datasets == in_file.datasets
    assert load_study(tmp_path / "spec.yaml").datasets == in_file.datasets
    assert sweepbench.plan(spec).jobs == 3


@pytest.mark.parametrize(
    ("entry", "where", "what"),
    [
        ({"tasks": []}, "tasks", "must list tasks"),
        ({"tasks": "quiz.json"}, "tasks", "A file goes under `path`"),
        ({"tasks": TASKS, "path": "quiz.json"}, "path", "Keep one of them"),
        ({"tasks": [TASKS[0], TASKS[0]]}, "tasks[1]", "q0"),
        ({"tasks": [TASKS[0], TASKS[1] | {"match": "odd"}]}, "tasks[1].match", "odd"),
        ({"tasks": [{"prompt": "Say 1."}]}, "tasks[0]", "task_id"),
    ],
)
def test_a_mistake_in_inline_tasks_is_placed(entry, where, what):
    with pytest.raises(sweepbench.InputError) as raised:
        sweepbench.plan({"models": ["sim/dry"], "datasets": [entry]})
    [problem] = raised.value.problems
    assert problem.where == f"spec: datasets[0].{where}" and what in problem.what
