"""The local stack's scheduler, workers and Flower."""

import json
import os
import pty
import signal
import subprocess
import threading
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sweepbench.local.project import pool_request
from sweepbench.local.servers.binaries import server_binaries
from sweepbench.local.stack import local_stack
from tests.support.fleet import PATIENCE_SECONDS, SWEEPBENCH, cli, wait_until
from tests.support.local import local_home, query, wait_for_text
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.trial import Hold

WORKER = "sweepbench worker"


@pytest.fixture
def home(server_programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with local_home(tmp_path / "home") as home:
        yield home


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5) as response:
        return response.status == 200


@contextmanager
def held_provider():
    """Yields its URL, an event set by the first request, and one that lets it answer."""
    asked, may_answer = threading.Event(), threading.Event()
    reply = {
        "id": "held",
        "object": "chat.completion",
        "created": 0,
        "model": "held",
        "choices": [
            {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hi"}}
        ],
        "usage": {"prompt_tokens": 4321, "completion_tokens": 1, "total_tokens": 4322},
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            asked.set()
            may_answer.wait(PATIENCE_SECONDS)
            body = json.dumps(reply).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", asked, may_answer
        finally:
            may_answer.set()
            server.shutdown()


@pytest.mark.slow
def test_up_prints_working_addresses_and_down_waits_for_a_paid_call(home, tmp_path):
    code, stdout, stderr = cli("up", "--workers", 1)
    assert code == 0, stderr
    shown = dict(line.split(maxsplit=1) for line in stdout.splitlines())
    psql = [server_binaries() / "psql", shown["Postgres"], "-XAtc", "SELECT count(*) FROM runs"]
    assert subprocess.check_output(psql, text=True) == "0\n"
    assert home.processes(f"--pool {shown['Pool']}")
    wait_until(lambda: answers(shown["Flower"]))
    # The viewer's port is open, but its process is started only for the first visitor.
    viewer_log = Path(shown["Logs"]) / "viewer.log"
    assert not viewer_log.exists()
    wait_until(lambda: answers(shown["Viewer"]))
    assert shown["Viewer"] in viewer_log.read_text()

    with held_provider() as (url, asked, may_answer):
        task = {"task_id": "hello", "prompt": "Say hello.", "expected_tool_calls": []}
        (tmp_path / "tasks.jsonl").write_text(json.dumps(task))
        model = {"name": "held", "model": "held", "base_url": url}
        spec = {"models": [model], "datasets": [{"path": "tasks.jsonl"}]}
        (tmp_path / "held.yaml").write_text(json.dumps(spec))
        code, _, stderr = cli("submit", "held.yaml")
        assert code == 0, stderr
        assert asked.wait(PATIENCE_SECONDS)

        down = home.start(*SWEEPBENCH, "down")
        wait_for_text(down, "Waiting for the workers")
        may_answer.set()
        assert down.wait() == 0

    assert home.processes() == []
    with local_stack() as stack:
        assert query(stack, "SELECT input_tokens FROM model_calls") == [(4321,)]


def test_up_is_refused_when_other_servers_are_named(home, servers):
    code, _, stderr = cli("up", environment=servers.environment())
    assert code == 2
    assert "sweepbench worker" in stderr
    assert not home.path.exists()


@pytest.mark.slow
def test_services_are_restarted_and_stop_with_the_last_command_that_wanted_them(home):
    user = home.start_user("services")
    wait_for_text(user, "joined")
    for service in (WORKER, "sweepbench scheduler", "sweepbench flower"):
        (victim,) = wait_until(lambda: home.processes(service))  # noqa: B023
        victim.kill()
        wait_until(lambda: set(home.processes(service)) - {victim})  # noqa: B023
    wait_for_text(user, "worker-1 was killed by signal 9")

    with local_stack() as stack:
        assert stack.flower_url
        user.signal(signal.SIGINT)
        assert user.wait() == 0
        assert home.processes("-m sweepbench ") == []
        assert query(stack, "SELECT 1") == [(1,)]
    assert home.processes() == []


@pytest.mark.slow
def test_a_killed_supervisors_services_give_way_to_new_ones(home):
    live_workers = "SELECT name FROM store.workers WHERE expires_at > now()"
    with local_stack(pool_request(1, 2)) as stack:
        (before,) = wait_until(lambda: query(stack, live_workers))
        wait_until(lambda: answers(stack.flower_url))
        orphans = set(home.processes("-m sweepbench "))
        (supervisor,) = home.processes("local.supervisor")
        supervisor.kill()

        wait_until(lambda: not orphans & set(home.processes()))
        wait_until(lambda: set(query(stack, live_workers)) - {before})
        wait_until(lambda: answers(stack.flower_url))
        assert len(home.processes("-m sweepbench ")) == len(orphans) == 3
    assert home.processes() == []


@pytest.mark.slow
def test_run_killed_with_all_that_it_started_finishes_when_run_again(home, tmp_path):
    model = {"name": "dry", "provider": "sim", "simulate": {"latency_ms": 100}}
    spec = {"models": [model], "judge": model, "datasets": ["customer_support_v1"]}
    (tmp_path / "crashed.yaml").write_text(json.dumps(spec))
    run = ("run", "crashed.yaml", "--workers", 1, "--concurrency", 2)

    first = home.start(*SWEEPBENCH, *run)
    worker_log = home.path / "logs/worker-1.log"
    wait_until(lambda: worker_log.exists() and "sweep=crashed job=" in worker_log.read_text())
    first.kill()
    wait_until(lambda: not home.processes())

    code, _, stderr = cli(*run)
    assert code == 0, stderr
    assert "http://127.0.0.1:" in stderr
    assert home.processes() == []
    with local_stack() as stack:
        finished = "SELECT count(*) FROM runs WHERE outcome IN ('passed', 'failed')"
        assert query(stack, finished) == [(30,)]


@pytest.mark.slow
def test_closing_the_terminal_of_run_pauses_its_sweep(home, tmp_path):
    with Provider(well_behaved) as provider:
        hold = Hold(provider, lambda request: request.role == "agent")
        spec = write_sweep(tmp_path / "closed", provider)
        window, terminal = pty.openpty()
        # The command leads a session of its own on this terminal, as a login shell's job does.
        command = ["setsid", "--ctty", *SWEEPBENCH, "run", spec, "--workers", "1"]
        environment = os.environ | {"TERM": "xterm"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with subprocess.Popen(command, env=environment, **streams) as run:
            os.close(terminal)
            os.set_blocking(window, False)

            def has_begun():
                with suppress(BlockingIOError):
                    os.read(window, 2**16)
                return hold.requests

            wait_until(has_begun, 2 * PATIENCE_SECONDS, what="the first call")
            os.close(window)
            # Whoever leaves the stack last waits for the call in flight, so it is let go first.
            with local_stack() as stack:
                wait_until(lambda: query(stack, "SELECT state FROM sweeps") == [("paused",)])
                hold.release()
            assert run.wait(PATIENCE_SECONDS) != 0
