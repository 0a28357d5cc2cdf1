"""One limiter for the whole fleet. The arithmetic is in lua/, where Redis makes it atomic."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.resources import files
from typing import Any
from uuid import uuid4

import orjson
from redis import Redis, RedisError

from sweepbench.llm.faults import Interrupted, StopSignal
from sweepbench.llm.limits.groups import ServerKeys, limit_group, server_keys
from sweepbench.llm.limits.headers import Advertised
from sweepbench.llm.limits.pressure import GroupKeys, keys_of
from sweepbench.llm.limits.tokens import Forecast, sizes_of, tokens_taken
from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import Limits, ModelSpec

log = logging.getLogger(__name__)
# A waiting caller reports to Redis at least this often, so that the scheduler can count it.
_LONGEST_SLEEP_SECONDS = 0.5
# The scheduler keeps few callers waiting, but a limit that is reached late finds every worker slot
# taken. With more than this many waiting, jobs that have paid for nothing give up their slots.
_LONG_LINE = 4
_REQUEUE_AFTER_SECONDS = 5.0
_LIMITS = [name for name in Limits.model_fields if name != "group"]
_TOKEN_KINDS = ("tokens", "input_tokens", "output_tokens")

# Runs acquire.lua for a line's name and the number of callers behind the one that asks.
_Ask = Callable[[str, int], list[Any]]


@dataclass(eq=False)
class CallPermit:
    """Permission to send one request. The caller fills in the result, for the limiter to learn."""

    # What the provider counted. Without it, the tokens that were reserved stay taken.
    usage: Usage | None = None
    # False if the request was not sent after all, so that its tokens are given back.
    sent: bool = True
    answered: bool = False
    # Set after a 429: how long every call of the group must wait.
    cooldown_seconds: float | None = None
    # The server had no room for the calls in flight, so fewer are let through from now on.
    server_full: bool = False
    advertised: Advertised = field(default_factory=Advertised)
    # In a trial of more calls at once: how many calls' time it may need, its own included.
    turns: int = 1
    # Call it once the reply is in, with its seconds and whether its time is typical of the model.
    # It frees the call's place, and says how many of those seconds were the server's queue.
    seconds_queued: Callable[[float, bool], float] = lambda seconds, is_typical: 0.0

    def has_news(self, known_limits: Mapping[str, int]) -> bool:
        said = self.advertised
        changed = any(known_limits.get(kind) != limit for kind, limit in said.by_kind.items())
        refused = self.cooldown_seconds is not None or self.server_full
        return changed or refused or said.for_less_than_a_minute


@dataclass(frozen=True)
class _Grant:
    """What acquire.lua says of a call that it lets through."""

    # The tokens that it took, for each kind that has a limit.
    reserved: dict[str, int]
    advertised: dict[str, int]
    holds_place: bool
    # How often the group's room has been cut because its server was full.
    cuts: int
    # Where the call stands among those at its server, if the server's level is being learned.
    turn: dict[str, Any] | None = None


@dataclass
class _Line:
    """This process's callers who wait for the same thing. Only the first of them asks Redis."""

    name: str
    length: int = 0
    front: threading.Lock = field(default_factory=threading.Lock)
    # Whether it waits for a prefix to be cached or for a first trial, which are soon over.
    warming: bool = False


class Limiter:
    def __init__(self, redis: Redis, hold_seconds: float) -> None:
        self._redis = redis
        self._hold_seconds = hold_seconds
        self._acquire = redis.register_script(_lua("state", "pace", "server", "acquire"))
        self._take_in = redis.register_script(_lua("state", "server", "measure"))
        self._settle = redis.register_script(_lua("state", "settle"))
        self._name = uuid4().hex[:12]
        self._calls = itertools.count()
        self._lock = threading.Lock()
        self._lines: dict[str, _Line] = {}
        # This process's calls by holder: all of them, and the sets in Redis where they have places.
        self._in_flight: dict[str, GroupKeys] = {}
        self._held: dict[str, list[str]] = {}
        self._forecast = Forecast()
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
        can_requeue: bool = False,
        learns_level: bool = False,
    ) -> Iterator[CallPermit]:
        """`tokens` is the request's size and the model's output cap, together.

        With `can_requeue`, a caller that has waited long in a long line is interrupted.
        With `learns_level` and no declared `concurrent`, only as many calls are in flight as raise
        the server's throughput.
        """
        keys = keys_of(group := limit_group(model))
        prefix_keys = [keys.prefix(f"{model.model} {prefix}")] if prefix else []
        server, holder = server_keys(model, keys), f"{self._name} {next(self._calls)}"
        input_tokens = max(0, tokens - (model.max_output_tokens or 0))

        def ask(line: str, behind: int) -> list[Any]:
            expected = (tokens, input_tokens, self._forecast.output(model))
            question = {
                "declared": _declared(model.limits, self.fleet_limits.get(group)),
                "tokens": dict(zip(_TOKEN_KINDS, expected, strict=True)),
                "uncached_tokens": self._forecast.uncached(model, prefix, input_tokens),
                "holder": holder,
                "hold_seconds": self._hold_seconds,
                "learns_level": learns_level,
            }
            touched = [keys.state, server.state, server.in_flight, keys.holders, keys.waiters]
            return list(
                self._acquire(touched + prefix_keys, [orjson.dumps(question), line, behind])
            )

        answer, granted = self._take_turn(f"{keys.state} {prefix}", ask, stop_signal, can_requeue)
        grant, permit, leads = _Grant(**orjson.loads(granted)), CallPermit(), answer == "lead"
        places = self._held[holder] = [keys.holders] if grant.holds_place else []
        if turn := grant.turn:
            places.append(server.in_flight)
            permit.turns = turn["ahead"] // turn["level"] + 1
            permit.seconds_queued = partial(self._measure, keys, server, holder, turn, permit)
        self._in_flight[holder] = keys
        try:
            yield permit
        finally:
            if permit.usage:
                self._forecast.learn(model, prefix, permit.usage)
            # Most calls to a model with no limits have nothing to report.
            is_due = places or grant.reserved or leads
            report = None
            if is_due or permit.has_news(grant.advertised):
                report = self._report(model, holder, grant, permit)
            del self._held[holder]
            del self._in_flight[holder]
            if report:
                with suppress(RedisError):  # The place expires, and the tokens stay reserved.
                    led = prefix_keys if leads else []
                    self._settle([keys.state, server.in_flight, keys.holders, *led], [report])

    def _measure(
        self,
        keys: GroupKeys,
        server: ServerKeys,
        holder: str,
        turn: dict[str, Any],
        permit: CallPermit,
        seconds: float,
        is_typical: bool,
    ) -> float:
        call = {
            "holder": holder,
            "turn": turn,
            "seconds": seconds,
            "sizes": sizes_of(permit.usage or Usage()),
            "is_typical": is_typical,
            "is_local": server.is_local,
        }
        self._held[holder].remove(server.in_flight)
        try:
            microseconds: Any = self._take_in(
                [keys.state, server.state, server.in_flight, server.ends], [orjson.dumps(call)]
            )
        except RedisError:  # The place expires.
            return 0.0
        return float(microseconds) / 1e6

    def _report(self, model: ModelSpec, holder: str, grant: _Grant, permit: CallPermit) -> bytes:
        used = _given(tokens_taken(model, permit.usage or Usage()))
        if not permit.sent:
            used = dict.fromkeys(_TOKEN_KINDS, 0)
        elif permit.cooldown_seconds is not None:
            # A request that was turned away wrote nothing.
            used.setdefault("output_tokens", 0)
        report = {
            "holder": holder,
            "reserved": grant.reserved,
            "used": used,
            "answered": permit.answered,
            "cooldown": permit.cooldown_seconds,
            "advertised": permit.advertised.by_kind,
            "headers_mislead": permit.advertised.for_less_than_a_minute,
            "server_full": permit.server_full,
            "cuts": grant.cuts,
        }
        if permit.server_full:
            # Redis counts calls only once they are limited, so until then ours stand for all.
            report["in_flight"] = [*self._in_flight.values()].count(self._in_flight[holder])
        return orjson.dumps(_given(report))

    def renew_places(self) -> None:
        """Keep the places of this process's calls from expiring, as a dead worker's do."""
        held = [(holder, key) for holder, keys in self._held.copy().items() for key in keys.copy()]
        if not held:
            return
        with suppress(RedisError):
            clock: Any = self._redis.time()
            expiry = clock[0] + 1 + self._hold_seconds
            for holder, key in held:
                # This also puts a place back after Redis was wiped.
                self._redis.zadd(key, {holder: expiry})
                if key not in self._held.get(holder, ()):
                    self._redis.zrem(key, holder)

    def _take_turn(
        self, what: str, ask: _Ask, stop_signal: StopSignal, can_requeue: bool
    ) -> list[Any]:
        if what not in self._lines:
            with suppress(RedisError):
                answer: list[Any] = ask(f"{self._name} {what}", 0)
                if answer[0] in ("go", "lead"):
                    return answer
        with self._in_line(what, stop_signal, can_requeue) as line:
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
                line.warming = answer[0] in ("cold", "trial")
                # A place can take minutes to come free, so a long wait is looked at less often.
                seconds = max(answer[1] / 1e6, (time.monotonic() - at_front_since) / 100)
                stop_signal.wait(min(seconds, _LONGEST_SLEEP_SECONDS))

    @contextmanager
    def _in_line(self, what: str, stop_signal: StopSignal, can_requeue: bool) -> Iterator[_Line]:
        requeue_at = time.monotonic() + _REQUEUE_AFTER_SECONDS
        with self._lock:
            line = self._lines.setdefault(what, _Line(f"{self._name} {what}"))
            line.length += 1
        try:
            while not line.front.acquire(timeout=1):
                stop_signal.wait()
                is_long = line.length > _LONG_LINE and not line.warming
                if can_requeue and is_long and time.monotonic() > requeue_at:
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


def strictest(own: Limits, other: Limits | None) -> Limits:
    if other is None:
        return own
    least = {name: _least(getattr(own, name), getattr(other, name)) for name in _LIMITS}
    return Limits(**least, group=own.group or other.group)


@lru_cache(maxsize=256)
def _declared(own: Limits, fleets: Limits | None) -> dict[str, float]:
    limits = strictest(own, fleets)
    return _given({name.removesuffix("_per_minute"): getattr(limits, name) for name in _LIMITS})


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Lua reads a JSON null as a value, and a missing key as nil."""
    return {name: value for name, value in values.items() if value is not None}


def _lua(*names: str) -> str:
    folder = files(__package__) / "lua"
    return "\n".join((folder / f"{name}.lua").read_text() for name in names)


def _least(*limits: Any) -> Any:
    return min((limit for limit in limits if limit is not None), default=None)
