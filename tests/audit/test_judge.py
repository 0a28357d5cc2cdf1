import json

import pytest

from sweepbench.cli.starting import audit
from sweepbench.errors import SweepbenchError
from tests.support.in_process import invoke
from tests.support.shop import ORDER, plan, write_shop

TASK = {"oracle_plan": plan(ORDER), "acceptance_criteria": ["Confirms the order."]}
JUDGE = {"name": "judge", "provider": "sim"}


def test_the_specs_judge_grades_the_reference_replies(tmp_path, servers):
    result = invoke(audit, servers, write_shop(tmp_path, {"t": TASK}), "--judge")
    assert result.exit_code == 0
    assert "The judge is simulated" in result.stdout

    contrary = write_shop(tmp_path, {"t": TASK}, judge=JUDGE | {"simulate": {"pass_rate": 0}})
    result = invoke(audit, servers, contrary, "--judge", "--json")
    kinds = [finding["kind"] for finding in json.loads(result.stdout)["findings"]]
    assert (result.exit_code, kinds) == (1, ["judge_fails_oracle", "doing_nothing_passes"])


def test_the_budget_holds(tmp_path, servers):
    # Every verdict uses the whole output cap, and so costs one dollar.
    judge = JUDGE | {"price": {"input": 0, "output": 100_000}, "max_output_tokens": 10}
    tasks = {name: TASK | {"expected_tool_calls": [ORDER]} for name in "abcde"}
    spec = write_shop(tmp_path, tasks, judge=judge, budget_usd=3.5)
    result = invoke(audit, servers, spec, "--judge", "--json")
    unjudged = json.loads(result.stdout)["unjudged"]
    assert (result.exit_code, len(unjudged)) == (3, 2)
    assert "budget_usd" in unjudged[0]["detail"]


def test_a_missing_key_is_named(tmp_path, servers):
    judge = {"model": "m", "base_url": "http://127.0.0.1:1/v1", "api_key_env": "UNSET_API_KEY"}
    with pytest.raises(SweepbenchError, match="UNSET_API_KEY is not set"):
        invoke(audit, servers, write_shop(tmp_path, {"t": TASK}, judge=judge), "--judge")
