"""One limiter for the whole fleet. The arithmetic is in lua/, where Redis makes it atomic."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from uuid import uuid4

from redis import Redis, RedisError

from sweepbench.llm.completion import Usage
from sweepbench.llm.faults import Interrupted, StopSignal
from sweepbench.llm.limits.headers import Advertised
from sweepbench.llm.limits.pressure import GroupKeys, keys_of
from sweepbench.spec.model import Limits, ModelSpec

log = logging.getLogger(__name__)
# A waiting caller reports to Redis at least this often, so that the scheduler can count it.
_LONGEST_SLEEP_SECONDS = 0.5
# The scheduler keeps few callers waiting, but a limit that is reached late finds every worker slot
# taken. With more than this many waiting, jobs that have paid for nothing give up their slots.
_CROWD = 4
_PATIENCE_IN_A_CROWD_SECONDS = 5.0

# Runs acquire.lua for a line's name and the number of callers behind the one that asks.
_Ask = Callable[[str, int], list[Any]]


@dataclass(eq=False)
class CallPermit:
    """Permission to send one request. The caller fills in the result, for the limiter to learn."""

    used_tokens: int | None = None
    answered: bool = False
    # Set after a 429: how long every call of the group must wait.
    cooldown_seconds: float | None = None
    advertised: Advertised = field(default_factory=Advertised)

    def has_news(self, known_limits: str) -> bool:
        said = self.advertised
        limits = zip((said.requests, said.tokens), map(int, known_limits.split()), strict=True)
        changed = any(new not in (None, known) for new, known in limits)
        return changed or said.for_less_than_a_minute or self.cooldown_seconds is not None


@dataclass
class _Line:
    """This process's callers who wait for the same thing. Only the first of them asks Redis."""

    name: str
    length: int = 0
    front: threading.Lock = field(default_factory=threading.Lock)
    # Whether it waits for a prefix to be cached, which is soon over, and not for a limit.
    warming: bool = False


class Limiter:
    def __init__(self, redis: Redis, hold_seconds: float) -> None:
        self._redis = redis
        self._hold_seconds = hold_seconds
        self._acquire = redis.register_script(_lua("state", "pace", "acquire"))
        self._settle = redis.register_script(_lua("state", "settle"))
        self._name = uuid4().hex[:12]
        self._lock = threading.Lock()
        self._lines: dict[str, _Line] = {}
        self._held: dict[str, GroupKeys] = {}
        # What all active sweeps declare, by group. Whoever owns the limiter keeps it fresh.
        self.fleet_limits: dict[str, Limits] = {}

    @contextmanager
    def permit(
        self,
        model: ModelSpec,
        tokens: int,
        prefix: str | None,
        stop_signal: StopSignal,
        *,
        may_step_aside: bool = False,
    ) -> Iterator[CallPermit]:
        """A caller that `may_step_aside` is interrupted if it is stuck in a crowd of waiters."""
        keys = keys_of(model.limit_group)
        prefix_keys = [keys.prefix(f"{model.model} {prefix}")] if prefix else []
        holder = uuid4().hex
        limits = Limits()

        def ask(line: str, behind: int) -> list[Any]:
            nonlocal limits
            limits = strictest(model.limits, self.fleet_limits.get(model.limit_group))
            declared = (limits.requests_per_minute, limits.tokens_per_minute, limits.concurrent)
            answer: list[Any] = self._acquire(
                [keys.state, keys.holders, keys.waiters, *prefix_keys],
                [*map(_optional, declared), tokens, holder, self._hold_seconds, line, behind],
            )
            return answer

        what = f"{keys.state} {prefix}"
        answer, counts_tokens, known = self._take_turn(what, ask, stop_signal, may_step_aside)
        if limits.concurrent:
            self._held[holder] = keys
        permit, leads = CallPermit(), answer == "lead"
        try:
            yield permit
        finally:
            self._held.pop(holder, None)
            # Most calls to a model with no limits have nothing to report.
            if limits.concurrent or counts_tokens or leads or permit.has_news(known):
                said = permit.advertised
                numbers = (permit.used_tokens, permit.cooldown_seconds, said.requests, said.tokens)
                flags = (permit.answered, said.for_less_than_a_minute)
                with suppress(RedisError):  # The place expires, and the tokens stay reserved.
                    self._settle(
                        [keys.state, keys.holders, *(prefix_keys if leads else [])],
                        [holder, tokens, *map(_optional, numbers), *map(int, flags)],
                    )

    def renew_places(self) -> None:
        """Keep the places of this process's calls from expiring, as a dead worker's do."""
        if not (held := self._held.copy()):
            return
        with suppress(RedisError):
            clock: Any = self._redis.time()
            expiry = clock[0] + 1 + self._hold_seconds
            for holder, keys in held.items():
                # This also puts a place back after Redis was wiped.
                self._redis.zadd(keys.holders, {holder: expiry})
                if holder not in self._held:
                    self._redis.zrem(keys.holders, holder)

    def _take_turn(
        self, what: str, ask: _Ask, stop_signal: StopSignal, may_step_aside: bool
    ) -> list[Any]:
        if what not in self._lines:
            with suppress(RedisError):
                answer: list[Any] = ask(f"{self._name} {what}", 0)
                if answer[0] in ("go", "lead"):
                    return answer
        with self._in_line(what, stop_signal, may_step_aside) as line:
            at_front_since = time.monotonic()
            while True:
                try:
                    answer = ask(line.name, line.length - 1)
                except RedisError as error:
                    # Without Redis no limit can be kept, so no call is made.
                    log.warning("Redis is not answering (%s); calls wait for it", error)
                    stop_signal.wait(1)
                    continue
                if answer[0] in ("go", "lead"):
                    return answer
                line.warming = answer[0] == "cold"
                # A place can take minutes to come free, so a long wait is looked at less often.
                seconds = max(answer[1] / 1e6, (time.monotonic() - at_front_since) / 100)
                stop_signal.wait(min(seconds, _LONGEST_SLEEP_SECONDS))

    @contextmanager
    def _in_line(self, what: str, stop_signal: StopSignal, may_step_aside: bool) -> Iterator[_Line]:
        patient_until = time.monotonic() + _PATIENCE_IN_A_CROWD_SECONDS
        with self._lock:
            line = self._lines.setdefault(what, _Line(f"{self._name} {what}"))
            line.length += 1
        try:
            while not line.front.acquire(timeout=1):
                stop_signal.wait()
                crowded = line.length > _CROWD and not line.warming
                if may_step_aside and crowded and time.monotonic() > patient_until:
                    raise Interrupted("its model is throttled, so it leaves its slot to others")
            try:
                stop_signal.wait()
                yield line
            finally:
                line.front.release()
        finally:
            with self._lock:
                line.length -= 1
                if not line.length:
                    del self._lines[what]


def tokens_taken(model: ModelSpec, usage: Usage) -> int | None:
    """What a call took from its provider's token limit, if that is known."""
    if usage.input_tokens is None or usage.total is None:
        return None
    cap = model.max_output_tokens or 0
    least = {"usage": 0, "usage_or_cap": cap, "input_and_cap": usage.input_tokens + cap}
    return max(usage.total, least[model.preset.limit_counts])


def strictest(own: Limits, other: Limits | None) -> Limits:
    if other is None:
        return own
    return Limits(
        requests_per_minute=_least(own.requests_per_minute, other.requests_per_minute),
        tokens_per_minute=_least(own.tokens_per_minute, other.tokens_per_minute),
        concurrent=_least(own.concurrent, other.concurrent),
        group=own.group or other.group,
    )


def _lua(*names: str) -> str:
    folder = files(__package__) / "lua"
    return "\n".join((folder / f"{name}.lua").read_text() for name in names)


def _least(*limits: Any) -> Any:
    return min((limit for limit in limits if limit is not None), default=None)


def _optional(value: float | None) -> float | str:
    return "" if value is None else value
