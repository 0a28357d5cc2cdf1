"""Prices, and a budget that holds."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import genai_prices
import pytest

from sweepbench.db import budget
from sweepbench.errors import InputError
from tests.support.provider import well_behaved
from tests.support.replies import error, hang, reset, text, throttled

PASSED, PENDING = [("passed", None)], [("pending", None)]
# A call reserves one dollar, and costs ten cents for each token of output.
DEAR = {"price": {"input": 0, "output": 100_000}, "max_output_tokens": 10}
CACHED_AND_REASONED = {
    "prompt_tokens": 10_000,
    "prompt_tokens_details": {"cached_tokens": 8000},
    "completion_tokens": 500,
    "completion_tokens_details": {"reasoning_tokens": 400},
}


def reporting(usage):
    return lambda request: replace(well_behaved(request), usage=usage)


def writing(tokens):
    return reporting({"completion_tokens": tokens})


def first_call(sweep, usage, **model):
    sweep.script(reporting(usage))
    sweep.run(model=model, task={"single_turn": True})
    return sweep.calls()[0]


def money(sweep):
    [row] = sweep.rows("sweeps")
    return row.state, row.spent_usd, row.unsettled_usd


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(("cached_input", "usd"), [(0.5, "0.013"), (0, "0.009"), (None, "0.025")])
def test_cached_and_reasoning_tokens_are_each_paid_for_once(sweep, api, cached_input, usd):
    price = {"input": 2, "output": 10} | (
        {} if cached_input is None else {"cached_input": cached_input}
    )
    call = first_call(sweep, CACHED_AND_REASONED, price=price, api=api)
    tokens = (call.input_tokens, call.cached_tokens, call.output_tokens, call.reasoning_tokens)
    assert (tokens, call.cost_usd) == ((10_000, 8000, 500, 400), Decimal(usd))


def test_thinking_that_shows_only_in_the_total_is_paid_for(sweep):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1500}
    call = first_call(sweep, usage, price={"input": 2, "output": 10})
    assert (call.output_tokens, call.reasoning_tokens) == (500, 400)
    assert call.cost_usd == Decimal("0.007")


@pytest.mark.parametrize(
    ("provider", "model", "seller"),
    [
        ("openai", "gpt-4o", "openai"),
        ("anthropic", "claude-haiku-4-5", "anthropic"),
        ("gemini", "gemini-2.5-flash", "google"),
        ("groq", "llama-3.3-70b-versatile", "groq"),
        ("openrouter", "openai/gpt-4o", "openrouter"),
    ],
)
def test_a_presets_model_has_its_list_price(sweep, provider, model, seller):
    usage = genai_prices.Usage(input_tokens=10_000, cache_read_tokens=8000, output_tokens=500)
    listed = genai_prices.calc_price(usage, model, provider_id=seller).total_price
    call = first_call(sweep, CACHED_AND_REASONED, provider=provider, model=model)
    assert call.cost_usd == listed > 0


@pytest.mark.parametrize("model", [{"model": "gpt-4o"}, {"provider": "openai", "model": "unheard"}])
def test_an_unknown_price_is_null(sweep, model):
    assert first_call(sweep, CACHED_AND_REASONED, **model).cost_usd is None


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"model": {"max_output_tokens": 10}}, "Add `price"),
        ({"model": {"price": DEAR["price"]}}, "Add `max_output_tokens`"),
        ({"model": DEAR, "judged": True}, "price of judge"),
    ],
)
def test_a_budget_that_cannot_be_kept_is_refused(sweep, settings, fix):
    with pytest.raises(InputError, match=fix):
        sweep.submit(budget_usd=5, **settings)
    assert not sweep.rows("sweeps")


def test_a_free_model_needs_no_cap(sweep):
    assert sweep.run(model={"provider": "ollama"}, budget_usd=0.01) == PASSED


def test_the_budget_covers_probes_agent_and_judge_and_can_be_raised(sweep):
    sweep.provider.script = writing(5)
    settings = {"model": DEAR, "judged": True, "judge": sweep.provider.model("judge", **DEAR)}
    assert sweep.run(2, budget_usd=3.6, **settings) == PASSED + PENDING
    assert money(sweep) == ("paused", 3, 0)
    assert "Raise budget_usd" in sweep.rows("sweeps")[0].pause_reason

    assert sweep.run(2, budget_usd=3.6, **settings) == PASSED + PENDING
    assert money(sweep) == ("paused", 3, 0)

    assert sweep.run(2, budget_usd=4.5, **settings) == PASSED * 2
    assert money(sweep)[1:] == (4, 0)
    assert len(sweep.provider.requests) == 8


def test_a_budget_added_later_counts_what_was_spent(sweep):
    sweep.provider.script = writing(10)
    assert sweep.run(1, model=DEAR) == PASSED
    assert sweep.run(2, model=DEAR, budget_usd=4) == PASSED + PENDING
    assert money(sweep) == ("paused", 4, 0)


@pytest.mark.parametrize(
    ("fault", "spent", "unsettled"),
    [
        pytest.param(throttled(), 3, 0, id="429"),
        pytest.param(error(500), 3, 0, id="500"),
        pytest.param(error(504), 3, 1, id="504"),
        pytest.param(reset(), 3, 1, id="reset"),
        pytest.param(error(200), 3, 1, id="error in a 200"),
        pytest.param(
            text(finish_reason="error", usage={"completion_tokens": 5}), 3.5, 0, id="with usage"
        ),
    ],
)
def test_a_failed_try_stays_charged_if_it_may_have_been_billed(sweep, fault, spent, unsettled):
    def script(request):
        return fault if request.number == 2 else writing(10)(request)

    sweep.provider.script = script
    assert sweep.run(model=DEAR, budget_usd=10) == PASSED
    assert money(sweep)[1:] == (spent, unsettled)
    charged = sweep.db.run(
        "SELECT charged_usd FROM store.budgets WHERE sweep_id = %(id)s", id=sweep.id
    )
    assert charged[0][0] == spent + unsettled


def test_a_reply_without_usage_is_charged_its_upper_bound(sweep):
    sweep.provider.script = reporting(None)
    assert sweep.run(2, model=DEAR, budget_usd=4.5) == PASSED + PENDING
    assert money(sweep) == ("paused", None, 4)


def test_the_bound_covers_a_token_for_every_byte(sweep):
    def wasteful(request):
        return replace(well_behaved(request), usage={"prompt_tokens": len(request.raw)})

    sweep.provider.script = wasteful
    model = {"price": {"input": 1000, "output": 0}, "max_output_tokens": 10}
    sweep.run(9, model=model, budget_usd=9, domain={"instructions": "𠜎𠜱𠝹" * 200})
    state, spent, _ = money(sweep)
    assert state == "paused"
    assert 0 < spent <= 9


def test_many_callers_at_once_never_pass_the_budget(sweep):
    sweep.provider.script = writing(10)
    sweep.submit(16, model=DEAR, budget_usd=12.5)
    sweep.probe()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(sweep.attempt, sweep.queue()))
    assert money(sweep) == ("paused", 12, 0)
    assert len(sweep.provider.requests) == 12


def test_a_call_waits_for_those_in_flight_before_the_sweep_is_paused(sweep, monkeypatch):
    found_no_room = threading.Event()

    def watched(*args, original=budget.pause_if_exhausted):
        room = original(*args)
        found_no_room.set()
        return room

    monkeypatch.setattr(budget, "pause_if_exhausted", watched)
    sweep.provider.script = lambda request: (
        hang(found_no_room, writing(1)(request)) if request.number == 2 else writing(1)(request)
    )
    sweep.submit(2, model=DEAR, budget_usd=1.9)
    sweep.probe()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(sweep.attempt, sweep.queue())) == ["passed"] * 2
    assert money(sweep)[1:] == (Decimal("0.5"), 0)
