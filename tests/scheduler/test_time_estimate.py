"""`plan` reckons with the latencies that earlier sweeps stored."""

import pytest

import sweepbench
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import write_sweep


def test_a_model_that_was_slow_before_is_estimated_so(sweep, monkeypatch):
    sweep.run(tasks=2)
    sweep.db.run("UPDATE store.calls SET latency_ms = CASE role WHEN 'probe' THEN 1 ELSE 24000 END")
    timed = sweep.provider.model()
    other_settings = timed | {"params": {"reasoning_effort": "high"}}

    def estimate(model):
        spec = write_sweep(sweep.folder.with_name("next"), sweep.provider, 10, models=[model])
        return sweepbench.plan(spec, concurrency=1, workers=1)

    guessed = estimate(timed)
    servers = sweep.runtime.servers
    for name, url in servers.environment().items():
        monkeypatch.setenv(name, url)

    assert guessed.duration_seconds == pytest.approx(guessed.model_calls * 3)
    assert estimate(timed).duration_seconds == pytest.approx(guessed.model_calls * 24)
    assert estimate(other_settings).measured_seconds == {}

    monkeypatch.setenv("SWEEPBENCH_DATABASE_URL", f"{servers.database_url}_absent")
    assert estimate(timed) == guessed
