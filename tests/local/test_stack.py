"""The local stack's servers: sharing, crashes, secrets and bad surroundings."""

import os
import pwd
import shutil
import signal
import socket
import stat
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import redis

import sweepbench
from sweepbench.errors import SweepbenchError
from sweepbench.local.project import pool_request
from sweepbench.local.stack import local_stack, stop_stack
from tests.support.fleet import cli, wait_until
from tests.support.local import Home, local_home, query, wait_for_text


@pytest.fixture
def home(server_programs, tmp_path):
    # Closed to other users, and too deep for a socket's address.
    tmp_path.chmod(0o700)
    with local_home(tmp_path / f"a home with {'a very ' * 12}long name") as home:
        yield home


@pytest.fixture
def open_folder():
    """One that other users can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()  # So that none restarts another meanwhile.
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_it_migrates_itself_keeps_its_data_and_leaves_no_process(home):
    assert not stop_stack()
    assert not home.path.exists()

    with local_stack() as first:
        assert (first.flower_url, home.processes("sweepbench worker")) == (None, [])
        assert query(first, "SELECT count(*) FROM store.jobs") == [(0,)]
        assert query(first, "SELECT to_regrole('sweepbench_analyst') IS NOT NULL") == [(True,)]
        assert query(first, "SHOW fsync") == [("on",)]
        query(first, "CREATE TABLE kept AS SELECT 7")
        assert home.processes("postgres") and home.processes("redis-server")
    assert home.processes() == []

    with local_stack() as second:
        assert second.servers == first.servers
        assert query(second, "TABLE kept") == [(7,)]


def test_passwords_are_in_private_files_and_on_no_command_line(home):
    with local_stack() as stack:
        passwords = [urlsplit(url).password for url in stack.servers.environment().values()]
        shown, connections = [], []
        for process in home.processes():
            # Postgres has a process for each client, which may end after it was listed.
            with suppress(psutil.NoSuchProcess):
                shown += process.cmdline()
                connections += process.net_connections()
        assert not any(password in " ".join(shown) for password in passwords)
        listening = {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}
    modes = {
        str(file.relative_to(home.path)): stat.S_IMODE(file.stat().st_mode)
        for file in home.path.rglob("*")
        if file.is_file() and any(word.encode() in file.read_bytes() for word in passwords)
    }
    assert modes == {"postgres/password": 0o600, "redis/password": 0o600, "redis/redis.conf": 0o600}
    assert stat.S_IMODE((home.path / "run").stat().st_mode) == 0o700


@pytest.mark.slow
def test_commands_started_at_once_share_it_and_the_last_one_out_stops_it(home):
    users = [home.start_user() for _ in range(3)]
    for user in users:
        wait_for_text(user, "joined")
    (supervisor,) = home.processes("supervisor")

    users[0].signal(signal.SIGINT)
    assert users[0].wait() == 0
    users[1].kill(descendants=False)
    with local_stack() as stack:
        assert query(stack, "SELECT 1") == [(1,)]
    assert home.processes("supervisor") == [supervisor]

    users[2].kill(descendants=False)
    wait_until(lambda: not home.processes())


@pytest.mark.slow
def test_keep_outlasts_other_commands_until_it_is_stopped(home):
    with local_stack(keep=True) as stack:
        pass
    with local_stack():
        pass
    assert query(stack, "SELECT 1") == [(1,)]

    user = home.start_user()
    wait_for_text(user, "joined")
    assert stop_stack()
    assert home.processes() == []
    assert user.wait() == 0
    assert user.log.splitlines() == ["joined", "The local stack was stopped.", "interrupted"]
    assert not stop_stack()


@pytest.mark.slow
def test_whatever_dies_under_a_command_comes_back_at_the_same_address(home, capsys):
    with local_stack() as stack:
        query(stack, "CREATE TABLE kept AS SELECT 7")
        for part in ("bin/postgres", "redis-server", "supervisor"):
            (victim,) = home.processes(part)
            victim.kill()
            wait_until(lambda: set(home.processes(part)) - {victim})  # noqa: B023
    notes = capsys.readouterr().err.splitlines()
    assert [note.partition(";")[0] for note in notes] == [
        "The local Postgres stopped",
        "The local Redis stopped",
        "The local stack's supervisor died",
    ]
    assert home.processes() == []
    with local_stack() as again, redis.Redis.from_url(stack.servers.redis_url) as client:
        assert again.servers == stack.servers
        assert query(stack, "TABLE kept") == [(7,)]
        assert client.ping()


@pytest.mark.slow
def test_after_a_crash_stale_files_orphans_and_reused_pids_do_no_harm(home):
    with local_stack(keep=True) as stack:
        query(stack, "CREATE TABLE kept AS SELECT 7")

    kill(home.processes("supervisor"))
    wait_until(lambda: not home.processes("supervisor"))
    assert home.processes("postgres")
    assert stop_stack()
    assert home.processes() == []

    with local_stack(keep=True):
        pass
    kill(home.processes())
    wait_until(lambda: not home.processes())
    bystander = home.start("sleep", "600")
    pid_file = home.path / "postgres/data/postmaster.pid"
    pid_file.write_text("\n".join([str(bystander.pid), *pid_file.read_text().split("\n")[1:]]))
    with socket.create_server(("127.0.0.1", urlsplit(stack.servers.database_url).port)):
        assert not stop_stack()
        with local_stack() as moved:
            assert moved.servers.database_url != stack.servers.database_url
            assert query(moved, "TABLE kept") == [(7,)]
    assert bystander.is_running
    assert home.processes() == []


@pytest.mark.slow
def test_deleting_the_home_stops_a_kept_stack(home):
    with local_stack(keep=True):
        processes = home.processes()
    shutil.rmtree(home.path, ignore_errors=True)
    wait_until(lambda: not any(process.is_running() for process in processes))


@pytest.mark.slow
def test_a_server_that_cannot_start_is_reported_with_its_log(home):
    with local_stack():
        pass
    with (home.path / "postgres/data/postgresql.conf").open("a") as config:
        config.write("no_such_setting = 1\n")
    with (
        pytest.raises(SweepbenchError, match=r"(?s)Postgres did not start.*no_such_setting"),
        local_stack(),
    ):
        pass
    wait_until(lambda: not home.processes())


def test_a_home_that_is_a_file_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SWEEPBENCH_HOME", str(tmp_path / "file"))
    with pytest.raises(SweepbenchError, match="Set SWEEPBENCH_HOME"), local_stack():
        pass


def test_a_bad_timing_is_refused_before_anything_starts(home, monkeypatch):
    monkeypatch.setenv("SWEEPBENCH_LEASE_SECONDS", "soon")
    with (
        pytest.raises(SweepbenchError, match="SWEEPBENCH_LEASE_SECONDS"),
        local_stack(pool_request(1, 1)),
    ):
        pass
    assert not home.path.exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache on Linux")
def test_a_failed_fetch_names_the_two_settings(home, open_folder):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        offline = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": None, "no_proxy": None}
        code, stdout, stderr = cli(
            "up", environment={"XDG_CACHE_HOME": open_folder, **offline}, cwd=open_folder
        )
    assert (code, stdout) == (2, "")
    assert "Could not fetch Postgres and Redis" in stderr
    assert "SWEEPBENCH_DATABASE_URL" in stderr and "SWEEPBENCH_REDIS_URL" in stderr
    assert "Traceback" not in stderr
    assert home.processes() == []


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_can_fetch_and_run_it(open_folder):
    user = pwd.getpwnam("nobody")
    os.chown(open_folder, user.pw_uid, user.pw_gid)
    libraries = [str(Path(sweepbench.__file__).parent.parent), sysconfig.get_path("purelib")]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "SWEEP"))
    }
    environment |= {"HOME": str(open_folder), "PYTHONPATH": os.pathsep.join(libraries)}

    def as_user(*command):
        return subprocess.run(
            command,
            user=user.pw_uid,
            group=user.pw_gid,
            extra_groups=[],
            env=environment,
            cwd=open_folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    pythons = (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}")
    usable = [p for p in pythons if as_user("env", p, "-c", "import rattler").returncode == 0]
    if not usable:
        pytest.skip("an ordinary user cannot reach this Python and its packages")
    done = as_user(usable[0], "-m", "sweepbench", "sql", "SELECT 6 * 7 AS n", "--format", "csv")
    assert done.stdout.split() == ["n", "42"], done.stderr
    assert list(open_folder.glob("**/sweepbench/postgres/data/PG_VERSION"))
    assert Home(open_folder).processes() == []
