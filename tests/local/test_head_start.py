"""What lets `run` reach its first request early: services that are held, and light imports."""

import subprocess
import sys

import pytest

from sweepbench.local.head_start import head_start
from sweepbench.local.project import pool_request
from sweepbench.local.stack import local_stack
from sweepbench.options import SweepOptions
from tests.support.fleet import cli, wait_until
from tests.support.local import local_home, query

WORKER, SCHEDULER = "sweepbench worker", "sweepbench scheduler"
HEAVY = {"alembic", "genai_prices", "langchain_core", "langgraph", "langsmith", "mcp", "openai"}
STATUS = "analysis.lookup render.status db.reading.failures local.connect"


@pytest.fixture
def home(server_programs, tmp_path):
    with local_home(tmp_path / "home") as home:
        yield home


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("worker.app scheduler.service cli.follow", HEAVY),
        (f"{STATUS} render.terminal.status", HEAVY | {"celery", "pydantic", "redis"}),
        ("local.head_start local.supervisor", HEAVY | {"psycopg", "pydantic", "sqlalchemy"}),
    ],
)
def test_a_start_imports_no_large_package_that_it_does_not_need(modules, unwanted):
    names = ", ".join(f"sweepbench.{name}" for name in modules.split())
    code = f"import sys, {names}; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert unwanted.intersection(loaded) == set()


@pytest.mark.slow
def test_a_held_service_that_is_never_released_exits_without_reaching_a_server(servers):
    environment = servers.environment() | {"SWEEPBENCH_LOCAL_HELD": "1"}

    done = subprocess.run(
        [sys.executable, "-m", "sweepbench", "scheduler"],
        env=environment,
        input=b"",
        capture_output=True,
        timeout=60,
    )

    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.slow
@pytest.mark.parametrize("key_is_set_late", [False, True])
def test_held_services_are_used_only_if_their_environment_is_the_one_asked_for(
    home, monkeypatch, key_is_set_late
):
    with head_start(SweepOptions(concurrency=3)), local_stack() as early:
        [held] = wait_until(lambda: home.processes(WORKER))
        assert query(early, "SELECT FROM store.workers") == []
        if key_is_set_late:
            monkeypatch.setenv("LATE_KEY", "as a user's module may set it")

        with local_stack(pool_request(1, 3)) as stack:
            slots = wait_until(lambda: query(stack, "SELECT slots FROM store.workers"))
            wait_until(lambda: len(home.processes(WORKER)) == 1)
            [worker] = home.processes(WORKER)
            assert slots == [(3,)]
            assert (worker == held, "LATE_KEY" in worker.environ()) == (
                not key_is_set_late,
                key_is_set_late,
            )
        assert home.processes(WORKER) == home.processes(SCHEDULER) == []

    assert home.processes() == []


@pytest.mark.slow
def test_a_refused_spec_leaves_nothing_running(home, tmp_path):
    (tmp_path / "bad.yaml").write_text("modles: []")

    code, _, stderr = cli("run", tmp_path / "bad.yaml")

    assert (code, "modles" in stderr) == (2, True)
    assert home.processes() == []
