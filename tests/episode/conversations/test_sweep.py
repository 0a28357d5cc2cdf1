"""Conversations through the journal, the books and the views."""

from collections import Counter
from decimal import Decimal

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.trace import read_trace
from sweepbench.db import sweeps
from sweepbench.errors import SweepbenchError
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.trace import describe
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import hang, text

TALKS = {"simulated_user": {"instructions": "Ask twice more.", "script": ["Sure?", "Really?"]}}
PRICED = {"price": {"input": 2, "output": 10}, "max_output_tokens": 100}


def both_sides(request):
    """The agent makes four calls in a run and the user three. The prompt is the user's turn 0."""
    if request.model == "customer" and request.role != "probe":
        return text(["Sure?", "Really?", "###STOP###"][request.turn - 1])
    return well_behaved(request)


def settings(provider, **user):
    return {
        "task": TALKS,
        "models": [provider.model(**PRICED)],
        "user_model": provider.model("customer", **PRICED | user),
    }


def paid_calls(provider):
    return [request for request in provider.requests if request.role != "probe"]


def cost(requests):
    usages = [request.usage for request in requests]
    return (
        Decimal(sum(2 * u["prompt_tokens"] + 10 * u["completion_tokens"] for u in usages)) / 10**6
    )


def test_the_users_cost_is_spent_but_is_never_the_agents(sweep):
    provider = sweep.provider
    provider.script = both_sides
    judge = provider.model("judge", **PRICED)
    assert sweep.run(judged=True, judge=judge, **settings(provider)) == [("passed", None)]
    [run] = sweep.rows("runs")
    agents, users = (provider.seen(role="agent", model=name) for name in ("mock", "customer"))
    assert (run.user_turns, run.ended_by, run.agreed_and_left, run.model_turns) == (
        4,
        "user",
        False,
        4,
    )
    assert (run.cost_usd, run.user_cost_usd) == (cost(agents), cost(users))
    assert run.input_tokens == sum(request.usage["prompt_tokens"] for request in agents)
    assert sweep.rows("sweeps")[0].spent_usd == cost(provider.requests)
    assert (len(sweep.calls("user")), len(provider.seen(role="probe", model="customer"))) == (3, 1)
    replies = sweep.rows("replies", "reply_number")
    assert [reply.reply_number for reply in replies] == [1, 2, 3]
    assert sum(reply.latency_ms for reply in replies) == pytest.approx(run.latency_ms)
    assert '{"user": "Really?"}' in provider.seen(role="judge")[0].text

    steps = next(s for s in describe(read_trace(sweep.db, run.job_id)) if s.title == "Steps")
    speakers = [line.head.split(". ")[1].split(":")[0] for line in steps.entries if line.head]
    assert speakers[:6] == [
        "User",
        "Model",
        "Tool look_up",
        "Model",
        "Agent to user",
        "User (simulated)",
    ]
    assert speakers[-1] == "User (simulated, hangs up)"


def test_the_estimate_counts_the_calls_of_both_sides(tmp_path):
    with Provider() as provider:
        spec = write_sweep(tmp_path, provider, 1, agents=["react", "oracle"], **settings(provider))
    assert estimate(make_plan(load_study(spec)), 1).model_calls == 4 + 3


def test_an_unusable_message_is_an_error_and_a_retry_asks_only_for_it(sweep):
    provider = sweep.provider
    provider.script = lambda r: text("") if (r.model, r.turn) == ("customer", 2) else both_sides(r)
    assert sweep.run(**settings(provider)) == [("error", "user_model")]
    [run] = sweep.rows("runs")
    assert (run.ended_by, run.user_turns) == ("error", 2)
    provider.script = both_sides
    sweep.db.run(
        "UPDATE store.jobs SET state = 'pending', reason = NULL, detail = NULL, finished_at = NULL"
        " WHERE id = %(id)s",
        id=run.job_id,
    )
    assert [sweep.attempt(job_id) for job_id in sweep.queue()] == ["passed"]
    assert len(paid_calls(provider)) == 4 + 3 + 1


def test_a_retry_asks_again_a_user_who_hung_up_at_once(sweep):
    provider = sweep.provider
    said = iter(["###STOP###", "How many of item 1 are there?", "###STOP###"])

    def script(request):
        is_user = request.model == "customer" and request.role != "probe"
        return text(next(said)) if is_user else well_behaved(request)

    provider.script = script
    opens = settings(provider) | {"task": {"prompt": None, "simulated_user": "Ask about item 1."}}
    assert sweep.run(**opens) == [("error", "user_model")]
    sweep.db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    assert [sweep.attempt(job_id) for job_id in sweep.queue()] == ["passed"]


def test_reuse_borrows_the_users_replies_and_another_user_is_noticed(sweep):
    provider, old = sweep.provider, sweep.name
    provider.script = both_sides

    def run(name, reuse=None, **user):
        spec = write_sweep(sweep.folder, provider, 1, **settings(provider, **user))
        plan = make_plan(load_study(spec, Overrides(name=name, reuse=reuse)))
        before = len(paid_calls(provider))
        sweep.id, sweep.name = submit(sweep.db, plan).sweep_id, name
        sweep.probe()
        assert [sweep.attempt(job_id) for job_id in sweep.queue()] == ["passed"]
        return len(paid_calls(provider)) - before, [
            r.latency_ms for r in sweep.rows("replies", "reply_number")
        ]

    paid, latencies = run(old)
    assert (paid, run(f"{old}-same", old)) == (7, (0, latencies))
    assert run(f"{old}-hotter", old, params={"temperature": 1})[0] == 3
    assert "The user model differs" in str(compare(sweep.db, Side(old), Side(f"{old}-hotter")))
    with pytest.raises(SweepbenchError, match="the user model has changed"):
        run(old, params={"temperature": 1})


@pytest.mark.slow
def test_a_killed_conversation_pays_only_for_the_call_in_flight(servers, tmp_path):
    def is_caught(request):
        """One job waits for the user's second message, and the other for the reply to it."""
        return (request.item, request.model, request.turn) in ((1, "customer", 2), (2, "mock", 3))

    with (
        Provider(lambda request: hang() if is_caught(request) else both_sides(request)) as provider,
        Fleet(servers, tmp_path / "logs", SHORT_TIMINGS) as fleet,
    ):
        fleet.start_scheduler()
        doomed = fleet.start_worker()
        run = fleet.start("run", write_sweep(tmp_path, provider, 2, **settings(provider)))
        provider.wait_for(5 + 6, role="agent")
        doomed.kill()
        provider.script = both_sides
        fleet.start_worker()
        assert run.wait() == 0, run.log

        rows = fleet.db.run_with_retry("SELECT outcome, attempts, user_turns, ended_by FROM runs")
        assert list(map(tuple, rows)) == [("passed", 2, 4, "user")] * 2
        sent = Counter(request.raw for request in paid_calls(provider))
        assert len(sent) == 2 * 7
        assert sent - Counter(set(sent)) == Counter(
            {r.raw for r in provider.requests if is_caught(r)}
        )
        [(spent,)] = fleet.db.run_with_retry("SELECT spent_usd FROM sweeps")
        assert spent == cost(provider.seen(answered=True))
