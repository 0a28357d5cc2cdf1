"""Prices, and a budget that holds."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import genai_prices
import pytest

from sweepbench.db import budget
from sweepbench.errors import InputError
from sweepbench.llm.prices import cost_of
from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec, Price
from tests.support.provider import well_behaved
from tests.support.replies import error, hang, raw, reset, text, throttled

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


@pytest.mark.sample(2)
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


@pytest.mark.sample(2)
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


def answering(**fields):
    """A reply of a thousand tokens each way, with these fields beside its usage."""
    usage = {"prompt_tokens": 1000, "completion_tokens": 1000} | fields.pop("usage", {})
    choice = {"message": {"role": "assistant", "content": "3"}, "finish_reason": "stop"}
    return raw({"choices": [choice], "usage": usage, **fields})


GPT_5 = {"provider": "openai", "model": "gpt-5"}
PRICED = {"price": {"input": 1, "output": 2}}
PRIORITY = {"params": {"service_tier": "priority"}}
WRITTEN = {"usage": {"prompt_tokens_details": {"cache_write_tokens": 800}}}


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("model", "reply", "usd"),
    [
        pytest.param(GPT_5, {}, "0.01125", id="standard"),
        pytest.param(GPT_5, {"service_tier": "priority"}, "0.0225", id="priority, unasked"),
        pytest.param(GPT_5 | PRIORITY, {}, "0.0225", id="priority, unconfirmed"),
        pytest.param(GPT_5 | PRIORITY, {"service_tier": "default"}, "0.01125", id="downgraded"),
        pytest.param(GPT_5, {"service_tier": "flex"}, "0.005625", id="flex"),
        pytest.param(PRICED, {"service_tier": "priority"}, "0.006", id="own price, priority"),
        pytest.param(PRICED | PRIORITY, {"service_tier": "priority"}, "0.003", id="priced so"),
        pytest.param(PRICED, {"usage": {"cost": 0.5}}, "0.5", id="reported"),
        pytest.param({"provider": "openrouter"}, {"usage": {"cost": 0.5}}, "0.5", id="unlisted"),
        pytest.param(PRICED, WRITTEN, "0.0032", id="writes, unpriced"),
        pytest.param(
            {"price": PRICED["price"] | {"cache_write": 1}}, WRITTEN, "0.003", id="writes"
        ),
    ],
)
def test_the_cost_is_the_true_bill(sweep, model, reply, usd):
    sweep.script(answering(**reply))
    sweep.run(model=model)
    assert sweep.calls()[0].cost_usd == Decimal(usd)


def test_a_write_that_is_cached_for_an_hour_costs_twice_the_input():
    usage = Usage(1000, 0, cache_write_tokens=1000, long_cache_write_tokens=1000)
    listed = ModelSpec(name="m", model="claude-sonnet-4-5", provider="anthropic")
    priced = ModelSpec(name="m", model="m", price=Price(input=3, output=15, cache_write=3.75))
    assert cost_of(listed, usage) == cost_of(priced, usage) == Decimal("0.006")


def test_a_write_on_messages_costs_a_quarter_more_unless_the_spec_prices_it():
    usage = Usage(1000, 0, cache_write_tokens=1000)
    for written, usd in (({}, "0.00375"), ({"cache_write": 3}, "0.003")):
        price = Price(input=3, output=15, **written)
        model = ModelSpec(name="m", model="m", api="messages", price=price)
        assert cost_of(model, usage) == Decimal(usd)


@pytest.mark.parametrize(
    ("provider", "name", "tier", "factor"),
    [
        ("gemini", "gemini-2.5-flash", "flex", "0.5"),
        ("openai", "o3-mini", "priority", "2"),
        ("openai", "gpt-4o", "priority", "1.7"),
        ("groq", "llama-3.3-70b-versatile", "flex", "1"),
    ],
)
def test_a_tier_that_the_list_lacks_has_its_usual_price(provider, name, tier, factor):
    model = ModelSpec(name="m", model=name, provider=provider)
    standard = cost_of(model, Usage(1000, 100))
    assert cost_of(model, Usage(1000, 100, service_tier=tier)) == standard * Decimal(factor)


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


@pytest.mark.sample(2)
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


def test_a_reply_that_is_cut_off_with_an_error_stays_charged(sweep):
    sweep.script(error(400, "The model's output limit was reached."))
    assert sweep.run(model=DEAR, budget_usd=10) == [("failed", "truncation")]
    assert money(sweep)[2] == 1
    assert [run.cost_usd for run in sweep.rows("runs")] == [None]


@pytest.mark.parametrize(
    ("model", "said"),
    [({"provider": "vllm"}, "The output limit was reached."), (DEAR, "tool_use_failed")],
)
def test_a_failure_that_nobody_bills_costs_nothing(sweep, model, said):
    sweep.script(error(400, said))
    sweep.run(model=model)
    assert [(run.outcome, run.cost_usd) for run in sweep.rows("runs")] == [("failed", 0)]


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
