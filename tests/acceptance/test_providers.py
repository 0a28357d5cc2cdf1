"""Keys, pauses, limits and budgets, through the command line and real worker processes."""

import itertools
import threading
from dataclasses import replace

import pytest
from redis import Redis

from tests.support.fleet import SHORT_TIMINGS, Fleet, wait_until
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import error, hang, slow, text

KEY = "made-up-key-4f9a1c7e2b8d"
# A call reserves one dollar, and `costly` replies cost just that.
DEAR = {"price": {"input": 0, "output": 100_000}, "max_output_tokens": 10}


def costly(request):
    return replace(well_behaved(request), usage={"completion_tokens": 10})


@pytest.fixture(scope="module")
def fleet(session_servers, tmp_path_factory):
    """Its processes start in a folder whose `.env` is the only place that has the key."""
    folder = tmp_path_factory.mktemp("fleet")
    (folder / ".env").write_text(f'SHOP_API_KEY="{KEY}"\n')
    environment = SHORT_TIMINGS | {"SWEEPBENCH_LOG_LEVEL": "debug"}
    with session_servers.fresh_servers() as servers, Fleet(servers, folder, environment) as fleet:
        fleet.start_scheduler()
        for _ in range(2):
            fleet.start_worker()
        fleet.wait_for_workers(2)
        yield fleet


def outcomes(fleet, sweep):
    statement = "SELECT model, outcome, count(*) FROM runs WHERE sweep = %(sweep)s GROUP BY 1, 2"
    return {(model, outcome): n for model, outcome, n in fleet.db.run(statement, sweep=sweep)}


def money(fleet, sweep):
    statement = "SELECT state, spent_usd, unsettled_usd FROM sweeps WHERE sweep = %(sweep)s"
    return tuple(fleet.db.run(statement, sweep=sweep)[0])


def everything_stored(fleet):
    tables = fleet.db.run("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")
    rows = [row for (name,) in tables for row in fleet.db.run(f"SELECT * FROM store.{name}")]
    with Redis.from_url(fleet.servers.redis_url) as redis:
        values = [(name, redis.dump(name)) for name in redis.scan_iter()]
    return repr([[*row] for row in rows]) + repr(values)


def test_a_key_that_the_provider_repeats_is_kept_nowhere(fleet, tmp_path):
    def indiscreet(request):
        said = f"You sent {request.headers['authorization']}"
        replies = {1: error(500, said), 2: error(400, said), 3: text(said), 4: error(401, said)}
        return replies.get(request.item) or well_behaved(request)

    with Provider(indiscreet) as provider:
        models = [provider.model(api_key_env="SHOP_API_KEY", max_retries=1)]
        first = fleet.cli("run", write_sweep(tmp_path, provider, 3, models=models, name="keys"))
        second = fleet.cli("run", write_sweep(tmp_path, provider, 4, models=models, name="keys"))
    assert {request.headers["authorization"] for request in provider.requests} == {f"Bearer {KEY}"}
    assert (first.code, second.code) == (3, 3)
    assert "SHOP_API_KEY" in second.stderr

    logs, stored = "".join(process.log for process in fleet.processes), everything_stored(fleet)
    for place in (logs, stored):
        assert "You sent Bearer [redacted]" in place
    assert KEY not in repr((first, second)) + logs + stored


@pytest.mark.slow
def test_an_empty_account_pauses_one_model_and_the_sweep_resumes(fleet, tmp_path):
    allowed = iter(range(4))

    def broke(request):
        if request.model == "poor" and next(allowed, None) is None:
            return error(429, "You exceeded your current quota.", type="insufficient_quota")
        return well_behaved(request)

    with Provider(broke) as provider:
        models = [provider.model("poor"), provider.model("rich")]
        spec = write_sweep(tmp_path, provider, 6, models=models, name="quota")
        code, _, stderr = fleet.cli("run", spec)
        assert code == 3
        assert "poor is paused" in stderr
        assert "exceeded your current quota" in " ".join(stderr.split())
        assert outcomes(fleet, "quota")["rich", "passed"] == 6
        assert {outcome for _, outcome in outcomes(fleet, "quota")} == {"passed", "pending"}

        provider.script = well_behaved
        assert fleet.cli("run", spec).code == 0
    assert outcomes(fleet, "quota") == {("poor", "passed"): 6, ("rich", "passed"): 6}
    assert len(provider.seen(role="agent", status=200)) == 24


@pytest.mark.slow
def test_sweeps_and_judges_share_the_strictest_limit(fleet, tmp_path):
    strict_may_end = threading.Event()

    def script(request):
        is_strict = request.model == "strict" and request.role == "agent"
        return hang(strict_may_end) if is_strict else slow(well_behaved(request), 0.03)

    def spec(name, tasks, **limits):
        model = provider.model(name, limits={"group": "account"} | limits)
        return write_sweep(
            tmp_path / name, provider, tasks, models=[model], judged=True, judge=name
        )

    with Provider(script) as provider:
        fleet.cli("submit", spec("strict", 1, concurrent=2))
        provider.wait_for(role="agent")
        # Workers read the fleet's limits once in each heartbeat, before they announce themselves.
        heard = "SELECT min(expires_at) FROM store.workers"
        for _ in range(2):
            latest = fleet.db.run("SELECT max(expires_at) FROM store.workers")[0][0]
            wait_until(lambda latest=latest: fleet.db.run(heard)[0][0] > latest)
        assert fleet.cli("run", spec("lax", 6)).code == 0
        strict_may_end.set()
        wait_until(lambda: money(fleet, "strict")[0] == "finished")
    # The strict sweep's call held one of the two places throughout.
    times = [request.at for request in provider.seen(model="lax")]
    # Three calls for each job, and a probe each as agent and as judge.
    assert len(times) == 20
    assert all(later - earlier >= 0.03 for earlier, later in itertools.pairwise(times))


@pytest.mark.slow
def test_a_call_lost_in_a_crash_stays_charged_until_the_budget_is_raised(fleet, tmp_path):
    with Provider(lambda request: hang() if request.number == 2 else costly(request)) as provider:
        settings = {"models": [provider.model(**DEAR)], "name": "budget"}
        fleet.cli("submit", write_sweep(tmp_path, provider, 1, budget_usd=3.5, **settings))
        provider.wait_for(2)
        for worker in fleet.workers:
            worker.kill()
        fleet.start_worker()
        wait_until(lambda: money(fleet, "budget")[0] == "paused")
        assert (money(fleet, "budget")[1:], len(provider.requests)) == ((2, 1), 3)

        code, _, stderr = fleet.cli(
            "run", write_sweep(tmp_path, provider, 3, budget_usd=6, **settings)
        )
        assert (code, len(provider.requests)) == (3, 6)
        assert "budget of $6" in stderr

        assert (
            fleet.cli("run", write_sweep(tmp_path, provider, 3, budget_usd=8, **settings)).code == 0
        )
    assert money(fleet, "budget") == ("finished", 7, 1)
