"""A limit that bites when every slot is taken must not keep the slots from other models."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

from sweepbench.broker import redis_client
from sweepbench.llm.limits import limiter
from sweepbench.llm.limits.pressure import keys_of, read_pressure
from tests.support.fleet import PATIENCE_SECONDS, wait_until
from tests.support.replies import throttled


def test_jobs_that_have_bought_nothing_leave_a_long_line(sweep, monkeypatch):
    monkeypatch.setattr(limiter, "_REQUEUE_AFTER_SECONDS", 0)
    sweep.script(None, throttled(500), None)
    sweep.submit(8)
    sweep.probe()
    paid_for, *fresh = sweep.queue()
    with redis_client(sweep.runtime.servers.redis_url) as redis, ThreadPoolExecutor(8) as pool:
        try:
            staying = pool.submit(sweep.attempt, paid_for)
            wait_until(lambda: read_pressure(redis, [sweep.name])[sweep.name].waiting)
            crowd = as_completed(
                [pool.submit(sweep.attempt, id_) for id_ in fresh], PATIENCE_SECONDS
            )
            assert [left.result() for left in islice(crowd, 4)] == ["stopped"] * 4
        finally:
            redis.delete(keys_of(sweep.name).state)
    assert staying.result() == "passed"
    assert sweep.run(8) == [("passed", None)] * 8
    assert len(sweep.provider.seen(role="agent", status=200)) == 16
