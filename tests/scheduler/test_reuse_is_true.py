"""A reused run shows today's data, at today's price and speed, and `plan` promises no more."""

import json
from uuid import uuid4

import pytest

from sweepbench.cli.comparing import check
from sweepbench.cli.running import plan
from sweepbench.scheduler.planning.determinism import is_deterministic
from sweepbench.spec.domain import Code, Domain
from tests.scheduler.test_reuse import Sweeps
from tests.support.commands import command_agent
from tests.support.in_process import invoke
from tests.support.live import evaluate, finish, plain_server, play, results_in, start
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call, text

CHANGES = [
    ("2026-01-02T03:04:05", "2026-03-09T10:00:00"),
    (str(uuid4()), str(uuid4())),
    ("commit 4e29a13", "commit 7bcdd34"),
    ("1767225600", "1767312000"),
    ("3 passed in 0.12s", "3 passed in 9.50s"),
]
# Each tool also makes a UUID of its own, which must not hide the value beside it.
READ = """
    import os, uuid

    def read(state):
        "Read it."
        state["seen"] = [str(uuid.uuid4()), state["value"]]
        return state["value"]

    def fetch(state):
        "Fetch it."
        state["seen"] = [str(uuid.uuid4())]
        return os.environ["LIVE_VALUE"]
"""
FILES = {"shell": True, "workspace": "files", "state": {"files": {}}}


def in_state(value, folder):
    domain = {"state": {"value": "", "seen": []}}
    parts = {"domain": domain, "files": {"tools.py": READ}, "task": {"state": {"value": value}}}
    return call("read"), parts


def from_python(value, folder):
    return call("fetch"), {"domain": {"state": {"seen": []}}, "files": {"tools.py": READ}}


def in_code(value, folder):
    return call("read"), {"files": {"tools.py": f"def read():\n  'Read it.'\n  return {value!r}"}}


def in_workspace(value, folder):
    task = {"workspace_files": {"a": value}}
    return call("run_command", {"command": "cat a"}), {"domain": FILES, "task": task}


def from_server(value, folder):
    (live := folder.parent / "live").write_text(value)
    return evaluate(f"open({str(live)!r}).read()"), {"domain": {"mcp": {"command": plain_server()}}}


@pytest.mark.sample(1)
@pytest.mark.parametrize("source", [in_state, from_python, in_code, in_workspace, from_server])
def test_the_model_sees_each_changed_value(sweep, monkeypatch, source):
    stem = sweep.name
    for number, change in enumerate(CHANGES):
        old, new = f"{stem}-{number}", f"{stem}-{number}-again"
        for name, reuse, value in zip((old, new), (None, old), change, strict=True):
            monkeypatch.setenv("LIVE_VALUE", value)
            turn, parts = source(value, sweep.folder)
            play(sweep, turn)
            before = len(sweep.requests())
            start(sweep, name=name, reuse=reuse, **parts)
            assert finish(sweep) == [("passed", None)]
        [paid] = sweep.requests()[before:]
        assert change[1] in results_in(paid)[0]


def test_a_corrected_price_is_the_cost_of_reused_runs(sweep):
    sweeps = Sweeps(sweep)
    sweeps.run("old")
    dearer = {"price": {"input": 3000, "output": 3000}}
    assert sweeps.run("new", reuse="old", model=dearer)[0] == []
    costs = {name: dict(sweeps.read(name, "task_id, cost_usd")) for name in ("old", "new")}
    assert costs["new"] == {task: 3 * cost for task, cost in costs["old"].items()}
    assert min(costs["old"].values()) > 0
    assert sweeps.read("new", "spent_usd", "sweeps") == [(0,)]


@pytest.mark.slow
def test_a_slower_agent_fails_the_latency_gate_on_reused_replies(sweep):
    sweep.script(text())
    for name, reuse, seconds in ((sweep.name, None, 0), (f"{sweep.name}-slow", sweep.name, 1.5)):
        agent = command_agent(sweep.folder, f"time.sleep({seconds}); print(ask()['content'])")
        start(sweep, name=name, reuse=reuse, agents=[agent])
        assert finish(sweep) == [("passed", None)]
    [run] = sweep.rows("runs")
    assert (len(sweep.requests()), run.reused_from) == (1, reuse)
    assert run.latency_ms > run.agent_ms > 1500
    assert invoke(check, sweep.runtime.servers, name, "--max-p95-ms", "1500").exit_code == 1


def test_a_slower_tool_is_timed_anew_though_its_first_id_is_shown(sweep, monkeypatch):
    tool = """
        import os, time, uuid

        def make(state):
            "Make one."
            time.sleep(float(os.environ["DELAY"]))
            state["id"] = str(uuid.uuid4())
            return state["id"]
    """
    play(sweep, call("make"))
    for name, reuse, seconds in ((sweep.name, None, 0), (f"{sweep.name}-slow", sweep.name, 0.4)):
        monkeypatch.setenv("DELAY", str(seconds))
        start(sweep, name=name, reuse=reuse, domain={"state": {"id": ""}}, files={"tools.py": tool})
        assert finish(sweep) == [("passed", None)]
    assert len(sweep.requests()) == 2
    assert sweep.rows("runs")[0].latency_ms > 400


@pytest.mark.slow
def test_plan_counts_an_own_agents_runs_as_paid_for(sweep):
    sweeps = Sweeps(sweep)
    body = "tool('look_up', item=1); print(ask(f'{input()} It is {time.time()}.')['content'])"
    agents = [command_agent(sweep.folder, body)]
    sweep.script(text())
    sweeps.run("old", agents=agents)
    sent, estimated = sweeps.run("new", reuse="old", agents=agents)
    assert sent.count("agent") == 3
    assert (estimated.reused_jobs, estimated.free_jobs, estimated.maybe_reused_jobs) == (0, 0, 3)
    assert estimated.cost_usd > 0

    arguments = (str(sweep.folder / "spec.yaml"), "--reuse", f"{sweeps.stem}-old")
    said = " ".join(invoke(plan, sweep.runtime.servers, *arguments).output.split())
    assert "counted as paid for: the agent mine may send something new" in said
    printed = json.loads(invoke(plan, sweep.runtime.servers, *arguments, "--json").stdout)
    assert printed["maybe_reused_jobs"] == 3


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("result", "is_sure"), [("item", True), ("__import__('time').time_ns()", False)]
)
def test_plan_is_sure_only_of_tools_that_cannot_vary(sweep, result, is_sure):
    sweeps, tools = Sweeps(sweep), sweep.folder / "domains/stock/tools.py"
    tools.parent.mkdir(parents=True)
    tools.write_text(f"def look_up(item: int):\n    'Count it.'\n    return {result}\n")
    sweeps.run("old", domain={"tools": []})
    sent, estimated = sweeps.run("new", reuse="old", domain={"tools": []})
    assert (sent == [], estimated.cost_usd == 0) == (is_sure, is_sure)


@pytest.mark.parametrize(
    ("source", "is_sure"),
    [
        (
            "import datetime as dt, json\nfrom helper import x\ndt.date.fromisoformat(x['now'])",
            True,
        ),
        ("from datetime import datetime\ndatetime.now()", False),
        ("from os import environ", False),
        ("import urllib.request", False),
        ("open('prices.json')", False),
        ("def count():\n    global calls", False),
    ],
)
def test_code_is_deterministic_only_if_it_cannot_reach_outside(source, is_sure):
    code = Code(entry="tools.py", files={"tools.py": source.encode(), "helper.py": b"x = {}"})
    assert is_deterministic(Domain(name="any", code=code)) == is_sure
