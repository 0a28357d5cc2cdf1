"""Nothing that a run starts outlives it."""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from sweepbench.system import guardian
from sweepbench.system.processes import supervised

PATH = {"PATH": os.environ["PATH"]}
# One child stays in the process group, and one leaves it and loses its parent.
FAMILY = "mkdir -p a/b; chmod 0 a; sleep 600 & echo $!; (setsid sleep 600 & echo $!); echo $$"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux hands orphans over.")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "run").mkdir()
    return tmp_path / "run"


@on_linux
@pytest.mark.parametrize(("ending", "code"), [("exit 3", 3), ("sleep 600", -9)])
def test_all_that_it_started_ends_with_it(folder, ending, code):
    with supervised(["sh", "-c", f"{FAMILY}; {ending}"], PATH, folder=folder) as process:
        pids = [int(process.stdout.readline()) for _ in range(3)]
        if code == 3:
            assert process.stdout.read() == b""
    assert (process.wait(), process.pid) == (code, pids[2])
    assert not any(map(psutil.pid_exists, pids))
    assert not folder.exists()


@on_linux
def test_all_that_it_started_ends_with_a_killed_worker(folder):
    worker = f"""if True:
        import os, sys, time
        from sweepbench.system.processes import supervised
        command = ["sh", "-c", {FAMILY + "; sleep 600"!r}]
        with supervised(command, os.environ, folder=sys.argv[1], stdout=1):
            time.sleep(600)
    """
    with subprocess.Popen([sys.executable, "-c", worker, folder], stdout=subprocess.PIPE) as child:
        pids = [int(child.stdout.readline()) for _ in range(3)]
        child.kill()
    deadline = time.monotonic() + 60
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not folder.exists()
    assert not any(map(psutil.pid_exists, pids))


def test_a_default_time_out_for_sockets_does_not_end_the_program(folder, request):
    request.addfinalizer(lambda: socket.setdefaulttimeout(None))
    socket.setdefaulttimeout(0.01)
    with supervised(["sh", "-c", "sleep 0.2; exit 3"], PATH, folder=folder) as process:
        assert process.wait() == 3


def test_a_program_that_cannot_be_run_says_so(folder):
    with supervised(["./absent"], PATH, folder=folder) as process:
        assert process.stderr.read() == b"./absent cannot be run: No such file or directory.\n"
        assert process.wait() == guardian.CANNOT_RUN
