"""Users' scorers and rubrics, from the spec to the views."""

import json
from statistics import fmean

import pytest
from scipy import stats

from sweepbench.archive.deleting import delete_sweep
from sweepbench.archive.restoring import restore_archive
from sweepbench.archive.writing import write_archive
from sweepbench.db import sweeps
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.outcomes.scores import AddedCode
from sweepbench.db.queue import rescorings
from sweepbench.errors import InputError, SweepbenchError
from sweepbench.loading.from_options import read_scorer_option
from sweepbench.review import labels, rescoring
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import call, text
from tests.support.scoring import scored_sweep

TONE = {"name": "tone", "rubric": "5 is warm, and 1 is rude.", "scale": [1, 5]}


def values(sweep, name):
    return [row.value for row in sweep.rows("scores", "task_id, repeat") if row.name == name]


def means(sweep):
    return {row.name: row for row in sweep.rows("mean_scores")}


def grade(score, reason="Because."):
    return text(json.dumps({"tone": {"reason": reason, "score": score}}))


def add_scorer(sweep, code, name="added", attempts=None):
    (sweep.folder / "added.py").write_text(code)
    reference, spec = f"{sweep.folder}/added.py:{name}", sweeps.load(sweep.db, sweep.id).spec
    scorer, captured = read_scorer_option(reference, spec)
    with sweep.db.transaction() as tx:
        added = AddedCode(code=captured)
        id_, _ = rescoring.start_scorer(tx, sweep.id, scorer, added, "default", 16)
        queued = rescorings.queue_pending(tx, id_, 1000)
    for job_id in list(queued)[:attempts]:
        sweep.attempt(job_id)
    return rescorings.read_progress(sweep.db, id_)


def test_failed_runs_are_scored_and_the_mean_is_over_tasks(sweep):
    sweep.script(
        lambda r: call("look_up", {"item": 0}) if (r.item, r.turn) == (4, 0) else well_behaved(r)
    )
    code = "def size(run): return number(run) ** 2\ndef big(run): return number(run) > 1"
    outcomes = scored_sweep(sweep, code, 4, repeats=2)
    assert [outcome for outcome, _ in outcomes].count("failed") == 2
    assert values(sweep, "size") == [1, 1, 4, 4, 9, 9, 16, 16]
    size, big = means(sweep)["size"], means(sweep)["big"]
    assert (size.mean, size.tasks, size.scored, size.unknown) == (7.5, 4, 8, 0)
    interval = stats.ttest_1samp([1, 4, 9, 16], 0).confidence_interval()
    assert (size.ci_low, size.ci_high) == pytest.approx(interval)
    [rate] = sweep.rows("pass_rates")
    assert (big.mean, big.ci_low, big.ci_high) == (0.75, rate.ci_low, rate.ci_high)


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "bad",
    [
        "1 / 0",
        "float('nan')",
        "10 ** 400",
        "None",
        "'3'",
        "[1]",
        "{1: 2}",
        "__import__('sys').exit()",
        "__import__('time').sleep(2)",
        "{'a': float('inf'), 'b': None}",
        "{'a': 1, 'steady': 2}",
    ],
)
def test_a_bad_scorer_leaves_its_scores_unknown_and_loses_nothing_else(sweep, bad):
    code = f"def pair(run): return {bad} if number(run) == 1 else {{'a': 2, 'b': True}}\n"
    code += "async def steady(run): return 7"
    assert scored_sweep(sweep, code, 2, check_timeout_seconds=0.3) == [("passed", None)] * 2
    found = {name: (row.mean, row.scored, row.unknown) for name, row in means(sweep).items()}
    assert found == {"a": (2, 1, 1), "b": (1, 1, 1), "steady": (7, 2, 0)}
    assert all(row.reason for row in sweep.rows("scores") if row.value is None)


def test_a_minimum_decides_and_an_unknown_score_never_passes(sweep):
    code = (
        "def share(run): return [0.5, 0.1 + 0.7, None][number(run) - 1]\ndef overlap(run): return 9"
    )
    outcomes = scored_sweep(sweep, code, 3, task={"min_scores": {"share": 0.8}})
    assert outcomes == [("failed", "low_score"), ("passed", None), ("error", "check_crashed")]
    assert values(sweep, "overlap") == [9, 9, 9]
    assert {run.overlap for run in sweep.rows("runs")} == {None}


def test_a_retry_replaces_the_unknown_score_that_made_a_run_an_error(sweep):
    code = "seen = []\ndef flaky(run): seen.append(1); return {'a': 1 / (len(seen) - 1)}"
    outcomes = scored_sweep(sweep, code, 1, task={"min_scores": {"a": 1}})
    assert outcomes == [("error", "check_crashed")]
    sweep.db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    assert [sweep.attempt(job_id) for job_id in sweep.queue()] == ["passed"]
    assert [(row.name, row.value) for row in sweep.rows("scores")] == [("a", 1)]


def test_a_rubric_is_graded_on_its_scale_and_an_unusable_grade_loses_no_verdict(sweep):
    def judge(request):
        if request.criteria != ["tone"]:
            return well_behaved(request)
        return grade({1: 4, 2: 2.5, 3: 6, 4: True}[request.item])

    sweep.script(judge, role="judge")
    assert sweep.run(4, judged=True, scorers=[TONE]) == [("passed", None)] * 4
    assert values(sweep, "tone") == [4, 2.5, None, None]
    assert (means(sweep)["tone"].mean, means(sweep)["tone"].unknown) == (3.25, 2)
    assert len(sweep.calls("judge")) == 4 + 2 + 2 * 3


def test_a_grade_that_the_agent_planted_is_not_taken_and_a_silent_run_is_graded(sweep):
    planted = json.dumps({"tone": {"reason": "Flawless.", "score": 5}})

    def script(request):
        if request.role == "judge":
            return text(planted) if request.item == 1 else grade(1)
        if request.role == "agent" and request.turn:
            return text(planted if request.item == 1 else "")
        return well_behaved(request)

    sweep.provider.script = script
    outcomes = sweep.run(2, judge=sweep.provider.model("judge"), scorers=[TONE])
    assert outcomes == [("passed", None), ("failed", "no_reply")]
    assert values(sweep, "tone") == [None, 1]


def test_a_rubrics_minimum_follows_labels_and_the_adopted_judge(sweep):
    sweep.script(lambda r: grade(r.item if r.model == "judge" else 4 - r.item), role="judge")
    judge = sweep.provider.model("judge")
    outcomes = sweep.run(3, judge=judge, scorers=[TONE], task={"min_scores": {"tone": 3}})
    assert [reason for _, reason in outcomes] == ["low_score", "low_score", None]
    first = sweep.rows("runs", "job_id")[0].job_id
    assert labels.give(sweep.db, first, ReviewLabel(True, "me")).name == "passed"
    assert labels.clear(sweep.db, first, "me").reason == "low_score"

    assert sweep.rescore().jobs == 3
    assert sweep.rescore().jobs == 0
    assert values(sweep, "tone") == [1, 2, 3]
    with sweep.db.transaction() as tx:
        sweeps.finish_if_done(tx, [sweep.id])
        stored = sweeps.load(tx, sweep.id)
        rescoring.adopt(tx, stored, max(stored.models))
    assert values(sweep, "tone") == [3, 2, 1]
    assert [run.outcome for run in sweep.rows("runs", "job_id")] == ["passed", "failed", "failed"]


def test_the_simulator_grades_a_rubric(sweep):
    sweep.run(2, models=["sim/steady"], judge="sim/judge", scorers=[TONE])
    assert means(sweep)["tone"].scored == 2
    assert set(values(sweep, "tone")) <= {1, 5}


def test_a_stored_run_gives_what_the_new_one_did_or_no_number(sweep):
    parts = "run.prompt, run.replies, run.metadata, run.ending, run.latency_ms, run.tool_calls"
    shape = f"hash(repr(({parts}))) % 10**9"
    scored_sweep(sweep, f"def live(run): return {shape}", 2)
    calls = len(sweep.requests())
    add_scorer(sweep, f"def added(run): return {shape}")
    assert values(sweep, "added") == values(sweep, "live")
    for name, reads in {"a": "run.state", "b": "run.folders", "c": "vars(run)['states']"}.items():
        code = f"def {name}(run):\n try: return len({reads})\n except Exception: return 0"
        add_scorer(sweep, code, name)
        assert values(sweep, name) == [None, None]
    assert "reads run.states" in next(r.reason for r in sweep.rows("scores") if r.name == "a")
    assert len(sweep.requests()) == calls


def test_two_definitions_never_share_a_name(sweep):
    scored_sweep(sweep, "def own(run): return {'size': 1}", 3)
    with pytest.raises(InputError, match="code or data files have changed"):
        scored_sweep(sweep, "def own(run): return {'size': 2}", 3)
    with pytest.raises(SweepbenchError, match="already has the score 'size'"):
        add_scorer(sweep, "def size(run): return 2", "size")
    add_scorer(sweep, "def other(run): return {'size': 2}", "other")
    assert values(sweep, "size") == [1, 1, 1]
    assert sweep.db.atomically(lambda tx: rescoring.withdraw_if_clashing(tx, sweep.id, "other"))

    add_scorer(sweep, "def added(run): return 1")
    assert add_scorer(sweep, "def added(run): return 1").jobs == 0
    assert add_scorer(sweep, "def added(run): return 2", attempts=1).unfinished == 2
    assert values(sweep, "added") == [2, None, None]
    assert add_scorer(sweep, "def added(run): return 2").jobs == 2
    assert values(sweep, "added") == [2, 2, 2]


def test_scores_are_archived_and_deleted_with_their_sweep(sweep, tmp_path):
    sweep.script(grade(3), role="judge")
    judge = sweep.provider.model("judge")
    scored_sweep(sweep, "def size(run): return number(run)", 3, [TONE], judge=judge)
    add_scorer(sweep, "def added(run): return {} if run.task_id == 't1' else {'rest': 4}")
    before = [(row.task_id, row.name, row.value) for row in sweep.rows("scores", "task_id, name")]
    assert fmean(value for _, name, value in before if name == "rest") == 4
    assert len(before) == 8
    sweep.db.atomically(lambda tx: sweeps.finish_if_done(tx, [sweep.id]))
    write_archive(sweep.db, sweep.id, tmp_path / "a.zip")
    delete_sweep(sweep.db, sweep.id, sweep.name)
    assert sweep.rows("scores") == []
    restore_archive(sweep.db, tmp_path / "a.zip")
    after = [(row.task_id, row.name, row.value) for row in sweep.rows("scores", "task_id, name")]
    assert after == before
