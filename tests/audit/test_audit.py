import json

import pytest
import typer
from typer.testing import CliRunner

from sweepbench.audit.study import audit
from sweepbench.cli.starting import audit as audit_command
from sweepbench.loading.load import load_study
from sweepbench.records.runs import Score, Verdict
from tests.support.shop import ORDER, STOCK, plan, write_shop

CRITERIA = {"acceptance_criteria": {"confirms": "Confirms the order."}}
ANY_ITEM = {"name": "order", "args": {"item": {"$regex": ".*"}}}
PLANTED = {
    "oracle_call_fails": {"expected_tool_calls": [{"name": "order", "args": {"count": 500}}]},
    "oracle_fails": {"expected_tool_calls": [ORDER], "expected_state": {"orders": [{"count": 6}]}},
    "check_crashes": {"check": "checks.py:broken"},
    "doing_nothing_passes": {"oracle_plan": plan(ORDER), "expected_state": {"orders": {"$not": 0}}},
    "needless_call_passes": {"expected_tool_calls": [], "match": "in_order", **CRITERIA},
    "dropped_call_passes": {
        "expected_tool_calls": [STOCK, {"name": "stock", "optional": True}],
        "oracle_plan": plan(STOCK, STOCK),
    },
    "changed_argument_passes": {"expected_tool_calls": [ANY_ITEM], "oracle_plan": plan(ORDER)},
}
SOUND = {
    "literal": {"expected_tool_calls": [STOCK, ORDER], **CRITERIA},
    "open_arguments": {"expected_tool_calls": [{"name": "order"}], "check": "checks.py:ordered"},
    "no_call": {"expected_tool_calls": [{"name": "stock", "optional": True}]},
    "question": {"gold_end_state": "three boxes", "domains": []},
}


def run_command(*arguments):
    app = typer.Typer()
    app.command()(audit_command)
    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


def test_each_planted_fault_is_found_and_nothing_else(tmp_path):
    result = run_command(write_shop(tmp_path, PLANTED | SOUND), "--json")
    found = [(f["task_id"], f["kind"]) for f in json.loads(result.stdout)["findings"]]
    assert found == [(kind, kind) for kind in PLANTED]
    assert result.exit_code == 1


def test_a_finding_names_the_task_the_fault_and_the_fix(tmp_path):
    output = run_command(write_shop(tmp_path, {"[red]bulk": PLANTED["oracle_call_fails"]})).stdout
    assert "tasks, [red]bulk: oracle_call_fails" in output
    assert 'gave "Error: That is too many.". Give the task an oracle_plan.' in output


def test_sound_tasks_exit_0_with_their_criteria_listed_as_unchecked(tmp_path):
    spec = write_shop(tmp_path, SOUND)
    result = run_command(spec)
    assert result.exit_code == 0
    assert "Criteria are unchecked" in result.stdout
    [dataset] = json.loads(run_command(spec, "--json").stdout)["datasets"]
    assert dataset["unchecked_criteria"] == {"literal": ["confirms"]}


@pytest.mark.parametrize(
    ("judgement", "kinds", "exit_code"),
    [
        ([Verdict("confirms", False, "It does not.").score], ["judge_fails_oracle"], 1),
        ([Verdict("confirms", True, "It does.").score], ["doing_nothing_passes"], 1),
        ([Score.no_verdict("HTTP 500")], [], 3),
    ],
)
def test_a_judge_that_always_says_the_same_is_shown_up(tmp_path, judgement, kinds, exit_code):
    study = load_study(write_shop(tmp_path, {"t": {"oracle_plan": plan(ORDER), **CRITERIA}}))
    result = audit(study, lambda task, run: judgement)
    assert [finding.kind for finding in result.findings] == kinds
    assert result.exit_code == exit_code
    assert bool(result.datasets[0].unchecked_criteria) == (judgement[0].value is None)


def test_a_task_for_an_agents_own_tools_is_audited_without_them(tmp_path):
    agents = [{"name": "mine", "command": ["true"], "own_tools": True}]
    sound = {"domains": [], "expected_tool_calls": [{"name": "get_invoice", "args": {"id": 7}}]}
    tasks = {
        "sound": sound,
        "loose": sound | {"match": "advisory", "reply_matches": {"$regex": "."}},
    }
    result = run_command(write_shop(tmp_path, tasks, agents=agents), "--json")
    assert {f["task_id"] for f in json.loads(result.stdout)["findings"]} == {"loose"}
