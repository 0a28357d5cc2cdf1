"""Where a limit group's state lives in Redis, and how hard its limit is pressing."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from redis import Redis


@dataclass(frozen=True)
class GroupKeys:
    state: str
    holders: str
    waiters: str

    def prefix(self, name: str) -> str:
        return f"{self.state}:prefix:{name}"


@dataclass(frozen=True)
class Pressure:
    # Calls that the limiter is holding back right now.
    waiting: int = 0
    # A running count of the calls that it has let through.
    granted: int = 0
    cooldown_seconds: float = 0.0


@lru_cache(maxsize=1024)
def keys_of(group: str) -> GroupKeys:
    stem = f"sweepbench:limit:{hashlib.sha256(group.encode()).hexdigest()[:16]}"
    return GroupKeys(stem, f"{stem}:holders", f"{stem}:waiters")


def read_pressure(redis: Redis, groups: Collection[str]) -> dict[str, Pressure]:
    pipeline = redis.pipeline(transaction=False)
    pipeline.time()
    for group in groups:
        pipeline.hmget(keys_of(group).state, ["granted", "cool_until"])
        pipeline.hvals(keys_of(group).waiters)
    (now, _), *answers = pipeline.execute()
    pressure = {}
    for group, (granted, cool_until), lines in zip(
        groups, answers[::2], answers[1::2], strict=True
    ):
        reports = (map(int, line.split()) for line in lines)
        pressure[group] = Pressure(
            waiting=sum(count for count, expires_at in reports if expires_at > now),
            granted=int(float(granted or 0)),
            cooldown_seconds=max(0.0, float(cool_until or 0) - now),
        )
    return pressure
