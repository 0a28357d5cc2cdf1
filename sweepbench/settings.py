"""What the environment decides: the servers' addresses, and the fleet's time-outs."""

import io
import logging
import math
import os
from dataclasses import dataclass, fields
from pathlib import Path

from sweepbench.encoding import decode
from sweepbench.errors import SweepbenchError

DATABASE_URL = "SWEEPBENCH_DATABASE_URL"
REDIS_URL = "SWEEPBENCH_REDIS_URL"

DEFAULT_WORKERS = min(2, os.cpu_count() or 1)
DEFAULT_CONCURRENCY = 32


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


def load_env_file(folder: Path) -> None:
    """Read `.env` in the folder. Variables that are already set win."""
    path = folder / ".env"
    if not path.is_file():
        return
    from dotenv import load_dotenv

    try:
        text, guess = decode(path.read_bytes())
    except UnicodeError:
        raise SweepbenchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if guess:
        logging.getLogger(__name__).warning("%s is not UTF-8, so it was read as %s.", path, guess)
    load_dotenv(stream=io.StringIO(text, newline=None))
