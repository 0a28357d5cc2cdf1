"""The real meter on a ledger in memory. test_money.py covers the ledger in Postgres."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from sweepbench.llm.faults import Fault
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.llm.transport import Route
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import meter_for, provider_saying
from tests.support.replies import error, text

HELLO = Request([Message("user", "Hello.")])


def dear_meter(provider, ledger):
    """A call may cost a dollar, at ten cents a token."""
    price = {"input": 0, "output": 100_000}
    model = ModelSpec(name="m", model="m", price=price, max_output_tokens=10, max_retries=0)
    return meter_for(model, Route(provider.url), ledger)


def writing(tokens):
    return text(usage={"prompt_tokens": 5, "completion_tokens": tokens, "total_tokens": 5 + tokens})


def test_a_second_meter_replays_all_but_the_rejected_reply():
    ledger = MemoryLedger()
    with provider_saying(text("one"), text("bad"), text("two")) as provider:
        first = dear_meter(provider, ledger)
        first.call(HELLO)
        first.call(HELLO)
        first.reject_last()
        second = dear_meter(provider, ledger)
        assert [second.call(HELLO).completion.text for _ in range(2)] == ["one", "two"]
    assert (len(provider.requests), second.rejections) == (3, 1)


@pytest.mark.parametrize(("status", "charged"), [(400, 0), (504, 1)])
def test_a_failed_call_stays_charged_only_if_it_may_have_been_billed(status, charged):
    ledger = MemoryLedger(MemoryBudget(5))
    with provider_saying(error(status)) as provider, pytest.raises(Fault, match=str(status)):
        dear_meter(provider, ledger).call(HELLO)
    assert ledger.budget.charged_usd == charged


def test_a_call_of_unknown_cost_stays_charged_and_nobody_waits_for_it():
    with provider_saying(text(usage=None)) as provider:
        meter = dear_meter(provider, MemoryLedger(MemoryBudget(1.5)))
        meter.call(HELLO)
        with pytest.raises(Fault, match="budget_usd"):
            meter.call(HELLO)


def test_many_callers_use_the_budget_up_and_never_pass_it():
    budget = MemoryBudget(3.2)
    with provider_saying(lambda _: writing(5)) as provider, ThreadPoolExecutor(8) as pool:
        meters = [dear_meter(provider, MemoryLedger(budget)) for _ in range(12)]
        calls = [pool.submit(meter.call, HELLO) for meter in meters]
        assert sum(call.exception() is None for call in calls) == 5
    assert (budget.charged_usd, len(provider.requests)) == (Decimal("2.5"), 5)
