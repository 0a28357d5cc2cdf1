"""How many calls a server is sent at once when the spec does not say, and what its queue costs."""

import heapq
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from statistics import median

import pytest

from sweepbench.llm.limits.groups import may_queue
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.loading.load import study_from_mapping
from sweepbench.spec.model import Limits, ModelSpec
from tests.support.provider import well_behaved
from tests.support.queueing import (
    Impatient,
    MustWait,
    RedisOnOurClock,
    alike,
    calls_like,
    noisy,
    play,
    sized,
)

KINDS = pytest.mark.parametrize("kind", [alike, sized, noisy])
UNLIMITED = 1000


def model(name="m", **settings):
    return ModelSpec(name=name, model=name, base_url="http://127.0.0.1:1", **settings)


@pytest.fixture
def redis(redis_url):
    with closing(RedisOnOurClock.from_url(redis_url, decode_responses=True)) as client:
        yield client


def usual_in_flight(calls):
    return median(call.in_flight for call in calls[len(calls) // 2 :])


def recorded_share(calls):
    """The recorded latency, as a share of the time that the server worked on the calls."""
    return sum(call.recorded for call in calls) / sum(call.seconds for call in calls)


@pytest.mark.sample(1)
@KINDS
@pytest.mark.parametrize("provider", [None, "ollama", "openai"])
def test_one_slot_gets_one_call_and_its_queue_is_no_latency(redis, kind, provider):
    calls = play(redis, [model(provider=provider)], calls_like(kind, 100), slots=1)
    assert (usual_in_flight(calls), max(call.in_flight for call in calls)) == (1, 4)
    assert recorded_share(calls[:24]) == pytest.approx(1, abs=0.05)


def test_a_slow_first_call_does_not_make_a_queue_look_fast(redis):
    calls = calls_like(sized, 40)
    calls[0].seconds *= 20
    play(redis, [model()], calls, slots=1)
    assert max(call.in_flight for call in calls) == 4
    assert recorded_share(calls[1:]) == pytest.approx(1, abs=0.05)


def test_a_queue_that_is_as_slow_as_the_first_call_is_still_a_queue(redis):
    calls = calls_like(alike, 60)
    calls[0].seconds *= 4
    play(redis, [model()], calls, slots=1)
    assert usual_in_flight(calls) == 1
    assert recorded_share(calls) == pytest.approx(1, abs=0.01)


def test_the_models_of_a_local_server_share_its_slot(redis):
    models = [model(name, provider="ollama") for name in "ab"]
    calls = play(redis, models, calls_like(sized, 100), slots=1)
    assert usual_in_flight(calls) == 1
    assert recorded_share(calls) == pytest.approx(1, abs=0.05)


@pytest.mark.sample(1)
@KINDS
def test_four_slots_get_about_four(redis, kind):
    calls = play(redis, [model()], calls_like(kind, 200), slots=4)
    assert 3 <= usual_in_flight(calls) <= 5
    assert max(call.in_flight for call in calls) <= 10
    assert recorded_share(calls) == pytest.approx(1, abs=0.1)


@pytest.mark.sample(1)
@KINDS
def test_a_server_without_a_queue_soon_gets_every_call(redis, kind):
    calls = play(redis, [model()], calls_like(kind, 200), UNLIMITED)
    full_at = next(call.sent_at for call in calls if call.in_flight == 64)
    assert full_at - calls[0].sent_at < 7 * median(call.seconds for call in calls)
    assert recorded_share(calls) == pytest.approx(1, abs=0.01)


@pytest.mark.sample(1)
@pytest.mark.parametrize(("pace", "expected"), [(lambda n: 1 + n / 100, 64), (lambda n: n, 1)])
def test_a_server_that_slows_down_gets_more_only_if_it_then_does_more(redis, pace, expected):
    calls = play(redis, [model()], calls_like(sized, 400), UNLIMITED, pace=pace)
    assert usual_in_flight(calls) == expected


def test_a_server_that_loses_slots_gets_fewer_calls(redis):
    play(redis, [model()], calls_like(alike, 100), slots=4)
    assert usual_in_flight(play(redis, [model()], calls_like(alike, 300), slots=1)) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "scatter"), [(0.2, 0.1), (0.39, 0), (1, 0.5)])
def test_a_rate_limit_is_still_used_in_full(redis, seconds, scatter):
    limiter, chance = Limiter(redis, hold_seconds=10**6), random.Random(0)
    limited, until = model(limits=Limits(requests_per_minute=600)), redis.now + 60
    ends, took, queued = [], [], 0
    while redis.now < until:
        redis.now += 0.015
        while ends and ends[0][0] <= redis.now:
            _, number, permit, call = heapq.heappop(ends)
            queued += permit.seconds_queued(took[number], True)
            call.close()
        with suppress(MustWait):
            asking = limiter.permit(limited, 100, None, Impatient(), learns_level=True)
            permit = (call := ExitStack()).enter_context(asking)
            took.append(seconds * chance.lognormvariate(0, scatter))
            heapq.heappush(ends, (redis.now + took[-1], len(took) - 1, permit, call))
    for *_, call in ends:
        call.close()
    # A slow model loses about two calls' time to the first trials.
    assert len(took) >= 0.95 * 10 * (60 - 2 * seconds)
    assert queued < 0.01 * sum(took)


def test_a_declared_number_outranks_what_is_learned(redis):
    calls = play(redis, [model(limits=Limits(concurrent=16))], calls_like(alike, 40), slots=1)
    assert [call.in_flight for call in calls[:17]] == [*range(1, 17), 16]


def test_calls_that_hang_let_a_few_others_past_and_no_more(redis):
    limiter = Limiter(redis, hold_seconds=10**6)
    play(redis, [model()], calls_like(alike, 12), slots=1)
    sent = 0
    with ExitStack() as hanging:
        for _ in range(60):
            try:
                asking = limiter.permit(model(), 100, None, Impatient(), learns_level=True)
                sent += bool(hanging.enter_context(asking))
            except MustWait:
                redis.now += 60
    assert sent == 16


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("openai/gpt-5", False),
        ("anthropic/claude", False),
        ("sim/dry", False),
        ("ollama/qwen3", True),
        ({"provider": "openai", "model": "m", "base_url": "https://llm.example.com/v1"}, True),
    ],
)
def test_only_a_hosted_providers_own_address_is_known_to_have_no_queue(tmp_path, written, expected):
    tasks = [{"task_id": "t", "prompt": "Hi.", "expected_tool_calls": []}]
    spec = {"name": "s", "models": [written], "datasets": [{"tasks": tasks}]}
    assert may_queue(study_from_mapping(spec, tmp_path).spec.models[0]) == expected


@pytest.mark.slow
def test_jobs_on_a_server_with_one_slot_neither_time_out_nor_seem_slow(sweep):
    seconds, one_slot = 0.3, ThreadPoolExecutor(1)
    in_flight = threading.BoundedSemaphore(4)

    def in_turn(request):
        assert in_flight.acquire(blocking=False), "More than four calls are in flight."
        one_slot.submit(time.sleep, seconds).result()
        in_flight.release()
        return well_behaved(request)

    sweep.script(in_turn)
    sweep.submit(10, model={"timeout_seconds": 3.5 * seconds}, task={"single_turn": True})
    sweep.probe()
    with one_slot, ThreadPoolExecutor(10) as pool:
        assert list(pool.map(sweep.attempt, sweep.queue())) == ["passed"] * 10
    assert [call.tries for call in sweep.calls()] == [1] * 10
    runs = sweep.rows("runs")
    assert median(run.latency_ms for run in runs) < 1500 * seconds
    assert max(run.wait_ms for run in runs) > 6000 * seconds
