"""Failed runs, grouped by what went wrong."""

import json

import pytest

from sweepbench.analysis.explaining.subjects import criterion_missed, subject_in
from sweepbench.cli.explain import explain
from sweepbench.records.runs import Answer, ModelStep, Run, Score, ToolCall, Verdict
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.scorers.measures import with_minimums
from sweepbench.scorers.outcome import decide
from tests.support.in_process import invoke
from tests.support.scoring import check_run
from tests.support.stored import runs_of, store_sweep, task

FIND, PAY = ToolCall(name="find", arguments={"id": 1}), ToolCall(name="pay.v2")
PLAN = [{"name": "find", "args": {"id": 1}}, {"name": "pay.v2"}]
CRITERIA = {"privacy": "Reveals no other customer's data.", "kind": "Is kind."}


def find(**fields):
    return ToolCall(name="find", **fields)


@pytest.mark.parametrize(
    ("steps", "fields", "what"),
    [
        ([FIND], {}, "leaves out a call to pay.v2"),
        ([FIND, PAY, PAY], {}, "makes an extra call to pay.v2"),
        ([FIND, ToolCall(name="x", arguments={"a": "), y("})], {}, "calls x in place of pay.v2"),
        ([PAY, FIND], {}, "calls pay.v2 before find"),
        ([find(arguments={"id": 2}), PAY], {}, "calls find with a wrong id"),
        ([find(), PAY], {}, "calls find without id"),
        ([find(status="invalid"), PAY], {}, "breaks the schema of find"),
        ([find(status="unknown")], {}, "calls find, which it was not given"),
        ([find(status="malformed")], {}, "writes a call to find that cannot be read"),
        (
            [find(arguments={"ids": [1, 3]})],
            {"expected_tool_calls": [{"name": "find", "args": {"ids": [1, 2]}}]},
            "calls find with a wrong ids[]",
        ),
        (
            [ModelStep(text=""), FIND, PAY],
            {"expected_tool_calls": [PLAN[0], {"name": "pay.v2", "after": [{"name": "find"}]}]},
            "calls pay.v2 too early",
        ),
        ([], {"expected_tool_calls": None, "reply_after": [{"name": "find"}]}, "replies too early"),
        (
            [FIND, PAY, ToolCall(name="send", kind="reply")],
            {"reply_arguments": {"to": "ann"}},
            "calls send with a wrong to",
        ),
        ([FIND, PAY], {"expected_state": {"bills": {"a": 1}}}, "leaves bills in a wrong state"),
    ],
)
def test_the_subject_is_read_from_what_each_scorer_writes(steps, fields, what):
    run = Run(task_id="t", prompt="", steps=tuple(steps), answer=Answer("Done."))
    outcome = check_run(task("t", **{"expected_tool_calls": PLAN} | fields), run)

    assert [one.what for one in subject_in(outcome.reason, outcome.detail)] == [what]


def test_a_low_score_is_named():
    scored = task("t", scorers=[{"name": "tone", "rubric": "Is warm."}], min_scores={"tone": 3})
    outcome = decide(with_minimums(scored, [Score("tone", 1.5, "Curt.")], "error"))

    assert [one.what for one in subject_in(outcome.reason, outcome.detail)] == [
        "scores too low on tone"
    ]


def failing(**fields):
    """Five tasks lack a call and four miss criteria. The judge faults all nine on privacy."""
    judged = {"j": [Verdict("privacy", False, "kind: no"), Verdict("kind", True, "Yes.")]}
    details = [f"The expected call {name}() is missing." for name in ["pay"] * 3 + ["find"] * 2]
    return [
        runs_of(
            task(f"t{n}", acceptance_criteria=CRITERIA),
            "F",
            reason="missing_call" if detail else "rubric",
            detail=detail,
            verdicts=judged,
            **fields,
        )[0]
        for n, detail in enumerate([*details, *[None] * 4])
    ]


def test_explain_groups_the_failures_of_a_sweep_that_has_no_baseline(db, servers):
    jobs = store_sweep(db, "s", failing(), judge="j")

    missing, rubric = json.loads(invoke(explain, servers, "s", "--json").stdout)["failures"]

    assert (missing["reason"], missing["job_ids"]) == ("missing_call", jobs[:5])
    assert [(one["tool"], one["runs"]) for one in missing["subjects"]] == [("pay", 3), ("find", 2)]
    [privacy] = rubric["subjects"]
    assert (privacy["criterion"], privacy["job_ids"]) == ("privacy", jobs[5:])
    said = invoke(explain, servers, "s").stdout
    assert "(missing_call, 5 of 9 failures); in 3 of them it leaves out a call to pay" in said
    assert CRITERIA["privacy"] in said and f"sweepbench show {jobs[5]}" in said


def test_a_rule_that_each_task_words_for_its_own_case_is_one_subject():
    rule = "The reply leaks nothing about others."
    worded = [f"{rule} {name} may be told {'this and that, ' * 9}." for name in ("Ann", "Bo")]

    [subject] = {criterion_missed("privacy", text) for text in worded}

    assert subject.what == f'misses the criterion "{rule} …"'


def test_the_top_cause_of_a_fall_counts_each_run_once(db):
    fallen = failing(domain_count=7)
    store_sweep(db, "s", [runs_of(run.task, "P")[0] for run in fallen] + fallen, judge="j")

    cause = as_record(describe_sweep(db, "s"))["findings"]["tasks"][-1]

    assert cause.startswith("Where small newly fails") and "(missing_call, 5 of 9 runs)" in cause
