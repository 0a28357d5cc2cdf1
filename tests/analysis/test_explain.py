"""What `explain` reads from stored runs: where they diverge, and what new failures share."""

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.divergence import first_divergence
from sweepbench.analysis.explaining.explanation import prepare_ablation
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.explanation import read_explanation
from sweepbench.render.terminal.explain import print_explanation
from sweepbench.spec.task import ExpectedCall
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved
from tests.support.replies import call, text, verdicts

FIND = ToolCall(name="find", arguments={"id": 1, "note": "first"})
REWORDED = ToolCall(name="find", arguments={"id": 1, "note": "second"})
PAY = ToolCall(name="pay")
REPLY = ToolCall(name="send", kind="reply")
OVERLOAD = {"distractors": ["payroll"], "domain_counts": [1, 2]}


@pytest.mark.parametrize(
    ("b", "summary", "steps"),
    [
        ([PAY], "calls pay in place of find", (1, 0)),
        ([PAY, FIND], "calls pay before find", (1, 0)),
        ([REWORDED, PAY], "calls find with another note", (1, 0)),
        ([FIND, REPLY], "stops before calling pay", (2, None)),
        ([FIND, PAY, PAY], "goes on to call pay", (None, 2)),
        ([FIND, PAY], "makes the same calls, and ends differently", (None, None)),
    ],
)
def test_the_first_divergence_of_two_runs(b, summary, steps):
    found = first_divergence([ModelStep(text=""), FIND, PAY, REPLY], b)

    assert (found.summary, (found.step_a, found.step_b)) == (summary, steps)


def test_wording_that_the_task_accepts_is_no_divergence():
    found = first_divergence([FIND, PAY], [REWORDED], [ExpectedCall(name="find", args={"id": 1})])

    assert (found.kind, found.shared_calls) == ("missing_call", 1)


def test_a_forgiven_call_is_no_stand_in_for_a_required_one():
    expected = [ExpectedCall(name="find", args={"id": 1}), ExpectedCall(name="find", optional=True)]
    mistyped = ToolCall(name="find", arguments={"id": 2, "note": "first"})

    assert first_divergence([FIND], [mistyped], expected).summary == "calls find with another id"


def tempted(request):
    """Item 1 always fails. With payroll's tools, 2 to 7 call one of them, and 8 and 9 give up."""
    is_overloaded = "compare_payslips" in request.tool_names
    if request.item == 1 or (is_overloaded and request.item in (8, 9)):
        return text("I give up.")
    if is_overloaded and request.item <= 7 and request.turn == 0:
        return call("compare_payslips", {})
    return well_behaved(request)


def test_new_failures_are_grouped_with_a_run_to_look_at(sweep, capsys):
    sweep.script(tempted)
    sweep.run(10, task={"tags": ["counting"]}, **OVERLOAD)

    found = read_explanation(sweep.db, Side(sweep.name))

    [change], [breakdown] = found.changes, found.breakdowns
    assert (change.difference.value, change.is_significant_fall) == (-0.8, True)
    assert [(c.kind, c.name, c.runs, c.domain, c.tagged_tasks) for c in breakdown.causes] == [
        ("distractor_tool", "compare_payslips", 6, "payroll", None),
        ("distractor", "payroll", 6, None, None),
        ("divergence", "calls compare_payslips in place of look_up", 6, None, None),
        ("divergence", "stops before calling look_up", 2, None, None),
        ("tag", "counting", 8, None, 10),
    ]
    runs = {r.job_id: (r.task_id, r.domain_count, r.outcome) for r in sweep.rows("runs")}
    gave_up = breakdown.causes[3]
    assert runs[gave_up.job_id] == ("t8", 2, "failed")
    assert runs[gave_up.passed_job_id] == ("t8", 1, "passed")
    print_explanation(found)
    printed = capsys.readouterr().out
    assert "6 of 8 runs); in 6 of them it calls compare_payslips in place of look_up" in printed
    assert f"sweepbench explain {sweep.name} --ablate" in printed


@pytest.mark.slow
def test_a_comparison_names_the_top_cause_where_b_is_worse(sweep):
    sweep.script(lambda request: (tempted if request.model == "weak" else well_behaved)(request))
    models = [sweep.provider.model("weak"), sweep.provider.model("strong")]
    sweep.run(10, models=models, distractors=["payroll"], domain_counts=[2])
    weak, strong = Side(sweep.name, "weak"), Side(sweep.name, "strong")

    [cause] = compare(sweep.db, strong, weak).top_causes

    assert cause.startswith("Where weak newly fails") and "it calls compare_payslips" in cause
    assert compare(sweep.db, weak, strong).top_causes == []


def test_against_a_baseline_a_missed_criterion_is_named(sweep, capsys):
    sweep.run(2, judged=True, name=f"{sweep.name}-before")
    sweep.script(verdicts(False), role="judge")
    sweep.run(2, judged=True)

    found = read_explanation(sweep.db, Side(sweep.name), f"{sweep.name}-before")

    assert (
        '(rubric, 2 of 2 runs); in 2 of them it misses the criterion "'
        in found.breakdowns[0].headline
    )
    print_explanation(found)
    assert "may be chance" in capsys.readouterr().out
    with pytest.raises(SweepbenchError, match="Run it with a control"):
        prepare_ablation(sweep.db, Side(sweep.name))
    with pytest.raises(SweepbenchError, match="its own baseline"):
        read_explanation(sweep.db, Side(sweep.name), sweep.name)
