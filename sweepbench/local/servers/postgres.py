"""Runs Postgres from a folder, as root or as an ordinary user."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from sweepbench.errors import SweepbenchError
from sweepbench.local.files import open_log, write_private
from sweepbench.local.processes import LOOPBACK, identity
from sweepbench.local.servers.binaries import server_binaries
from sweepbench.local.servers.server import Server

if TYPE_CHECKING:
    import pwd

USER = DATABASE = "sweepbench"
# Postgres refuses to run as root, so root runs it as this user.
_USER_FOR_ROOT = "nobody"
# Postgres starts inside its data folder and refers to it by this path. It then needs no access to
# the folders above, which under root are usually closed to other users.
_OWN_FOLDER = Path("/proc/self/cwd")


class Postgres(Server):
    name = "Postgres"
    _stop_signal = signal.SIGINT  # "Fast": roll back what is open, then write a checkpoint.

    def url(self, database: str = DATABASE, host: str = LOOPBACK) -> str:
        password = (self.folder / "password").read_text().strip()
        return f"postgresql://{USER}:{password}@{host}:{self.port}/{database}"

    @property
    def _data(self) -> Path:
        return self.folder / "data"

    def _prepare(self) -> None:
        if not self._data.exists():
            self._create()
        _give_to_postgres(self._data)
        # No Postgres is running here, but it would refuse to start if another program now has
        # the pid in this file.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        if not (self.folder / "password").exists():
            self._set_password(self._data, self._fsync)

    def _create(self) -> None:
        """Build the cluster in another folder first, so that a crash never leaves half of one."""
        for abandoned in self.folder.glob("unfinished-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=self.folder))
        _give_to_postgres(draft)
        self._run(
            draft,
            "initdb",
            f"--username={USER}",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            "--auth-local=reject",
            "--auth-host=scram-sha-256",
            "--no-instructions",
            # The draft is written to disk once, when it is complete.
            "--no-sync",
        )
        # Who can connect is settled by the addresses that it listens on.
        (draft / "pg_hba.conf").write_text("host all all all scram-sha-256\n")
        self._set_password(draft, "--fsync=off", f"CREATE DATABASE {DATABASE}")
        if self.durable:
            self._run(draft, "initdb", "--sync-only")
        draft.rename(self._data)

    def _set_password(self, data: Path, fsync: str, *more_statements: str) -> None:
        """Runs Postgres in its single-user mode, which asks for no password."""
        password = secrets.token_hex(16)
        text = "\n".join([f"ALTER ROLE {USER} PASSWORD '{password}'", *more_statements])
        quietly = ("--exit_on_error=on", "--log_min_error_statement=panic")
        self._run(data, "postgres", "--single", *quietly, fsync, "postgres", text=text)
        write_private(self.folder / "password", password)

    def _run(self, data: Path, program: str, *arguments: str, text: str = "") -> None:
        with open_log(self.log) as log:
            done = subprocess.run(
                [server_binaries() / program, *arguments],
                input=f"{text}\n".encode(),
                stdout=subprocess.DEVNULL,
                stderr=log,
                **_process_options(data),
            )
        if done.returncode != 0:
            raise self._failure()

    @property
    def _fsync(self) -> str:
        return f"--fsync={'on' if self.durable else 'off'}"

    def _launch(self, log: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [
                server_binaries() / "postgres",
                # Shown in the title of each of its processes, which is how they are found.
                f"--cluster_name={identity(self.folder)}",
                f"--port={self.port}",
                f"--listen_addresses={','.join(self.addresses)}",
                "--unix_socket_directories=",
                "--max_connections=400",
                # Compiling a view's query takes longer than running it.
                "--jit=off",
                "--log_min_error_statement=panic",
                self._fsync,
            ],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **_process_options(self._data),
        )

    def _is_ready(self) -> bool:
        try:
            lines = (self._data / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) > 7 and lines[7].strip() == "ready"

    def _serves_folder(self, process: psutil.Process) -> bool:
        if not process.name().startswith("postgres"):
            return False
        label = identity(self.folder)
        words = " ".join(process.cmdline()).split()
        return f"--cluster_name={label}" in words or f"{label}:" in words


def _user_for_root() -> "pwd.struct_passwd | None":
    import pwd  # Here, because `plan` imports this module and must work on Windows.

    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(_USER_FOR_ROOT)
    except KeyError:
        raise SweepbenchError(
            f"Postgres refuses to run as root, and there is no user {_USER_FOR_ROOT!r} to run "
            "it as. Add that user, or run sweepbench as an ordinary one."
        ) from None


def _give_to_postgres(data: Path) -> None:
    """Give the folder to the user who runs Postgres. One restored from a copy is root's."""
    user = _user_for_root()
    if user is not None and data.stat().st_uid != user.pw_uid:
        for path in (*data.rglob("*"), data):
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    data.chmod(0o700)


def _process_options(data: Path) -> dict[str, Any]:
    """How to start one of Postgres's programs on this data folder."""
    environment = {"PGDATA": str(data), "PATH": os.defpath, "TZ": "UTC", "LC_ALL": "C"}
    options: dict[str, Any] = {"cwd": data, "env": environment}
    if user := _user_for_root():
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        if _OWN_FOLDER.exists():
            environment["PGDATA"] = str(_OWN_FOLDER)
    return options
