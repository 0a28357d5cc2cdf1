"""An own agent's latency, on a clock that the test moves."""

import random

import pytest

from sweepbench.episode.clock import AgentClock


def measure(calls, end):
    """Each call is its real start, our wait and its latency. All are in seconds."""
    now = 0
    clock = AgentClock(lambda: now)
    timers = [clock.timing() for _ in calls]
    events = [(start, 0, n) for n, (start, _, _) in enumerate(calls)]
    events += [(sum(call), 1, n) for n, call in enumerate(calls)]
    with clock.running():
        for at, is_end, n in sorted(events):
            now = at
            if is_end:
                timers[n].__exit__(None, None, None)
            else:
                timers[n].__enter__().latency_ms = calls[n][2] * 1e3
        now = end
    now += 1000
    return clock.elapsed_ms / 1e3, clock.own_ms / 1e3


@pytest.mark.parametrize(
    ("calls", "end", "latency", "own"),
    [
        ([], 5, 5, 5),
        ([(1, 60, 2)], 64, 4, 2),
        ([(1, 0, 2), (1, 0, 3)], 5, 5, 2),
        # The limiter made the second call wait for the first. They would have overlapped.
        ([(1, 0, 2), (1, 30, 3)], 35, 5, 2),
        # One branch makes two calls while the other's single call is held back.
        ([(0, 0, 2), (3, 0, 2), (0, 50, 1)], 51, 5, 0),
    ],
)
def test_our_waits_are_left_out_and_overlapping_calls_count_once(calls, end, latency, own):
    assert measure(calls, end) == pytest.approx((latency, own))


@pytest.mark.parametrize("seed", range(20))
def test_without_waits_it_is_real_time_and_waits_never_change_rounds_of_calls(seed):
    draw = random.Random(seed)
    free = [(draw.uniform(0, 9), 0, draw.uniform(0, 3)) for _ in range(6)]
    assert measure(free, 13)[0] == pytest.approx(13)

    calls, now, expected = [], 0, 0
    for _ in range(4):
        thinking = draw.uniform(0.1, 1)
        together = [(now + thinking, draw.uniform(0, 50), draw.random()) for _ in range(3)]
        calls += together
        now, expected = max(map(sum, together)), expected + thinking + max(c[2] for c in together)
    assert measure(calls, now)[0] == pytest.approx(expected)
