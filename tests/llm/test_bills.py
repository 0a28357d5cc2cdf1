"""The stored cost of a call is what its provider bills."""

from decimal import Decimal

import pytest

from sweepbench.llm.cost_bound import upper_bound
from sweepbench.llm.prices import cost_of
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

OWN = {"input": 8, "output": 40}
# Listed at $5, $6.25 for a write and $30, and at $10, $12.50 and $45 above 272,000 tokens.
LISTED = {"provider": "openai", "model": "gpt-5.6-sol"}
WRITTEN = {"cache_write_tokens": 100_000}
FOR_12_HOURS = WRITTEN | {"cache_write_tokens_details": {"ttl_12h_tokens": 100_000}}
STATED = OWN | {"long_context": {"above": 272_000, "input": 16, "output": 60}}
CLAUDE = {"provider": "anthropic", "model": "claude-opus-5", "api": "messages"}


def responses(input_tokens, output_tokens=0, details=None):
    counts = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    return counts | {"input_tokens_details": details}


@pytest.mark.parametrize(
    ("model", "usage", "usd"),
    [
        ({"price": OWN}, responses(100_000, 0, WRITTEN), "1"),
        ({"price": OWN | {"cache_write": 8}}, responses(100_000, 0, WRITTEN), "0.8"),
        ({"price": OWN}, responses(100_000, 0, FOR_12_HOURS), "1.6"),
        (LISTED, responses(100_000, 0, WRITTEN), "0.625"),
        (LISTED, responses(100_000, 0, FOR_12_HOURS), "1"),
        (LISTED, responses(300_000, 0, FOR_12_HOURS), "4"),
        (LISTED | {"price": OWN}, responses(300_000, 1000), "4.86"),
        (LISTED | {"price": OWN}, responses(272_000, 1000), "2.216"),
        ({"model": "gpt-5.6-sol", "price": OWN}, responses(300_000, 1000), "4.86"),
        ({"price": STATED}, responses(300_000, 1000), "4.86"),
        ({"price": STATED}, responses(272_000, 1000), "2.216"),
        ({"price": OWN}, responses(300_000, 1000), "2.44"),
        (CLAUDE, responses(100_000) | {"inference_geo": "us"}, "0.55"),
        (CLAUDE, responses(100_000) | {"inference_geo": "global"}, "0.5"),
        (CLAUDE | {"price": OWN}, responses(100_000) | {"inference_geo": "us"}, "0.88"),
    ],
)
def test_the_cost_is_the_bill_and_the_bound_covers_it(model, usage, usd):
    defaults = {"name": "m", "model": "unlisted", "api": "responses", "max_output_tokens": 1000}
    model = ModelSpec(**defaults | model)
    wire = wire_for(model)
    assert cost_of(model, wire.usage({"usage": usage})) == Decimal(usd)

    lifetime = {"prompt_cache_options": {"ttl": "12h"}} if "12h" in str(usage) else {}
    request = Request([Message("user", "x" * usage["input_tokens"])], params=lifetime)
    assert upper_bound(model, EncodedRequest(request, wire.encode(model, request))) >= Decimal(usd)
