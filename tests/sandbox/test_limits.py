"""Each of the sandbox's limits, for a worker that is root and for one that is not."""

import os
import signal
import socket
import stat
import subprocess
import time
import uuid
from contextlib import suppress

import psutil
import pytest

from sweepbench.llm.faults import Interrupted
from sweepbench.sandbox.command import Command, shell_line
from sweepbench.sandbox.monitoring import Output, ResourceUsage, Running, wait_within_limits
from sweepbench.sandbox.running import run
from sweepbench.settings import SandboxSettings
from sweepbench.system import bundled, waiting
from tests.support.sandbox_user import SECRET, worker_as

ROOT = pytest.param("root", marks=pytest.mark.skipif(os.geteuid() != 0, reason="needs root"))
FORK_LOOP = """
import os, signal
for count in range(40):
    try:
        if os.fork() == 0:
            signal.pause()
    except BlockingIOError:
        print(count)
        break
"""


@pytest.fixture(scope="module", params=[ROOT, "ordinary"])
def worker(request):
    with worker_as(request.param) as worker:
        assert (worker.uid == 0) == (request.param == "root")
        yield worker


def sleepers(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline()[:1] == [mark]:
                found.append(process)
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def two_sleepers(mark):
    """One of them leaves the command's session, as a daemon does."""
    return f"setsid bash -c 'exec -a {mark} sleep 100' & (exec -a {mark} sleep 100) &"


@pytest.mark.sample(1)
def test_python_and_pytest_work_in_a_fixed_folder(worker):
    result = worker.run("pwd; whoami; pytest -q", {"test_a.py": "def test_a(): pass"})
    assert result.succeeded
    assert result.output.startswith("/workspace\nagent\n") and "1 passed" in result.output


def test_a_port_of_the_worker_cannot_be_reached(worker):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        line = f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert "Connection refused" in worker.run(line).output
        assert worker.run(line, isolated=False).succeeded


def test_the_workers_variables_files_and_packages_are_out_of_sight(worker):
    shown = worker.run(f"env; cat /proc/[0-9]*/environ; cat {worker.folder}/.env").output
    assert "PYTHONHASHSEED" in shown and SECRET not in shown
    for path in (worker.folder, bundled.__file__, psutil.__file__, f"/proc/{worker.pid}"):
        assert worker.run(f"test -e {path}").exit_code == 1


def test_only_the_workspace_and_temporary_folders_can_be_written(worker):
    folders = "/ /usr /etc /opt/python /dev /dev/shm /tmp /workspace"
    result = worker.run(f"for f in {folders}; do test -w $f && echo $f; done")
    assert result.output.split() == ["/dev/shm", "/tmp", "/workspace"]
    worker.run("touch /tmp/mine")
    assert worker.run("ls -A /tmp /workspace").output.split() == ["/tmp:", "/workspace:"]


@pytest.mark.sample(1)
def test_cpu_time_is_summed_over_processes(worker):
    line = "for i in $(seq 2000); do python -S -c 'sum(range(10**6))'; done"
    assert worker.run(line, seconds=0.3).stopped_because == (
        "it used more than 0.3 seconds of CPU time"
    )


@pytest.mark.sample(1)
def test_a_sleeper_is_stopped_and_its_work_so_far_is_kept(worker):
    result = worker.run("echo begun | tee log; sleep 100", seconds=0.3)
    assert result.stopped_because == "it waited for more than 0.3 seconds"
    assert result.output == "begun\n" and result.files["log"].content == b"begun\n"


@pytest.mark.sample(1)
def test_memory_of_one_process_and_of_several(worker):
    assert "MemoryError" in worker.run("python -c 'bytearray(2**27)'", memory_mb=64).output
    hold = "python -S -c 'import time; b = b\"x\" * 30 * 2**20; time.sleep(100)' &"
    result = worker.run(f"{hold} {hold} {hold} wait", memory_mb=64)
    assert result.stopped_because == "it used more than 64 MB of memory"


def test_processes(worker):
    result = worker.run("python -S loop.py", {"loop.py": FORK_LOOP}, processes=12)
    assert 8 <= int(result.output) < 12


@pytest.mark.parametrize("folder", ["/workspace", "/tmp", "/dev/shm"])
def test_each_writable_folder_has_a_size(worker, folder):
    line = f"for n in 1 2 3; do head -c 900000 /dev/zero > {folder}/$n; done"
    assert "No space left" in worker.run(line, workspace_mb=2).output


def test_file_size(worker):
    assert "File size limit" in worker.run("truncate -s 3M a; true", workspace_mb=2).output
    sparse = worker.run("truncate -s 2M a b", workspace_mb=2)
    assert "passed its limit of 2 MB" in sparse.stopped_because and sparse.files is None


def test_output(worker):
    long = worker.run("seq 100000").output
    assert long.startswith("1\n2\n") and long.endswith("\n100000\n")
    assert "bytes left out" in long and len(long) < 16_100
    assert worker.run("yes | head -c 20M").stopped_because == "it printed more than 8 MB"


def test_odd_files_are_read_back_safely(worker):
    result = worker.run(
        f"ln -s {worker.folder}/.env link; ln -s {worker.folder} folder; mkfifo pipe;"
        "mkdir shut; echo hi > shut/a; chmod 0 shut/a shut ."
    )
    assert sorted(result.files) == ["folder", "link", "shut", "shut/a"]
    assert stat.S_ISLNK(result.files["link"].mode) and SECRET not in repr(result)
    assert result.files["shut/a"].content == b"hi\n"


@pytest.mark.sample(2)
@pytest.mark.parametrize("isolated", [True, False])
def test_nothing_outlives_a_command(worker, isolated):
    mark, before = uuid.uuid4().hex, set(worker.folder.glob("[!.]*"))
    result = worker.run(f"{two_sleepers(mark)} sleep 0.1; echo a > a", isolated=isolated)
    assert result.succeeded and result.files["a"].content == b"a\n"
    assert not sleepers(mark) and set(worker.folder.glob("[!.]*")) == before


@pytest.mark.parametrize("isolated", [True, False])
def test_nothing_outlives_a_cancel(isolated):
    mark, descriptors = uuid.uuid4().hex, psutil.Process().num_fds()

    def cancel_once_started():
        if len(sleepers(mark)) == 2:
            raise Interrupted

    command = Command(shell_line(f"{two_sleepers(mark)} wait"), {}, 60)
    with waiting.interruptible(cancel_once_started), pytest.raises(Interrupted):
        run(command, SandboxSettings(isolated))
    assert not sleepers(mark) and psutil.Process().num_fds() <= descriptors


@pytest.mark.sample(1)
@pytest.mark.parametrize("user, isolated", [("own", True), ("own", False), ("ordinary", True)])
def test_nothing_outlives_a_killed_worker(user, isolated):
    mark = uuid.uuid4().hex
    with worker_as(user) as worker:
        worker.start(f"{two_sleepers(mark)} wait", isolated=isolated)
        eventually(lambda: len(sleepers(mark)) == 2)
        started = psutil.Process(worker.pid).children(recursive=True)
        os.kill(worker.pid, signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, started)))
        # The worker's own folder stays, empty, until the next process starts.
        for left in worker.folder.glob("[!.]*"):
            assert left.match("sweepbench-process-*") and not list(left.iterdir())


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_waiting_for_a_core_is_not_held_against_a_command():
    with subprocess.Popen(["sleep", "0.5"], stdout=subprocess.PIPE) as process:
        # The pipe is at its end, and so readable, once the process has exited.
        pipe, usage = process.stdout.fileno(), ResourceUsage(0.01, 0, is_busy=True)
        starved = Running(Output(pipe), -1, pipe, lambda: usage, process.wait)
        assert wait_within_limits(starved, 0.05, memory_mb=1) is None


def test_a_working_folder_inside_a_system_folder_is_hidden(monkeypatch):
    command = Command(shell_line("ls /usr/share"), {}, 30)
    assert run(command).output
    monkeypatch.chdir("/usr/share")
    # What is mounted is worked out once for each value of the settings.
    assert run(command, SandboxSettings(commands=1, processes=99)).output == ""


def test_a_default_time_out_for_sockets_does_not_end_the_sandbox(request):
    request.addfinalizer(lambda: socket.setdefaulttimeout(None))
    socket.setdefaulttimeout(5)
    assert run(Command(shell_line("echo still here"), {}, 10)).output == "still here\n"
