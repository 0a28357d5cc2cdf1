"""A model that is down is waited for. A request that alone fails is not."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sweepbench.db.queue.progress import read_progress
from sweepbench.render.status import why_waiting
from sweepbench.worker.outages import MOST_OUTAGES_PER_JOB
from tests.support.provider import well_behaved
from tests.support.replies import error, hang, raw, reset, throttled

PASSED, PENDING = [("passed", None)], [("pending", None)]
FULL = error(500, "Context size has been exceeded.", type="server_error")


def attempt_all(sweep):
    for job_id in sweep.queue():
        sweep.attempt(job_id)
    return [(run.outcome, run.reason) for run in sweep.rows("runs", "job_id")]


def notes(sweep):
    return " ".join(why_waiting(read_progress(sweep.db, sweep.id), sweep.runtime.servers.redis_url))


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("fault", "max_retries"),
    [
        pytest.param(error(503), 5, id="503"),
        pytest.param(error(500), 0, id="500, with no retries"),
        pytest.param(raw(b"<html>Down</html>", 502), 1, id="502"),
        pytest.param(reset(), 5, id="reset"),
        pytest.param(error(200), 5, id="in a 200"),
        pytest.param(throttled(), 0, id="429"),
    ],
)
def test_no_job_is_lost_and_no_reply_bought_twice(sweep, fault, max_retries):
    sweep.submit(3, model={"max_retries": max_retries})
    sweep.probe()
    sweep.provider.script = lambda request: well_behaved(request) if request.number == 2 else fault
    assert attempt_all(sweep) == PENDING * 3
    assert {request.item for request in sweep.requests()} == {1}
    assert "mock is held back by an outage" in notes(sweep)
    assert sweep.probe() + sweep.probe() == ["held back"] * 2

    sweep.provider.script = well_behaved
    assert sweep.probe() == ["ready"]
    assert "outage" not in notes(sweep)
    assert attempt_all(sweep) == PASSED * 3
    assert len([call for call in sweep.calls() if not call.rejected]) == 6


def test_a_model_that_hangs_is_held_back(sweep):
    sweep.submit()
    sweep.probe()
    sweep.provider.script = lambda _: hang()
    assert sweep.run(model={"timeout_seconds": 0.1}) == PENDING
    assert "no whole reply" in notes(sweep)


def test_a_long_outage_pauses_the_model_with_the_reason(sweep):
    sweep.submit(model={"max_outage_seconds": 600})
    sweep.probe()
    sweep.provider.script = lambda _: error(503, "Back soon.")
    attempt_all(sweep)
    earlier = "UPDATE store.models SET outage_since = outage_since - interval '601 s'"
    sweep.db.run(f"{earlier} WHERE sweep_id = %(id)s", id=sweep.id)
    sweep.probe()
    assert "over 600 seconds (`max_outage_seconds`): HTTP 503: Back soon" in sweep.pauses()["mock"]
    sweep.provider.script = well_behaved
    assert sweep.run() == PASSED


def test_an_outage_of_the_judge_leaves_no_run_unjudged(sweep):
    sweep.submit(2, judged=True)
    sweep.probe()
    sweep.provider.script = lambda r: error(503) if r.model == "judge" else well_behaved(r)
    assert attempt_all(sweep) == PENDING * 2
    assert "The judge judge is held back" in notes(sweep)
    sweep.provider.script = well_behaved
    sweep.probe()
    assert attempt_all(sweep) == PASSED * 2
    assert len(sweep.requests()) == 4


def test_requests_that_always_fail_end_in_error_and_hold_nothing_back(sweep):
    sweep.script(lambda request: error(500) if request.item < 4 else well_behaved(request))
    assert sweep.run(4) == [("error", "provider_error")] * 3 + PASSED
    assert len(sweep.provider.seen(item=1)) == 6
    assert "outage" not in notes(sweep)
    assert [run.input_tokens or 0 for run in sweep.rows("runs", "job_id")][:3] == [0] * 3


@pytest.mark.slow
def test_an_overload_that_lets_only_the_test_through_is_an_outage(sweep):
    together = threading.Barrier(4)

    def overloaded(request):
        if len(sweep.provider.seen(item=request.item)) == 1:
            together.wait()
        return error(529, type="overloaded_error")

    sweep.script(overloaded)
    sweep.submit(4, model={"max_retries": 10})
    sweep.probe()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(sweep.attempt, sweep.queue())) == ["stopped"] * 4
    assert "held back" in notes(sweep)


def test_a_request_that_brings_its_server_down_is_given_up_in_the_end(sweep):
    down = threading.Event()

    def fragile(request):
        if request.item == 1:
            down.set()
        return reset() if down.is_set() else well_behaved(request)

    sweep.provider.script = fragile
    sweep.submit(2)
    for _ in range(MOST_OUTAGES_PER_JOB + 1):
        down.clear()
        sweep.probe()
        outcomes = attempt_all(sweep)
    assert outcomes == [("error", "connection"), *PASSED]


def test_a_full_cache_is_not_the_models_overflow(sweep):
    sweep.script(None, FULL, None)
    assert sweep.run() == PASSED


@pytest.mark.slow
def test_a_full_cache_is_tried_again_with_fewer_in_flight(sweep):
    room = threading.Semaphore(2)

    def small(request):
        if not room.acquire(blocking=False):
            return FULL
        try:
            sweep.provider.closing.wait(0.03)
            return well_behaved(request)
        finally:
            room.release()

    sweep.script(small)
    sweep.submit(16, model={"max_retries": 3})
    sweep.probe()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(sweep.attempt, sweep.queue())) == ["passed"] * 16
