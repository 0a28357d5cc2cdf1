"""Where the local stack keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from sweepbench.local.servers.postgres import Postgres
from sweepbench.local.servers.redis import Redis
from sweepbench.settings import STACK_HOME


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        chosen = os.environ.get(STACK_HOME)
        return cls(
            (Path(chosen).expanduser() if chosen else user_data_path("sweepbench")).resolve()
        )

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def run(self) -> Path:
        """Holds locks and the control socket, which only this folder's permissions protect."""
        return self.path / "run"

    @property
    def socket(self) -> Path:
        return self.run / "control"

    def create(self) -> None:
        for folder in (self.logs, self.run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.run.chmod(0o700)

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def postgres(self) -> Postgres:
        return Postgres(self.path / "postgres", self.log("postgres"))

    def redis(self) -> Redis:
        return Redis(self.path / "redis", self.log("redis"))
