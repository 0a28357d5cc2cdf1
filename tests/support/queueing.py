"""Busy callers, the real limiter and a server with some number of slots, on a clock of our own."""

import heapq
import itertools
import random
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field

from redis import Redis

from sweepbench.llm.limits.limiter import Limiter
from sweepbench.protocols.completion import Usage

START = 1_800_000_000.3


class RedisOnOurClock(Redis):
    now = START

    def register_script(self, script):
        ours = script.replace("redis.call('TIME')", "{table.remove(ARGV), 0}")
        assert ours != script
        run = super().register_script(ours)
        return lambda keys, arguments: run(keys, [*arguments, self.now])

    def time(self):
        return int(self.now), 0


class MustWait(Exception):
    pass


class Impatient:
    def wait(self, seconds=0):
        if seconds:
            raise MustWait(seconds)


@dataclass
class Call:
    seconds: float
    usage: Usage
    # When it was sent, and how many calls were then in flight, itself included.
    sent_at: float = 0.0
    in_flight: int = 0
    # Its latency, as the meter would record it.
    recorded: float = 0.0
    end: ExitStack = field(default_factory=ExitStack)


def alike(chance):
    return Call(10, Usage(500, 50))


def sized(chance):
    """Calls of very different sizes, whose tokens explain most of their time."""
    read, written = chance.randint(200, 2000), round(chance.lognormvariate(4, 0.8)) + 1
    return Call((read / 100 + written / 13) * chance.uniform(0.85, 1.15), Usage(read, written))


def noisy(chance):
    """Nothing in the reply explains the time, as with a prompt cache that is not reported."""
    return Call(10 * chance.lognormvariate(0, 0.5), Usage(500, 50))


def play(redis, models, calls, slots, *, callers=64, pace=lambda busy: 1):
    """Makes the calls from two workers. `pace` says how much a busy server slows each of them."""
    limiters = itertools.cycle([Limiter(redis, hold_seconds=10**6) for _ in range(2)])
    unsent, queue, ends, order = deque(calls), deque(), [], itertools.count()
    models = itertools.cycle(models)
    while unsent or queue or ends:
        while unsent and len(queue) + len(ends) < callers:
            call = unsent[0]
            asking = next(limiters).permit(next(models), 100, None, Impatient(), learns_level=True)
            try:
                permit = call.end.enter_context(asking)
            except MustWait:
                break
            call.sent_at, call.in_flight = redis.now, len(queue) + len(ends) + 1
            queue.append((unsent.popleft(), permit))
            redis.now += 0.001
        busy = min(slots, len(queue) + len(ends))
        while queue and len(ends) < slots:
            call, permit = queue.popleft()
            call.seconds *= pace(busy)
            heapq.heappush(ends, (redis.now + call.seconds, next(order), call, permit))
        ended_at, _, call, permit = heapq.heappop(ends)
        redis.now, permit.usage = max(redis.now, ended_at), call.usage
        latency = redis.now - call.sent_at
        call.recorded = latency - permit.seconds_queued(latency, True)
        call.end.close()
    return calls


def calls_like(kind, count, seed=0):
    chance = random.Random(seed)
    return [kind(chance) for _ in range(count)]
