"""A time limit counts a function's own time, whatever else the worker is doing."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sweepbench.usercode.time_limit import OutOfTime, within
from tests.support.live import finish, play, start
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux reports the times.")
WORK = """
    import time

    def work(seconds: float):
        "Work."
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            sum(range(1000))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("cpu", "limit"), [(0.04, 0.3), (0.2, 5)])
def test_32_tools_and_checks_that_need_the_cpu_all_get_their_time(sweep, cpu, limit):
    together = threading.Barrier(32)
    play(sweep, lambda _: together.wait(60) * 0 or call("work", {"seconds": cpu}))
    start(
        sweep,
        files={"tools.py": WORK},
        check="run.tool_calls[0].status == 'ok' and all(range(1, 2_000_000))",
        models=[sweep.provider.model(limits={"group": sweep.name, "concurrent": 32})],
        tool_timeout_seconds=limit,
        repeats=32,
    )
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(sweep.attempt, sweep.queue()))
    assert finish(sweep) == [("passed", None)] * 32


def spin(done):
    while not done.is_set():
        pass


def poll(done):
    while not done.is_set():
        time.sleep(0.02)


def run_a_busy_program(done):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as program:
        done.wait()
        program.kill()


@contextmanager
def busy_threads(count):
    done = threading.Event()
    with ThreadPoolExecutor(count + 1) as pool:
        for _ in range(count):
            pool.submit(spin, done)
        try:
            yield done
        finally:
            done.set()


@pytest.mark.sample(1)
@pytest.mark.parametrize("others", [0, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("for_ever", [spin, poll, threading.Event.wait, run_a_busy_program])
def test_what_never_ends_runs_out_of_time_at_any_load(for_ever, others):
    began = time.monotonic()
    with busy_threads(others) as done, pytest.raises(OutOfTime):
        within(0.15, lambda: for_ever(done))
    assert time.monotonic() - began >= 0.15


@pytest.mark.slow
def test_a_sleep_counts_on_a_busy_worker():
    with busy_threads(8):
        assert within(0.6, lambda: time.sleep(0.3) or "rested") == "rested"
        # Sleep that cannot be told from waiting for the GIL is forgiven, hence the wide margin.
        with pytest.raises(OutOfTime):
            within(0.6, lambda: time.sleep(3))
