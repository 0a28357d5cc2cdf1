import json

import pytest

from sweepbench.audit.study import audit
from sweepbench.records.runs import Score, Verdict
from tests.audit.test_audit import run_command
from tests.support.desk import LOOK, SET, TO_ANN, desk_study, write_desk

WAITS = [LOOK, SET | {"after": "look"}]
SOUND = {"expected_tool_calls": WAITS, "match": "any_order", "reply_arguments": TO_ANN}
QUESTION = {"domains": [], "prompt": "What is the capital?", "gold_end_state": "Canberra"}
STATED = QUESTION | {"acceptance_criteria": {"right": "Says that it is Canberra."}}
HEDGED = ["stuffed_answer_passes"]
LONG = "Canberra, an inland planned city between rival state seats"
A_REAL_JUDGE = {"name": "j", "model": "j", "base_url": "http://127.0.0.1:1/v1"}


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("task", "kinds"),
    [
        (SOUND, []),
        (
            SOUND | {"reply_arguments": None},
            ["wrong_recipient_passes", "extra_reply_passes", "early_reply_passes"],
        ),
        (SOUND | {"reply_arguments": {"to": TO_ANN["to"]}}, ["wrong_recipient_passes"]),
        (
            SOUND | {"reply_arguments": TO_ANN | {"to": {"$contains": TO_ANN["to"]}}},
            ["wrong_recipient_passes"],
        ),
        (
            SOUND | {"expected_tool_calls": [LOOK, SET]},
            ["reordered_calls_pass", "batched_calls_pass"],
        ),
        (SOUND | {"expected_tool_calls": [LOOK, SET], "match": "exact"}, ["batched_calls_pass"]),
        (SOUND | {"match": "in_order"}, ["extra_write_passes"]),
        (SOUND | {"match": "in_order", "exact_state": True}, []),
        (QUESTION, HEDGED),
        (QUESTION | {"gold_end_state": LONG}, ["negated_answer_passes", *HEDGED]),
        (QUESTION | {"acceptance_criteria": "Is polite."}, HEDGED),
        (STATED, []),
        (QUESTION | {"gold_end_state": None, "expected_answer": "Canberra"}, []),
    ],
)
def test_each_gap_gets_its_warning_and_no_other(tmp_path, task, kinds):
    result = audit(desk_study(tmp_path, task))
    assert result.findings == ()
    assert [warning.kind for warning in result.warnings] == kinds


def test_warnings_fail_only_a_strict_audit(tmp_path):
    spec = write_desk(tmp_path, QUESTION)
    lenient, strict = run_command(spec, "--json"), run_command(spec, "--json", "--strict")
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    lenient, strict = json.loads(lenient.stdout), json.loads(strict.stdout)
    assert (lenient["findings"], strict["warnings"]) == ([], [])
    assert [warning["kind"] for warning in lenient["warnings"]] == HEDGED
    assert strict["findings"] == lenient["warnings"]
    assert "Use expected_answer" in run_command(spec).stdout


@pytest.mark.parametrize(
    ("on_wrong", "kinds", "strict_exit_code"),
    [
        ([Verdict("right", False, "No.").score], [], 0),
        ([Verdict("right", True, "Yes.").score], HEDGED, 1),
        ([Score.no_verdict("HTTP 500")], ["judge_error"], 3),
    ],
)
def test_the_judge_is_asked_about_what_only_it_can_catch(
    tmp_path, on_wrong, kinds, strict_exit_code
):
    def judge(task, run):
        passed = [Verdict("right", True, "Yes.").score]
        return passed if run.reply == "Canberra" else on_wrong

    study = desk_study(tmp_path, STATED, judge=A_REAL_JUDGE)
    result = audit(study, judge)
    assert ([warning.kind for warning in result.warnings], result.exit_code) == (kinds, 0)
    assert audit(study, judge, strict=True).exit_code == strict_exit_code
