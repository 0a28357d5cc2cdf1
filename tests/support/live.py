"""Sweeps over a domain whose tools are real, played by a model that follows a script."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest

from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support import mcp_servers
from tests.support.provider import write_sweep
from tests.support.replies import call, error, text

SERVER = [sys.executable, "-I", mcp_servers.__file__]
EVALUATE = {"name": "evaluate", "inputSchema": {"properties": {"python": {"type": "string"}}}}
ANY_CALLS = {"expected_tool_calls": None, "check": "checks.py:check"}


def plain_server(**told):
    """A command that starts in milliseconds. Its tool evaluates Python."""
    return [*SERVER, "plain", json.dumps({"tools": [EVALUATE]} | told)]


def evaluate(python):
    return call("evaluate", {"python": python})


@pytest.fixture(scope="module", name="address")
def address_fixture():
    with subprocess.Popen([*SERVER, "http"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(content))


def write_live(folder, provider, domain=None, files=None, check="True", task=None, **spec):
    """`files` go in the domain's folder. `check` is an expression of `run`."""
    checks = f"import os, subprocess\n\ndef check(run):\n    return {check}\n"
    write(folder, {"checks.py": checks})
    write(folder / "domains/stock", files or {})
    spec.setdefault("models", [provider.model(limits={"group": folder.name}, max_retries=0)])
    task, domain = ANY_CALLS | (task or {}), {"tools": []} | (domain or {})
    return write_sweep(folder, provider, 1, task=task, domain=domain, **spec)


def start(sweep, *, name=None, reuse=None, **parts):
    """Submits what `write_live` writes, and probes its model."""
    sweep.name = name or sweep.name
    spec = write_live(sweep.folder, sweep.provider, **parts)
    study = load_study(str(spec), Overrides(name=sweep.name, reuse=reuse))
    sweep.id = submit(sweep.db, make_plan(study)).sweep_id
    sweep.probe()
    return study


def finish(sweep):
    """Attempts each waiting job once, and returns the outcomes."""
    for job_id in sweep.queue():
        sweep.attempt(job_id)
    return [(run.outcome, run.reason) for run in sweep.rows("runs", "job_id")]


def results_in(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def play(sweep, *turns, fail_once_at=None):
    """Each turn is a reply, or a function of the tool results so far. Then the model is done."""
    failures = [fail_once_at]

    def answer(request):
        if request.turn in failures:
            failures.clear()
            return error(500)
        turn = turns[request.turn] if request.turn < len(turns) else text("Done.")
        return turn(results_in(request)) if callable(turn) else turn

    sweep.script(answer)
