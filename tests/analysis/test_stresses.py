"""Faults and wordings in the views, the report, comparisons, reuse and archives."""

import pytest

from sweepbench.analysis.comparing.pairing import pair_sides
from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.explaining.explanation import diagnose
from sweepbench.analysis.gating.baseline import missing_evidence
from sweepbench.analysis.gating.gates import Gates
from sweepbench.analysis.trace import read_trace
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.gating.checked import check
from sweepbench.render.html.page import report_body
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.stresses import stress_tables
from sweepbench.render.trace import describe
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.reuse import find_reuse
from sweepbench.scheduler.planning.submit import submit
from tests.search.harness import Sweep, race
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import call
from tests.support.stress import persistent

FAULTS = {"tool_faults": {"calm": None, "flaky": {"kind": "error", "rate": 0.5}}}
WORDED = {"task": {"paraphrases": ["Count them.", "Tell me the number."]}}
WORDINGS = WORDED | {"axes": {"paraphrase": {"plain": 0, "terse": 1, "wordy": 2}}}


def three_ways(request):
    """By the task: tries again, carries on, or tries again and also makes a wrong call."""
    if request.item % 3 == 2 and request.turn == 2:
        return call("look_up", {"item": 0})
    return (well_behaved if request.item % 3 == 1 else persistent)(request)


def test_the_view_and_the_report_say_what_a_fault_did(sweep):
    sweep.script(three_ways)
    sweep.run(15, axes=FAULTS)
    runs = [run for run in sweep.rows("runs") if run.axes["tool_faults"] == "flaky"]
    hit = [run for run in runs if run.faults_injected]
    unrecovered = [run for run in hit if run.unrecovered_failure]
    recovered = [run for run in hit if run.outcome == "passed"]
    counts = (len(hit), len(recovered), len(hit) - len(recovered + unrecovered), len(unrecovered))
    assert all(counts)

    [row] = sweep.rows("fault_effects")
    [effect] = (overview := describe_sweep(sweep.db, sweep.name)).faults
    causes = {subject.what for failure in overview.failures for subject in failure.subjects}
    assert "carries on after a fault in look_up" in causes
    sides = (Side(sweep.name, axes=(("tool_faults", label),)) for label in ("flaky", "calm"))
    [gap] = compare(sweep.db, *sides).gaps
    fall = sum(run.outcome == "failed" for run in runs) / 15
    for found in (row, effect):
        assert (found.hit, found.recovered, found.failed, found.unrecovered) == counts
        assert (found.tasks, found.scored, found.pass_rate_without) == (15, 15, 1)
        figures = (found.fall, found.fall_low, found.fall_high)
        assert figures == pytest.approx((fall, gap.ci_low, gap.ci_high))

    [change] = diagnose(sweep.db, Side(sweep.name)).changes
    assert change.difference.value == pytest.approx(-fall)

    for view in ("tool_failures", "metrics_by_task_class"):
        assert {row.tool_failure_rate for row in sweep.rows(view)} == {0}
    injected = [call for call in sweep.rows("tool_calls") if call.fault == "error"]
    assert len(injected) == sum(run.faults_injected for run in hit)
    said = str(describe(read_trace(sweep.db, row.example_job_id)))
    assert "injected fault (error)" in said
    assert "the tool did not run" in said


@pytest.mark.slow
def test_every_model_meets_the_same_faults_and_each_repeat_its_own(sweep):
    models = [sweep.provider.model(name) for name in "ab"]
    sweep.run(
        4, models=models, repeats=3, axes={"tool_faults": {"f": FAULTS["tool_faults"]["flaky"]}}
    )
    hit = [(r.model, r.task_id, r.repeat) for r in sweep.rows("runs") if r.faults_injected]
    of_a, of_b = ({job[1:] for job in hit if job[0] == name} for name in "ab")
    assert of_a == of_b
    assert len(of_a) % 3 or len({task for task, _ in of_a}) * 3 > len(of_a)
    assert {(row.fall, row.fall_low) for row in sweep.rows("fault_effects")} == {(None, None)}


@pytest.mark.slow
def test_reuse_follows_the_fault_and_not_its_label(sweep):
    sweep.script(persistent)
    outcomes = [outcome for outcome, _ in sweep.run(4, axes=FAULTS)]
    sent, spec = len(sweep.requests()), sweep.folder / "spec.yaml"

    def planned(old, new):
        spec.write_text(spec.read_text().replace(old, new))
        return make_plan(load_study(spec, Overrides(name=f"{sweep.name}-2", reuse=sweep.name)))

    plan = planned("calm", "still")
    assert find_reuse(sweep.db, plan).runs == 8
    sweep.id = submit(sweep.db, plan).sweep_id
    sweep.probe()
    assert sorted(map(sweep.attempt, sweep.queue())) == sorted(outcomes)
    assert len(sweep.requests()) == sent
    assert find_reuse(sweep.db, planned("rate: 0.5", "rate: 0.9")).runs == 4


def by_task(share):
    return lambda run: "passed" if int(run.task_id[1:]) % 10 < share else "failed"


def test_wordings_narrow_no_interval(db, tmp_path):
    """Every wording of a task ends alike here, so three say no more than one does."""

    def figures(name, **spec):
        before, after = (Sweep(db, tmp_path, f"{name}-{side}") for side in "ab")
        before.run(by_task(8), tasks=20, repeats=1, **spec)
        after.run(by_task(6), tasks=20, repeats=1, **spec)
        gap = compare(db, Side(before.name), Side(after.name)).gaps[0]
        checked = check(db, after.name, Gates(baseline=before.name))
        return (
            set(after.rows("pass_rates", "tasks, ci_low, ci_high")),
            (gap.tasks, gap.ci_low, gap.ci_high, gap.p_value),
            checked.totals.tasks,
        )

    once = figures("once", **WORDED)
    assert figures("thrice", **WORDINGS) == once
    [(_, *interval)] = once[0]
    [effect] = (overview := describe_sweep(db, "thrice-b")).wordings
    for rate in (overview.choice.leader.rate, effect.on_every_wording, *effect.by_wording.values()):
        assert [rate.low, rate.high] == pytest.approx(interval)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("edit", "paired"),
    [
        ({"task": {"paraphrases": ["Count them.", "What number?"]}}, {"plain", "terse"}),
        ({"axes": {"paraphrase": {"plain": 0, "terse": 2, "wordy": 1}}}, {"plain"}),
    ],
)
def test_an_edited_wording_is_not_paired_with_the_baselines(db, tmp_path, edit, paired):
    before, after = (Sweep(db, tmp_path, f"edited{len(paired)}-{side}") for side in "ab")
    before.run(by_task(8), tasks=10, repeats=1, **WORDINGS)
    after.run(by_task(8), tasks=10, repeats=1, **WORDINGS | edit)
    pairing = pair_sides(*(read_side(db, Side(sweep.name)) for sweep in (before, after)))
    assert {match.cell_b["paraphrase"] for match in pairing.matches if match.paired} == paired
    assert {result.status for result in missing_evidence(pairing)} == {"unknown"}
    sides = (Side(after.name, axes=(("paraphrase", label),)) for label in ("plain", "wordy"))
    assert compare(db, *sides).gaps[0].tasks == 10


def test_the_report_names_the_tasks_that_depend_on_their_wording(db, tmp_path):
    def outcome(run):
        is_hard = (run.task_id, run.axes["paraphrase"]) in (("t1", "terse"), ("t2", "wordy"))
        is_noise = (run.task_id, run.axes["paraphrase"], run.repeat) == ("t3", "plain", 1)
        return "failed" if is_hard or is_noise or run.task_id == "t4" else "passed"

    sweep = Sweep(db, tmp_path)
    sweep.run(outcome, tasks=10, **WORDINGS)
    [effect] = (overview := describe_sweep(db, sweep.name)).wordings
    rates = {label: rate.value for label, rate in effect.by_wording.items()}
    assert rates == {"plain": 0.85, "terse": 0.8, "wordy": 0.8}
    assert effect.on_every_wording.value == 0.65
    assert [task.task_id for task in effect.sensitive] == ["t1", "t2"]
    # Two failures in six runs fall on one wording with a chance of 1 in 5.
    assert effect.sensitive_by_chance == pytest.approx(0.4, abs=0.06)
    shown = [(row.name, row.figures) for row in stress_tables(overview)[-1].rows]
    assert shown == [("t1 (a)", ["2/2", "0/2", "2/2"]), ("t2 (a)", ["2/2", "2/2", "0/2"])]
    assert "t2 (a)" in report_body(db, sweep.name, trace_url="/jobs/{job}")
    prompts = sweep.rows("runs", "DISTINCT axes ->> 'paraphrase', prompt")
    assert {("terse", "Count them."), ("plain", "How many of item 1 are there?")} < set(prompts)


@pytest.mark.sample(1)
@pytest.mark.parametrize(("tasks", "standings"), [(2, {"contender"}), (30, {"best", "dropped"})])
def test_a_race_counts_tasks_and_not_their_wordings(db, tmp_path, tasks, standings):
    sweep = Sweep(db, tmp_path)
    outcome = {"a": "passed", "b": "failed"}
    sweep.run(lambda run: outcome[run.model], tasks=tasks, **race("a", "b"), **WORDINGS)
    rows = sweep.rows("standings", "DISTINCT model, standing")
    assert (len(rows), {standing for _, standing in rows}) == (2, standings)
    [answer] = describe_sweep(db, sweep.name).answers
    assert "passes 100% with paraphrase plain" in answer.evidence
    assert answer.claim.startswith("a is the best" if tasks == 30 else "a leads")


@pytest.mark.slow
def test_each_fault_has_a_race_of_its_own(db, tmp_path):
    def outcome(run):
        return "passed" if (run.model == "a") == (run.axes["tool_faults"] == "calm") else "failed"

    sweep = Sweep(db, tmp_path)
    sweep.run(outcome, **race("a", "b"), axes=FAULTS)
    claims = [answer.claim for answer in describe_sweep(db, sweep.name).answers]
    assert [claim.partition(" is the best")[0] for claim in claims] == [
        *("a (tool faults calm)", "b (tool faults flaky)")
    ]
