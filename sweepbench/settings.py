"""What the environment decides: the servers' addresses, time-outs and the sandbox's limits."""

import io
import logging
import math
import os
import re
import sys
from dataclasses import dataclass, fields
from ipaddress import ip_address
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.system.encoding import decode

DATABASE_URL = "SWEEPBENCH_DATABASE_URL"
REDIS_URL = "SWEEPBENCH_REDIS_URL"
SANDBOX = "SWEEPBENCH_SANDBOX"
STACK_HOME = "SWEEPBENCH_HOME"

DEFAULT_WORKERS = min(2, os.cpu_count() or 1)
DEFAULT_CONCURRENCY = 32
DEFAULT_POOL = "default"
POOL_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"
ENV_FILE = ".env"

# What the last `.env` added to this process's environment.
_from_env_file: dict[str, str] = {}


@dataclass(frozen=True)
class Project:
    """Where a command runs. On the local stack, each project has a pool of its own."""

    pool: str
    folder: str
    python: str


def check_pool_name(name: str | None) -> None:
    if name is not None and not re.fullmatch(POOL_NAME, name):
        raise SweepbenchError(
            f"{name!r} cannot name a pool. Use up to 63 letters, digits, dots, hyphens and "
            "underscores, and begin with a letter or a digit."
        )


@dataclass(frozen=True)
class Servers:
    database_url: str
    redis_url: str

    def __repr__(self) -> str:
        return "Servers(...)"  # The URLs hold passwords.

    def environment(self) -> dict[str, str]:
        return {DATABASE_URL: self.database_url, REDIS_URL: self.redis_url}


def configured_servers() -> Servers | None:
    """The servers that the environment names, or None for the local stack."""
    database_url, redis_url = os.environ.get(DATABASE_URL), os.environ.get(REDIS_URL)
    if not database_url and not redis_url:
        return None
    if not database_url or not redis_url:
        given, missing = (DATABASE_URL, REDIS_URL) if database_url else (REDIS_URL, DATABASE_URL)
        raise SweepbenchError(
            f"{given} is set but {missing} is not. Set both, or neither to use the local stack."
        )
    if not redis_url.startswith(("redis://", "rediss://")):
        raise SweepbenchError(f"{REDIS_URL} must look like redis://:password@host:6379/0.")
    return Servers(database_url, redis_url)


@dataclass(frozen=True)
class Timing:
    """Each field can be set as SWEEPBENCH_<NAME>, such as SWEEPBENCH_LEASE_SECONDS."""

    # Short enough that work resumes within 30 seconds of a crash.
    lease_seconds: float = 15.0
    tick_seconds: float = 0.1
    # The first pause after a transient error; it doubles with each try.
    retry_seconds: float = 1.0

    @property
    def heartbeat_seconds(self) -> float:
        return min(2.0, self.lease_seconds / 5)

    @classmethod
    def from_environment(cls) -> "Timing":
        variables = {field.name: f"SWEEPBENCH_{field.name.upper()}" for field in fields(cls)}
        timing = cls(**{n: _seconds(v) for n, v in variables.items() if os.environ.get(v)})
        if timing.tick_seconds > timing.heartbeat_seconds:
            raise SweepbenchError(
                f"SWEEPBENCH_TICK_SECONDS is {timing.tick_seconds:g}, too slow for a lease of "
                f"{timing.lease_seconds:g} seconds. Set it to {timing.heartbeat_seconds:g} or less."
            )
        return timing


def _seconds(variable: str) -> float:
    try:
        seconds = float(os.environ[variable])
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise SweepbenchError(
            f"{variable} is {os.environ[variable]!r}. Set it to a positive number of seconds."
        )
    return seconds


@dataclass(frozen=True)
class SandboxSettings:
    """Each number can be set as SWEEPBENCH_SANDBOX_<NAME>, such as SWEEPBENCH_SANDBOX_MEMORY_MB."""

    isolated: bool = True
    # How many commands one worker process runs at once. The others wait, at no cost to them.
    commands: int = 2 * (os.cpu_count() or 1)
    memory_mb: int = 2048
    # Threads count as processes.
    processes: int = 128
    # This also bounds each file. /tmp has as much again.
    workspace_mb: int = 64

    @classmethod
    def from_environment(cls) -> "SandboxSettings":
        switch = os.environ.get(SANDBOX) or "on"
        if switch not in ("on", "off"):
            raise SweepbenchError(f"{SANDBOX} is {switch!r}. Set it to on or off.")
        variables = {f.name: f"{SANDBOX}_{f.name.upper()}" for f in fields(cls) if f.type is int}
        numbers = {name: _count(v) for name, v in variables.items() if os.environ.get(v)}
        return cls(switch == "on", **numbers)


def _count(variable: str) -> int:
    text = os.environ[variable]
    if not text.isdecimal() or int(text) == 0:
        raise SweepbenchError(f"{variable} is {text!r}. Set it to a positive whole number.")
    return int(text)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def program_path() -> str:
    """Where a command's program is looked for. `python` is ours if the user's PATH has none."""
    return os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])


def load_env_file(folder: Path) -> None:
    """Read `.env` in the folder. Variables that are already set win.

    What an earlier `.env` set is removed first. A notebook that moves to another project would
    otherwise send the first project's key to the second one's server.
    """
    for name, value in _from_env_file.items():
        if os.environ.get(name) == value:
            del os.environ[name]
    _from_env_file.clear()
    path = folder / ENV_FILE
    if not path.is_file():
        return
    from dotenv import load_dotenv

    try:
        text, guess = decode(path.read_bytes())
    except UnicodeError:
        raise SweepbenchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if guess:
        logging.getLogger(__name__).warning("%s is not UTF-8, so it was read as %s.", path, guess)
    before = set(os.environ)
    load_dotenv(stream=io.StringIO(text, newline=None))
    _from_env_file.update({name: os.environ[name] for name in os.environ.keys() - before})
