"""The tutorial and the Python API."""

import asyncio
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import sweepbench
from sweepbench.local.stack import stop_stack
from sweepbench.settings import DATABASE_URL, REDIS_URL
from tests.support.fleet import wait_until
from tests.support.local import local_home
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import error
from tests.support.tutorial import KEY, blocks, follow_the_tutorial

SPEC = {
    "models": {"name": "sure", "provider": "sim", "simulate": {"pass_rate": 1, "decay": 0}},
    "judge": "sim/judge",
    "datasets": "customer_support_v1",
    "distractors": [],
}


@pytest.fixture(scope="module")
def fleet_environment():
    return KEY


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for name in (DATABASE_URL, REDIS_URL):
        os.environ.pop(name, None)


@pytest.fixture
def configured(fleet, tmp_path):
    """The fleet's addresses reach the API through `.env` alone."""
    lines = (f"{name}={value}\n" for name, value in fleet.servers.environment().items())
    (tmp_path / ".env").write_text("".join(lines))


@pytest.mark.slow
def test_the_tutorial_leads_to_a_report_on_the_users_agent(fleet, tmp_path):
    follow_the_tutorial(tmp_path, Path(sys.executable).parent, fleet.servers.environment())


def test_the_documented_examples_run_inside_an_event_loop(configured, capsys):
    async def notebook():
        names = {}
        for _, _, code in blocks("python-api.md"):
            exec(code, names)
        names["test_the_agent_still_passes"]()
        return names

    names = asyncio.run(notebook())
    sweep, rates = names["sweep"], names["rates"]
    assert capsys.readouterr().out == "4\n"
    assert (sweep.state, sweep.complete, sweep.simulated) == ("finished", True, True)
    assert len(names["failures"]) == sweep.outcomes["failed"]
    assert list(rates.pass_rate) == [sweep.outcomes["passed"] / 4]
    assert sweep.frame("runs").cost_usd.dtype == float
    assert sweepbench.status("notebook") == sweep
    with pytest.raises(sweepbench.SweepbenchError, match="Did you mean 'runs'"):
        sweep.rows("run")


def test_submit_returns_at_once_and_wait_follows(configured, tmp_path, caplog):
    released = threading.Event()
    with Provider(lambda request: released.wait() and well_behaved(request)) as provider:
        spec = write_sweep(tmp_path, provider, tasks=3, name="submitted")
        try:
            sweep = sweepbench.submit(spec)
            assert (sweep.complete, sweep.simulated) == (False, False)
            with pytest.raises(TimeoutError, match="submitted: 3 pending"):
                sweepbench.wait(sweep, timeout_seconds=0)
            assert "pass_hat_k" in sweep.frame("pass_k").columns
        finally:
            released.set()
        assert sweepbench.wait(sweep).outcomes["passed"] == 3
        requests = len(provider.seen())
        assert sweepbench.run(spec).complete
        assert len(provider.seen()) == requests
    assert "Nothing ran: submitted was already finished" in caplog.text


def test_partial_results_are_given_only_on_request(configured, tmp_path):
    with Provider(lambda request: error(401, "Unknown key.")) as provider:
        with pytest.raises(sweepbench.IncompleteSweep, match=r"(?s)2 pending.*paused") as caught:
            sweepbench.run(write_sweep(tmp_path, provider, tasks=2, name="refused"))
        assert sweepbench.wait("refused", allow_incomplete=True) == caught.value.sweep


def interrupt_at_progress(record):
    if record.levelno == logging.INFO:
        raise KeyboardInterrupt
    return True


def test_an_interrupt_pauses_the_sweep(configured, tmp_path, monkeypatch, caplog):
    released = threading.Event()
    # Progress is logged only once the sweep is being followed.
    caplog.set_level(logging.INFO, "sweepbench.api")
    monkeypatch.setattr(logging.getLogger("sweepbench.api"), "filters", [interrupt_at_progress])
    with Provider(lambda request: released.wait() and well_behaved(request)) as provider:
        try:
            with pytest.raises(KeyboardInterrupt):
                sweepbench.run(write_sweep(tmp_path, provider, tasks=2, name="interrupted"))
            assert sweepbench.status("interrupted").state == "paused"
        finally:
            released.set()


def test_plan_needs_no_server_and_reports_every_mistake():
    estimate = sweepbench.plan("coding", models="openai/gpt-4o", max_tasks=1, name="swap")
    assert (estimate.sweep, {cell.model for cell in estimate.cells}) == ("swap", {"openai/gpt-4o"})
    assert any("OPENAI_API_KEY is not set" in notice for notice in estimate.notices)
    with pytest.raises(sweepbench.InputError) as caught:
        sweepbench.plan(SPEC | {"repeats": 0, "modles": []})
    assert {problem.where for problem in caught.value.problems} == {"spec: repeats", "spec: modles"}
    with pytest.raises(sweepbench.SweepbenchError, match="workers is 0"):
        sweepbench.run(SPEC, workers=0)
    with pytest.raises(sweepbench.SweepbenchError, match="take names"):
        sweepbench.plan(SPEC, models=[{"name": "full"}])


def test_a_frame_without_pandas_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install 'sweepbench\[pandas\]'"):
        sweepbench.Sweep("any", "finished", True, True, {}, ()).frame()


def test_every_public_name_exists():
    assert [getattr(sweepbench, name).__name__ for name in sweepbench.__all__] == sweepbench.__all__


@pytest.mark.slow
def test_type_checkers_see_the_real_types(tmp_path):
    code = "import sweepbench as s\nreveal_type(s.run('x').rows())\ns.run('x', fersh=True)\ns.nope"
    (tmp_path / "user.py").write_text(code)
    command = [sys.executable, "-m", "mypy", tmp_path / "user.py"]
    said = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "dict[str, Any]]" in said.stdout.replace("builtins.", "")
    assert 'Unexpected keyword argument "fersh"' in said.stdout
    assert 'no attribute "nope"' in said.stdout


@pytest.mark.slow
def test_on_the_local_stack_only_submit_leaves_anything_running(server_programs, tmp_path):
    with local_home(tmp_path / "home") as home:
        sweep = sweepbench.run(SPEC, max_tasks=3, workers=1)
        assert [row["passed"] for row in sweep.rows()] == [3]
        assert not home.processes()

        sweepbench.submit(SPEC, name="later", workers=1, concurrency=1)
        wait_until(lambda: home.processes("sweepbench worker"))
        stop_stack()
        assert sweepbench.wait("later").outcomes["passed"] == 30
        assert not home.processes()
