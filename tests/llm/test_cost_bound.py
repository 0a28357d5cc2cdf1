"""No field that an agent passes can take a sweep past its budget."""

from contextlib import suppress
from decimal import Decimal

import pytest
from langchain_core.messages import HumanMessage

from sweepbench.llm.faults import Fault
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.llm.model import MeteredModel
from sweepbench.llm.transport import Route
from sweepbench.protocols.messages import Message, OtherPart
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.spec.model import ModelSpec, Price
from tests.support.episodes import meter_for, provider_saying
from tests.support.replies import text

# A reply at the cap costs two cents.
PRICE, CAP = Price(input=0, output=200), 100
HELLO = [Message("user", "Hello.")]


def greedy(request):
    """Writes as much as the request allows."""
    body = request.body
    nested = body.get("generationConfig", {})
    cap = body.get("n_predict") or nested.get("maxOutputTokens") or body["max_tokens"]
    copies = int(body.get("n") or body.get("best_of") or nested.get("candidateCount") or 1)
    return text(usage={"completion_tokens": (cap + body.get("thinking_budget", 0)) * copies})


def meter_on(provider, limit_usd, price=PRICE):
    model = ModelSpec(**provider.model(), price=price, max_output_tokens=CAP)
    ledger = MemoryLedger(MemoryBudget(limit_usd))
    return meter_for(model, Route(provider.url), ledger), ledger.budget


@pytest.mark.parametrize(
    ("fields", "usd_each"),
    [
        ({}, "0.02"),
        ({"n": 4}, "0.08"),
        ({"n": 5}, "0.1"),
        ({"n": 50}, "1"),
        ({"best_of": "4"}, "0.08"),
        ({"extra_body": {"n": 4}}, "0.08"),
        ({"max_tokens": 10_000}, "0.02"),
        ({"extra_body": {"max_tokens": 10_000}}, "0.02"),
        ({"extra_body": {"n_predict": 400}}, "0.08"),
        (
            {"extra_body": {"generationConfig": {"maxOutputTokens": 200, "candidateCount": 2}}},
            "0.08",
        ),
        ({"extra_body": {"thinking_budget": 400}}, "0.1"),
        ({"extra_body": {"thinking_budget": 30_000}}, "6.02"),
        ({"temperature": 0, "extra_body": {"top_k": 5, "enable_thinking": False}}, "0.02"),
        ({"service_tier": "priority"}, "0.04"),
        ({"service_tier": "priority", "n": 2}, "0.08"),
    ],
    ids=str,
)
def test_an_agent_gets_as_many_calls_as_fit_and_no_more(fields, usd_each):
    with provider_saying(greedy) as provider:
        meter, budget = meter_on(provider, 0.30)
        with suppress(Fault):
            for _ in range(20):
                MeteredModel.over(meter).invoke([HumanMessage("Hello.")], **fields)
    assert len(provider.requests) == Decimal("0.30") // Decimal(usd_each)
    assert budget.charged_usd == len(provider.requests) * Decimal(usd_each)


@pytest.mark.parametrize(("cache_control", "calls"), [({}, 1), ({"ttl": "1h"}, 0)])
def test_the_bound_allows_for_a_write_to_the_cache(cache_control, calls):
    request = Request([Message("user", "x" * 10_000)], params={"cache_control": cache_control})
    with provider_saying(text()) as provider, suppress(Fault):
        meter_on(provider, 1.5, Price(input=100, output=0, cache_write=125))[0].call(request)
    assert len(provider.requests) == calls


@pytest.mark.parametrize(
    "request_",
    [
        Request(HELLO, params={"previous_response_id": "resp_1"}),
        Request(HELLO, params={"extra_body": {"web_search_options": {}}}),
        Request(HELLO, params={"max_tokens": -1}),
        Request(HELLO, params={"extra_body": {"a_field_of_next_year": 3}}),
        Request(HELLO, params={"extra_body": {"enable_thinking": True}}),
        Request(HELLO, params={"modalities": ["text", "audio"]}),
        Request(HELLO, ToolSet([{"type": "web_search"}])),
        Request([Message("user", (OtherPart({"type": "file", "file": {"file_id": "f"}}),))]),
    ],
    ids=["stored input", "search", "no cap", "unknown", "thinking", "audio", "hosted tool", "file"],
)
def test_what_nothing_bounds_is_refused_only_under_a_budget(request_):
    with provider_saying(text()) as provider:
        with pytest.raises(Fault, match="budget_usd cannot be kept"):
            meter_on(provider, 100)[0].call(request_)
        assert not provider.requests
        assert meter_on(provider, None)[0].call(request_).completion.text == "OK"


@pytest.mark.parametrize(
    "params", [{"model": "dear"}, {"extra_body": {"model": "dear"}}, {"models": ["mock", "dear"]}]
)
def test_another_model_is_never_billed_as_this_one(params):
    with provider_saying(text()) as provider:
        meter, _ = meter_on(provider, None)
        with pytest.raises(Fault, match="dear"):
            meter.call(Request(HELLO, params=params))
        meter.call(Request(HELLO, params={"model": "mock", "metadata": {"model": "x"}}))
    assert len(provider.requests) == 1
