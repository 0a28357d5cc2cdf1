"""The limiter's scripts in a real Redis, whose clock the tests set so that none has to sleep."""

import heapq
import itertools
import math
import random
from contextlib import ExitStack, closing, suppress

import pytest

from sweepbench.llm.limits.headers import advertised_limits, retry_after
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.limits.pressure import keys_of
from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import Limits, ModelSpec
from tests.support.allowances import FixedWindow, TokenBucket, limit_headers
from tests.support.queueing import START, Impatient, MustWait, RedisOnOurClock

HOLD_SECONDS = 15


class Worker:
    def __init__(self, redis):
        self.redis, self.limiter = redis, Limiter(redis, HOLD_SECONDS)

    def ask(self, model, tokens=100, prefix=None):
        """The permit and the function that ends its call. Raises `MustWait`."""
        call = ExitStack()
        permit = call.enter_context(self.limiter.permit(model, tokens, prefix, Impatient()))
        return permit, call.close

    def is_held_back(self, *args, **options):
        try:
            self.ask(*args, **options)[1]()
        except MustWait:
            return True
        return False

    def wait_for(self, *args, **options):
        while True:
            try:
                return self.ask(*args, **options)
            except MustWait as wait:
                self.redis.now += wait.args[0]


def model(name="m", **limits):
    return ModelSpec(name=name, model=name, base_url="http://127.0.0.1:1", limits=Limits(**limits))


@pytest.fixture
def redis(redis_url):
    with closing(RedisOnOurClock.from_url(redis_url, decode_responses=True)) as client:
        yield client


@pytest.fixture
def workers(redis):
    return Worker(redis), Worker(redis)


def test_workers_share_one_even_pace(redis, workers):
    times = []
    for worker in workers * 10:
        worker.wait_for(model(requests_per_minute=60))[1]()
        times.append(redis.now)
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert min(gaps) >= 1
    assert max(gaps) < 1 / 0.95


def test_an_idle_spell_earns_no_burst(redis, workers):
    limited = model(requests_per_minute=600)
    assert not workers[0].is_held_back(limited)
    redis.now += 600
    assert [worker.is_held_back(limited) for worker in workers] == [False, True]


def test_a_group_shares_its_limit_and_holds_up_no_other(workers):
    first, second = (model(name, requests_per_minute=6, group="account") for name in "ab")
    assert not workers[0].is_held_back(first)
    assert workers[1].is_held_back(second)
    assert not workers[1].is_held_back(model("c", requests_per_minute=6))


def test_the_strictest_limit_holds_for_as_long_as_it_is_declared(redis, workers):
    lax, limiter = model(requests_per_minute=6000), workers[0].limiter
    limiter.fleet_limits = {lax.limit_group: Limits(requests_per_minute=1)}
    assert not workers[0].is_held_back(lax)
    redis.now += 30
    assert workers[0].is_held_back(lax)
    limiter.fleet_limits = {}
    assert not workers[0].is_held_back(lax)


@pytest.mark.parametrize(("used", "seconds"), [(None, 10), (100, 1), (1000, 10), (3000, 30)])
def test_tokens_are_reserved_and_then_settled_on_real_usage(redis, workers, used, seconds):
    limited = model(tokens_per_minute=6000)
    permit, end = workers[0].ask(limited, tokens=1000)
    assert workers[1].is_held_back(limited, tokens=1)
    permit.usage = used and Usage(used, 0)
    end()
    redis.now += seconds - 0.2
    assert workers[1].is_held_back(limited, tokens=1)
    redis.now += 0.2 + seconds * 0.05
    assert not workers[1].is_held_back(limited, tokens=1)


def test_tokens_given_back_together_make_no_burst(workers):
    limited = model(tokens_per_minute=600_000)
    for permit, end in [workers[0].wait_for(limited, tokens=1000) for _ in range(30)]:
        permit.usage = Usage(10, 0)
        end()
    assert 1 <= sum(not workers[1].is_held_back(limited, tokens=1000) for _ in range(30)) <= 4


ANTHROPICS_HEADERS = {
    "anthropic-ratelimit-input-tokens-limit": "6000",
    "anthropic-ratelimit-output-tokens-limit": "600",
    "anthropic-ratelimit-tokens-limit": "6600",
}


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "in headers"])
@pytest.mark.parametrize(
    ("usage", "seconds"),
    [
        pytest.param(Usage(1000, 10), 10, id="input"),
        pytest.param(Usage(100, 200), 20, id="output"),
        pytest.param(Usage(80_000, 10, cached_tokens=79_500), 5, id="cache reads"),
        pytest.param(Usage(1000, 10, cache_write_tokens=900), 10, id="cache writes"),
    ],
)
def test_input_and_output_are_limited_apart(redis, workers, declared, usage, seconds):
    limited = model(input_tokens_per_minute=6000, output_tokens_per_minute=600)
    if not declared:
        limited = model()
        permit, end = workers[0].ask(limited)
        permit.advertised = advertised_limits(ANTHROPICS_HEADERS)
        end()
    permit, end = workers[0].ask(limited, tokens=usage.input_tokens)
    permit.usage = usage
    end()
    redis.now += seconds - 0.2
    assert workers[1].is_held_back(limited, tokens=1)
    redis.now += 0.2 + seconds * 0.05
    assert not workers[1].is_held_back(limited, tokens=1)


def test_a_cached_prompt_does_not_keep_calls_from_running_side_by_side(redis, workers):
    limited, worker = model(input_tokens_per_minute=60_000), workers[0]
    permit, end = worker.ask(limited, 80_000, "prompt")
    permit.usage, permit.answered = Usage(80_000, 10, cache_write_tokens=79_900), True
    end()
    redis.now += 90
    started = redis.now
    in_flight = [worker.wait_for(limited, 80_000, "prompt") for _ in range(10)]
    assert (len(in_flight), redis.now - started < 2) == (10, True)


def test_anthropics_reset_and_azures_period_are_read():
    headers = {
        "date": "Tue, 05 Jan 2027 10:00:00 GMT",
        "anthropic-ratelimit-output-tokens-remaining": "0",
        "anthropic-ratelimit-output-tokens-reset": "2027-01-05T10:00:07Z",
        "x-ratelimit-limit-requests": "10",
        "x-ratelimit-renewalperiod-requests": "10",
    }
    assert (retry_after(headers), advertised_limits(headers).requests) == (7, 60)


def test_a_full_server_halves_the_calls_in_flight_once_and_room_comes_back(redis, workers):
    def room():
        ends = []
        with suppress(MustWait):
            while len(ends) < 20:
                ends.append(workers[1].ask(model())[1])
        return len([end() for end in ends])

    for permit, end in [workers[0].ask(model()) for _ in range(8)]:
        permit.server_full = True
        end()
    assert room() == 4
    for _ in range(25):
        permit, end = workers[0].ask(model())
        permit.answered = True
        end()
    assert room() == 5
    redis.now += 601
    assert room() == 20


def test_a_place_is_freed_when_its_call_ends(workers):
    limited = model(concurrent=2)
    ends = [worker.ask(limited)[1] for worker in workers]
    assert workers[0].is_held_back(limited)
    ends[1]()
    assert not workers[0].is_held_back(limited)


def test_a_dead_workers_place_expires_and_a_living_ones_does_not(redis, workers):
    limited, (living, dead) = model(concurrent=2), workers
    calls = [worker.ask(limited) for worker in workers]
    for _ in range(2):
        assert dead.is_held_back(limited)
        redis.now += HOLD_SECONDS * 0.6
        living.limiter.renew_places()
    calls.append(living.ask(limited))
    assert living.is_held_back(limited)


def test_places_come_back_after_redis_is_wiped(redis, workers):
    limited = model(concurrent=1)
    _, end = workers[0].ask(limited)
    redis.flushdb()
    workers[0].limiter.renew_places()
    assert workers[1].is_held_back(limited)
    end()


def test_a_429_stills_every_worker_of_its_group_alone(redis, workers):
    permit, end = workers[0].ask(model())
    permit.cooldown_seconds = 20
    end()
    redis.now += 19.9
    assert workers[1].is_held_back(model())
    assert not workers[1].is_held_back(model("other"))
    redis.now += 0.2
    assert not workers[1].is_held_back(model())


@pytest.mark.parametrize("answered", [True, False])
def test_one_call_warms_a_prefix_and_another_leads_if_it_fails(workers, answered):
    permit, end = workers[0].ask(model(), prefix="long")
    assert workers[1].is_held_back(model(), prefix="long")
    assert not workers[1].is_held_back(model(), prefix="another")
    permit.answered = answered
    end()
    _, end = workers[1].ask(model(), prefix="long")
    assert workers[0].is_held_back(model(), prefix="long") == (not answered)
    end()


def test_every_key_expires(redis, workers):
    limited = model(requests_per_minute=1, tokens_per_minute=100, concurrent=1)
    _, end = workers[0].ask(limited, prefix="long")
    assert workers[1].is_held_back(limited)
    assert keys_of(limited.limit_group).waiters in set(redis.scan_iter())
    assert all(redis.ttl(key) > 0 for key in redis.scan_iter())
    end()


def test_two_stray_429s_in_a_quiet_spell_do_not_hold_back_a_busy_one(redis, workers):
    for number in range(8):
        permit, end = workers[0].wait_for(model())
        permit.cooldown_seconds = 1 if number in (0, 7) else None
        end()
        redis.now += 1.1
    busy_since = redis.now
    for _ in range(300):
        workers[0].wait_for(model())[1]()
    assert redis.now - busy_since < 60


def drive(redis, limited, allowance, seconds, *, period=None, precise=False, callers=8):
    """Busy callers against a provider. Returns the share of its rate used, and of calls refused."""
    worker, chance, order = Worker(redis), random.Random(0), itertools.count()
    events, idle, accepted, refused = [], callers, 0, 0

    def later(delay, action, *args):
        heapq.heappush(events, (redis.now + delay, next(order), action, args))

    def arrive(permit, end):
        nonlocal accepted, refused
        wait = allowance.take(redis.now, 1)
        accepted, refused = accepted + (not wait), refused + bool(wait)
        if period:
            permit.advertised = advertised_limits(limit_headers(allowance, period_seconds=period))
        permit.cooldown_seconds = (wait if precise else math.ceil(wait)) or None
        later(0.005 if wait else chance.uniform(0.05, 0.3), finish, end)

    def finish(end):
        nonlocal idle
        end()
        idle += 1

    wake_at = START
    while redis.now < START + seconds:
        try:
            while idle and redis.now >= wake_at:
                later(chance.uniform(0.001, 0.015), arrive, *worker.ask(limited))
                idle -= 1
        except MustWait as wait:
            wake_at = redis.now + wait.args[0]
        if events and (not idle or events[0][0] <= wake_at):
            redis.now, _, action, args = heapq.heappop(events)
            action(*args)
        else:
            redis.now = wake_at
    return accepted / (allowance.per_second * seconds), refused / (accepted + refused)


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", [TokenBucket, FixedWindow])
@pytest.mark.parametrize(
    ("declared", "period"), [(600, None), (None, 60)], ids=["declared", "in headers"]
)
def test_a_known_limit_is_used_and_kept(redis, kind, declared, period):
    used, refused = drive(redis, model(requests_per_minute=declared), kind(10), 30, period=period)
    assert used >= 0.95
    assert refused < (0.01 if declared else 0.03)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("limited", "allowance", "seconds", "options"),
    [
        pytest.param(model(), TokenBucket(10), 30, {}, id="bucket"),
        pytest.param(model(), TokenBucket(10), 30, {"precise": True}, id="precise waits"),
        pytest.param(model(), FixedWindow(10), 30, {}, id="window"),
        pytest.param(model(), FixedWindow(2, 10), 120, {}, id="long window"),
        pytest.param(model(), TokenBucket(0.25, 20), 900, {"callers": 3}, id="slow"),
        pytest.param(model(), TokenBucket(10), 30, {"period": 1}, id="headers for a second"),
        pytest.param(model(requests_per_minute=3000), FixedWindow(10), 30, {}, id="too lax"),
    ],
)
def test_an_unknown_limit_is_learned(redis, limited, allowance, seconds, options):
    used, refused = drive(redis, limited, allowance, seconds, **options)
    assert used >= 0.8
    assert refused < 0.1
