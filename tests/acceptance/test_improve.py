"""`improve` as a script runs it: on a fleet, against a scripted agent's model and proposer."""

import json
import threading
from collections import Counter

import pytest
import urllib3

import sweepbench
from sweepbench.api.improving import ImproveOptions, run_improvement
from sweepbench.loading.load import load_study
from tests.support.fleet import wait_until
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import error, hang, text
from tests.web.serving import viewer

HINT = "Always <b>look</b> before you answer."
PRICED = {
    "price": {"input": 2, "output": 10},
    "max_output_tokens": 100,
    "limits": {"concurrent": 50},
}
AGENT = """
import json, os, urllib.request
task = json.load(open(os.environ["SWEEPBENCH_TASK"]))
tool = {"name": "look_up", "description": "Mine.", "parameters": {"type": "object"}}
messages = [{"role": "system", "content": "I am a clerk."}]
messages.append({"role": "user", "content": task["prompt"]})
key = os.environ["OPENAI_API_KEY"]
while True:
    body = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": tool}]}
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
    )
    message = json.load(urllib.request.urlopen(request))["choices"][0]["message"]
    if not message.get("tool_calls"):
        break
    [call] = message["tool_calls"]
    messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": "3"}]
print(message["content"])
"""


def is_hinted(request):
    return HINT in request.text or any(HINT in str(f) for f in request.functions)


def script(request):
    """Without the hint, the agent looks only at every fifth item."""
    if request.role == "probe":
        return text()
    if request.model == "writer":
        return text(f"Try:\n```\n{HINT}\n```")
    if is_hinted(request) or request.item % 5 == 0:
        return well_behaved(request)
    return text("I guess 3.")


@pytest.fixture
def provider():
    with Provider(script) as provider:
        yield provider


@pytest.fixture
def command(provider, tmp_path):
    """Writes a spec of 30 tasks, which no other test has, and gives the command's words."""

    def write(*options, **spec):
        path = write_sweep(tmp_path, provider, 30, **{"models": [provider.model(**PRICED)]} | spec)
        tasks = tmp_path / "tasks.jsonl"
        tasks.write_text(tasks.read_text().replace("there?", f"there in {tmp_path.name}?"))
        proposer = json.dumps(provider.model("writer", **PRICED))
        fixed = ("--proposer", proposer, "--max-runs", 100, "--out", tmp_path / "out", "--json")
        return ("improve", path, *fixed, *options)

    return write


def run(fleet, *words, code=0):
    finished = fleet.cli(*words)
    assert finished.code == code, finished.stderr
    return json.loads(finished.stdout), " ".join(finished.stderr.split())


def paid(provider):
    return [request for request in provider.requests if request.role != "probe"]


def test_a_prompt_is_proposed_proved_and_written_out(fleet, provider, command, tmp_path):
    models = [provider.model(name, **PRICED) for name in ("unused", "mock")]
    words = command("--model", "mock", models=models, judge="unused")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/system_prompt.md").write_text("The user's own.")
    found, said = run(fleet, *words)
    assert (found["verdict"], found["edits"]) == ("improved", {"system_prompt": HINT})
    items = {int(task_id[1:]) for task_id in found["test_tasks"]}
    assert len(items) == 12
    assert found["gain"] == pytest.approx(sum(item % 5 > 0 for item in items) / 12)
    assert 0 < found["ci_low"] < found["gain"] <= found["ci_high"]
    assert found["test"]["cost_usd_after"] > found["test"]["cost_usd_before"] > 0
    assert said.index("Estimated cost") < said.index("Candidate 1")
    shown = " ".join(request.text for request in provider.seen(model="writer", role="agent"))
    assert "missing_call" in shown
    assert not any(f"item {item} " in shown for item in items)

    [row] = fleet.db.run(
        """
        SELECT s.parent, v.spent_usd::float,
            (SELECT count(*) FROM runs WHERE sweep = s.name) AS runs,
            (SELECT count(*) FROM model_calls WHERE sweep = s.name AND role = 'proposer') AS asked
        FROM store.sweeps s JOIN sweeps v ON v.sweep = s.name WHERE s.name = %(name)s
        """,
        name=found["sweep"],
    )
    read, written = provider.tokens()
    assert row.spent_usd == found["spent_usd"] == pytest.approx((2 * read + 10 * written) / 1e6)
    assert (row.parent, row.asked) == (
        tmp_path.name,
        len(provider.seen(model="writer", role="agent")),
    )
    assert row.runs == found["runs"] <= 100

    assert (tmp_path / "out/system_prompt.md").read_text() == "The user's own."
    out = tmp_path / "out" / found["sweep"]
    assert f"\n+{HINT}\n" in (out / "edits.diff").read_text()
    compared = load_study(out / "compare.yaml").spec
    assert ([model.name for model in compared.models], compared.judge.name) == (["mock"], "unused")
    assert {agent.name: agent.system_prompt for agent in compared.agents} == {
        "original": None,
        "edited": HINT,
    }

    with viewer(fleet.db) as url:
        page = urllib3.request("GET", f"{url}/improvement?sweep={found['sweep']}").data.decode()
    assert ">Improvement</a>" in page
    assert "Improved: on 12 test tasks" in page
    assert "Always &lt;b&gt;look" in page
    assert HINT not in page

    report = fleet.cli("report", found["sweep"]).stdout
    assert report.startswith("Improved: on 12 test tasks")

    calls = len(provider.requests)
    again, said = run(fleet, *words)
    assert (again, len(provider.requests)) == (found, calls)
    assert "stored results" in said


@pytest.mark.parametrize(
    ("options", "spec", "message"),
    [
        (("--max-tasks", 10), {}, "at least 14 different tasks, and the spec has 10"),
        (("--edit", "tools.lookup"), {}, "Did you mean 'tools.look_up'"),
        ((), {"agents": ["react", "text_react"]}, "one agent"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(
    fleet, provider, command, options, spec, message
):
    refused = fleet.cli(*command(*options, **spec))
    assert (refused.code, provider.requests) == (2, [])
    assert message in " ".join(refused.stderr.split())


def test_a_budget_needs_a_bound_on_the_proposers_calls(fleet, provider, command):
    unbounded = json.dumps(provider.model("writer", price=PRICED["price"]))
    refused = fleet.cli(*command("--budget-usd", 1, "--proposer", unbounded))
    assert (refused.code, provider.requests) == (2, [])
    assert "--proposer: budget_usd cannot be kept" in " ".join(refused.stderr.split())


@pytest.mark.slow
def test_killed_in_a_proposal_and_in_the_test_it_pays_for_nothing_twice(fleet, provider, command):
    words = command()
    whole, _ = run(fleet, *words, "--name", "unbroken")
    unbroken = Counter(request.raw for request in paid(provider))
    provider.requests.clear()
    items = {int(task_id[1:]) for task_id in whole["test_tasks"]}
    for is_held in (
        lambda request: request.model == "writer",
        lambda request: request.model != "writer" and is_hinted(request),
        lambda request: request.item in items,
    ):
        held, released = threading.Event(), threading.Event()

        def holding(request, is_held=is_held, held=held, released=released):
            if request.role != "probe" and is_held(request):
                held.set()
                return hang(released, script(request))
            return script(request)

        provider.script = holding
        process = fleet.start(*words)
        wait_until(held.is_set)
        process.kill()
        released.set()
    provider.script = script
    found, said = run(fleet, *words)
    assert Counter(request.raw for request in paid(provider)) == unbroken
    for key in ("edits", "candidates", "gain", "test_tasks", "runs"):
        assert found[key] == whole[key]
    # The unbroken sweep has used the test tasks.
    assert found["earlier_tests"] == [whole["sweep"]]
    assert found["ci_low"] < whole["ci_low"]
    assert "used before" in said


@pytest.mark.slow
def test_a_second_command_joins_the_test_that_the_first_has_begun(
    fleet, provider, command, monkeypatch
):
    words, held, released = command(), threading.Event(), threading.Event()

    def let_another_begin_the_test(*_):
        def holding(request):
            if "The finalist" not in other.log:
                return script(request)
            held.set()
            return hang(released, script(request))

        other, provider.script = fleet.start(*words), holding
        wait_until(held.is_set)

    for name, value in fleet.environment.items():
        monkeypatch.setenv(name, value)
    options = ImproveOptions(proposer=provider.model("writer", **PRICED), max_runs=100)
    found = run_improvement(
        words[1],
        options,
        lambda line: "finalist" in line and released.set(),
        let_another_begin_the_test,
    )
    assert (found.verdict, fleet.processes[-1].wait()) == ("improved", 0)
    attempts = "SELECT DISTINCT attempts FROM runs WHERE sweep = %(name)s"
    assert fleet.db.run(attempts, name=found.sweep) == [(1,)]


@pytest.mark.slow
def test_a_pause_during_a_proposal_stops_it_and_it_is_never_shown_as_finished(
    fleet, provider, command
):
    words, released = command(), threading.Event()
    provider.script = lambda r: (
        hang(released, script(r)) if (r.model, r.role) == ("writer", "agent") else script(r)
    )
    process = fleet.start(*words)
    provider.wait_for(model="writer", role="agent")
    [(sweep,)] = fleet.db.run(
        "SELECT name FROM store.sweeps WHERE parent = %(name)s", name=words[1].parent.name
    )
    status = json.loads(fleet.cli("status", sweep, "--json").stdout)
    assert (status["state"], status["complete"]) == ("unfinished", False)
    assert fleet.db.run("SELECT FROM sweeps WHERE sweep = %(s)s AND state = 'unfinished'", s=sweep)
    assert "the same `sweepbench improve`" in " ".join(fleet.cli("pause", sweep).stdout.split())
    calls = len(provider.requests)
    released.set()
    assert (process.wait(), len(provider.requests)) == (3, calls)
    assert run(fleet, *words)[0]["verdict"] == "improved"
    assert json.loads(fleet.cli("status", sweep, "--json").stdout)["state"] == "finished"


@pytest.mark.slow
def test_a_tool_that_is_offered_on_some_tasks_only_can_be_mended(fleet, command, tmp_path):
    sometimes = """
import re
if int(re.search(r"item (\\d+)", task["prompt"])[1]) % 4 == 0:
    tool["name"] = "count"
key ="""
    program = AGENT.replace("\nkey =", sometimes).replace(
        "tool}]", 'tool}, {"type": "web_search"}]'
    )
    (tmp_path / "agent.py").write_text(program)
    agent = {"command": ["python", "agent.py"], "own_tools": True}
    found, _ = run(fleet, *command("--edit", "tools", agents=[agent], task={"domains": []}))
    assert (found["verdict"], found["unscored_runs"]) == ("improved", 0)


@pytest.mark.slow
def test_the_budget_holds_and_the_tests_share_is_set_aside(fleet, provider, command):
    def spent():
        read, written = provider.tokens()
        return (2 * read + 10 * written) / 1e6

    def wordy(request):
        """Each proposal is new and some tasks always fail, so only money can end the search."""
        if request.model == "writer" and request.role != "probe":
            return text(f"```\n{HINT} {'Really. ' * request.number}\n```")
        return (
            text("I guess 3.")
            if request.role != "probe" and request.item % 7 == 0
            else script(request)
        )

    provider.script = wordy
    dear = provider.model("writer", price={"input": 2, "output": 10}, max_output_tokens=2000)
    words = (*command("--max-runs", 2000), "--proposer", json.dumps(dear))
    starved, said = run(fleet, *words, "--budget-usd", 0.001, code=3)
    assert (starved["verdict"], starved["gain"]) == ("incomplete", None)
    assert "set aside for the test. Raise --budget-usd" in said
    assert spent() <= 0.001
    found, _ = run(fleet, *words, "--budget-usd", 0.15)
    assert found["sweep"] == starved["sweep"]
    assert found["verdict"] == "improved"
    # The search was stopped by its share of the budget, and the test still had all its repeats.
    assert found["runs"] < 400
    assert found["test_repeats"] == 5
    assert 0.05 < spent() <= 0.15


@pytest.mark.slow
def test_a_proposers_or_an_agents_fault_is_no_verdict(fleet, provider, command):
    words = command()
    for is_broken, why in (
        (lambda request: request.model == "writer", "The proposer writer gave no reply"),
        (lambda request: request.model != "writer" and is_hinted(request), "could not be scored"),
    ):
        provider.script = lambda r, b=is_broken: (
            error(400) if r.role != "probe" and b(r) else script(r)
        )
        found, said = run(fleet, *words, code=3)
        assert (found["verdict"], found["edits"]) == ("incomplete", {})
        assert why in said
    provider.script = script
    found, _ = run(fleet, *words)
    assert found["verdict"] == "improved"
    assert found["runs"] <= 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "name", "original"),
    [
        ("system_prompt", "system_prompt", "I am a clerk."),
        ("tools", "tools.look_up.description", "Mine."),
    ],
)
def test_an_unchanged_agent_is_improved_from_what_it_sends(
    fleet, command, tmp_path, edit, name, original
):
    (tmp_path / "agent.py").write_text(AGENT)
    agent = {"command": ["python", "agent.py"], "own_tools": True}
    found, _ = run(fleet, *command("--edit", edit, agents=[agent], task={"domains": []}))
    assert (found["verdict"], found["edits"]) == ("improved", {name: HINT})
    assert found["originals"] == {name: original}
    assert fleet.cli("run", tmp_path / "out/compare.yaml", "--max-tasks", 4).code == 0
    rates = "SELECT agent, pass_rate FROM pass_rates WHERE sweep = %(name)s"
    compared = dict(fleet.db.run(rates, name=f"{found['sweep']}-compare"))
    assert compared["edited"] == 1 > compared["original"]


@pytest.mark.slow
def test_a_sentence_can_be_cut_from_an_unchanged_agents_prompt(fleet, provider, command, tmp_path):
    def harmed(request):
        if request.model == "writer":
            return text("```\nI am\n```")
        return text("I guess 3.") if "a clerk" in request.text else well_behaved(request)

    provider.script = harmed
    (tmp_path / "agent.py").write_text(AGENT)
    agent = {"command": ["python", "agent.py"], "own_tools": True}
    found, _ = run(fleet, *command("--max-runs", 24, agents=[agent], task={"domains": []}))
    assert (found["verdict"], found["gain"]) == ("improved", 1)


@pytest.mark.slow
def test_under_load_it_improves_there_and_reports_the_control(fleet, provider, command):
    def distracted(request):
        is_easy = request.model != "writer" and len(request.functions) == 1
        return well_behaved(request) if is_easy and request.role != "probe" else script(request)

    provider.script = distracted
    slow = {"kind": "text", "text": "Slow today.", "rate": 1}
    load = {"distractors": ["payroll", "facilities"], "domain_counts": [2, 3]}
    found, said = run(
        fleet, *command("--max-runs", 200, axes={"tool_faults": {"slow": slow}}, **load)
    )
    assert (found["verdict"], found["control"]["gain"]) == ("improved", 0)
    assert found["control"]["pass_rate_before"] == 1 > found["test"]["pass_rate_before"]
    assert "In the control" in said
    cells = "SELECT DISTINCT domain_count, axes ->> 'tool_faults' FROM runs WHERE sweep = %(name)s"
    assert set(map(tuple, fleet.db.run(cells, name=found["sweep"]))) == {
        (1, "no faults"),
        (3, "slow"),
    }


@pytest.mark.slow
def test_the_bundled_example_from_python(fleet, monkeypatch, tmp_path):
    for name, value in fleet.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    found = sweepbench.improve("fixable", proposer="sim/proposer", max_runs=500)
    assert (found.verdict, found.simulated) == ("improved", True)
    assert "Look the facts up" in found.edits["system_prompt"]
    assert list(tmp_path.iterdir()) == []
