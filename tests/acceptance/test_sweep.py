"""A sweep from its spec to its rows, on a real scheduler and worker."""

import json

import pytest

from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import call, verdicts


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


def query(fleet, statement):
    code, stdout, stderr = fleet.cli("sql", statement, "--format", "json")
    assert code == 0, stderr
    return json.loads(stdout)


def test_a_sweep_is_run_judged_and_stored(fleet, provider, tmp_path):
    def script(request):
        if request.role == "judge":
            return verdicts(request.item != 3)
        if request.item == 2 and request.turn == 0:
            return call("look_up", {"item": 99})
        return well_behaved(request)

    provider.script = script
    spec = write_sweep(tmp_path, provider, tasks=4, judged=True, name="whole", repeats=2)

    code, stdout, stderr = fleet.cli("run", spec)

    assert code == 0, stderr
    assert "50.0%" in stdout
    assert "imulated" not in stdout
    runs = query(fleet, "SELECT * FROM runs WHERE sweep = 'whole' ORDER BY task_id, repeat")
    assert [(run["task_id"], run["repeat"], run["reason"]) for run in runs] == [
        (task_id, repeat, reason)
        for task_id, reason in {
            "t1": None,
            "t2": "wrong_arguments",
            "t3": "rubric",
            "t4": None,
        }.items()
        for repeat in (1, 2)
    ]
    first = runs[0]
    assert (first["outcome"], first["reply"], first["attempts"]) == ("passed", "There are 3.", 1)
    assert [step["type"] for step in first["trajectory"]] == ["model", "tool", "model"]
    assert first["trajectory"][1]["arguments"] == {"item": 1}
    assert first["trajectory"][1]["result"] == '{"in_stock": 3}'
    assert first["latency_ms"] == pytest.approx(
        sum(step["latency_ms"] for step in first["trajectory"]), abs=0.1
    )
    # No price is known, and unknown is not zero.
    assert first["cost_usd"] is None

    stored = sum(run["input_tokens"] for run in runs), sum(run["output_tokens"] for run in runs)
    assert stored == provider.tokens(role="agent")
    by_role = fleet.db.run(
        """
        SELECT role, count(*), sum(input_tokens), sum(output_tokens) FROM model_calls
        WHERE sweep = 'whole' GROUP BY role ORDER BY role
        """
    )
    assert [tuple(row) for row in by_role] == [
        (role, count, *provider.tokens(role=role))
        for role, count in (("agent", 16), ("judge", 8), ("probe", 2))
    ]
    # The run that failed on its arguments was judged too.
    judged = fleet.db.run("SELECT passed FROM verdicts WHERE sweep = 'whole'")
    assert sorted(row.passed for row in judged) == [False] * 2 + [True] * 6


@pytest.mark.slow
def test_running_again_repeats_nothing_and_growth_adds_the_rest(fleet, provider, tmp_path):
    spec = write_sweep(tmp_path, provider, tasks=2, name="grows")
    assert fleet.cli("run", spec).code == 0
    assert len(provider.requests) == 1 + 2 * 2

    code, stdout, stderr = fleet.cli("run", spec)
    assert (code, len(provider.requests)) == (0, 5)
    assert "Nothing ran" in stderr
    assert "Its results were made 20" in stderr
    assert "100.0%" in stdout

    models = [provider.model(), provider.model("second")]
    write_sweep(tmp_path, provider, tasks=3, name="grows", repeats=2, models=models)
    code, _, stderr = fleet.cli("run", spec)
    assert code == 0
    assert "10 jobs added" in stderr
    assert len(provider.seen(role="agent")) == 12 * 2
    assert len(provider.seen(role="probe")) == 2

    status = json.loads(fleet.cli("status", "grows", "--json").stdout)
    assert (status["state"], status["complete"], status["jobs"]) == ("finished", True, 12)
    assert status["outcomes"]["passed"] == 12


@pytest.mark.slow
def test_scripted_agents_call_no_model(fleet, provider, tmp_path):
    spec = write_sweep(tmp_path, provider, name="scripted", agents=["oracle", "do_nothing"])

    assert fleet.cli("run", spec).code == 0

    rates = fleet.db.run("SELECT agent, pass_rate FROM pass_rates WHERE sweep = 'scripted'")
    assert {row.agent: row.pass_rate for row in rates} == {"oracle": 1, "do_nothing": 0}
    assert provider.requests == []


def test_mistakes_are_listed_together_and_nothing_is_submitted(fleet, provider, tmp_path):
    wrong_tool = {"expected_tool_calls": [{"name": "look_upp"}]}
    spec = write_sweep(tmp_path, provider, tasks=1, name="wrong", task=wrong_tool, repeets=2)

    code, stdout, stderr = fleet.cli("run", spec)

    assert (code, stdout) == (2, "")
    assert "Traceback" not in stderr
    for expected in ("spec.yaml", "repeets", "repeats", "tasks.jsonl", "look_upp", "look_up'"):
        assert expected in stderr
    assert fleet.db.run("SELECT FROM sweeps WHERE sweep = 'wrong'") == []


@pytest.mark.slow
def test_a_missing_key_stops_a_local_run_but_only_warns_in_plan(fleet, provider, tmp_path):
    models = [provider.model(api_key_env="NOT_SET_API_KEY")]
    spec = write_sweep(tmp_path, provider, tasks=2, models=models, repeats=3)
    no_servers = dict.fromkeys(fleet.servers.environment())

    planned = fleet.cli("plan", spec, "--json", environment=no_servers)
    refused = fleet.cli("run", spec, environment=no_servers)

    assert (planned.code, json.loads(planned.stdout)["jobs"]) == (0, 6)
    assert refused.code == 2
    assert all("NOT_SET_API_KEY" in result.stderr for result in (planned, refused))
    assert provider.requests == []
