"""Runs Redis from a folder."""

import secrets
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psutil

from sweepbench.errors import SweepbenchError
from sweepbench.local.files import write_private
from sweepbench.local.processes import LOOPBACK
from sweepbench.local.servers.binaries import server_binaries
from sweepbench.local.servers.server import Server


class Redis(Server):
    name = "Redis"
    _stop_signal = signal.SIGTERM

    def url(self, database: int = 0, host: str = LOOPBACK) -> str:
        return f"redis://:{self._password}@{host}:{self.port}/{database}"

    def start(self) -> None:
        try:
            super().start()
        except SweepbenchError:
            # Its files may be damaged. The scheduler rebuilds the queue from Postgres.
            self.wipe()
            super().start()

    def wipe(self) -> None:
        """Stop it and delete its data."""
        self.kill()
        shutil.rmtree(self.folder / "appendonlydir", ignore_errors=True)

    @property
    def _password(self) -> str:
        return (self.folder / "password").read_text().strip()

    def _prepare(self) -> None:
        if not (self.folder / "password").exists():
            write_private(self.folder / "password", secrets.token_hex(16))

    def _launch(self, log: int) -> subprocess.Popen[bytes]:
        settings = {
            "bind": " ".join(self.addresses),
            "port": self.port,
            "requirepass": self._password,
            "maxmemory-policy": "noeviction",
            "appendonly": "yes",
            "appendfsync": "everysec" if self.durable else "no",
            "save": '""',
            # It acts on SIGTERM at its next tick, and every short command waits for that.
            "hz": 100,
        }
        config = self.folder / "redis.conf"
        write_private(config, "".join(f"{name} {value}\n" for name, value in settings.items()))
        return subprocess.Popen(
            [server_binaries() / "redis-server", config],
            cwd=self.folder,
            env={"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )

    def _is_ready(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=1) as connection:
                connection.sendall(f"AUTH {self._password}\r\nPING\r\n".encode())
                with connection.makefile("rb") as answers:
                    return [answers.readline(), answers.readline()] == [b"+OK\r\n", b"+PONG\r\n"]
        except OSError:
            return False

    def _serves_folder(self, process: psutil.Process) -> bool:
        return process.name() == "redis-server" and Path(process.cwd()) == self.folder
