"""A cap that is too large for a model is lowered. Only a prompt that does not fit is too long."""

import pytest

from sweepbench.llm.faults import TooLarge
from sweepbench.llm.transport import Route
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import meter_for, provider_saying
from tests.support.replies import error, text

CONTEXT = 32_768
MAXIMUM = f"This model's maximum context length is {CONTEXT} tokens"
OF_THE_CONTEXT = [
    MAXIMUM + ". However, you requested {total} tokens ({prompt} in the messages, {cap} in the "
    "completion). Please reduce the length of the messages or completion.",
    "'max_tokens' or 'max_completion_tokens' is too large: {cap}. "
    + MAXIMUM
    + " and your request has {prompt} input tokens ({cap} > 32768 - {prompt}).",
    MAXIMUM + ". However, you requested {cap} output tokens and your prompt contains at least "
    "{least} input tokens, for a total of at least 32769 tokens.",
    MAXIMUM
    + ". However, you requested about {total} tokens (9 of text input, {cap} in the output)",
    "Requested token count exceeds the model's maximum context length of 32768 tokens. You "
    "requested a total of {total} tokens: {prompt} tokens from the input messages and {cap} tokens "
    "for the completion.",
    "input length and `max_tokens` exceed context limit: {prompt} + {cap} > 32768",
]
OF_THE_OUTPUT = [
    "max_tokens is too large: {cap}. This model supports at most 28768 completion tokens.",
    "max_tokens: {cap} > 28768, which is the maximum allowed number of output tokens",
    "`max_completion_tokens` must be less than or equal to `28768`",
    "The maximum tokens you requested exceeds the model limit of 28768.",
    "Invalid max_tokens value, the valid range of max_tokens is [1, 28768]",
    "max_tokens={cap} cannot be greater than max_model_len=max_total_tokens=32768.",
]


def ask(refusal, prompt):
    """The caps that were tried, until one was taken."""

    def answer(request):
        cap = request.body["max_tokens"]
        numbers = {"cap": cap, "prompt": prompt, "total": prompt + cap}
        said = refusal.format(**numbers, least=max(1, CONTEXT - cap + 1))
        return error(400, said) if prompt + cap > CONTEXT else text()

    with provider_saying(answer) as provider:
        meter = meter_for(ModelSpec(name="m", model="m"), Route(provider.url))
        meter.call(Request([Message("user", "Hello.")], max_output_tokens=128_000))
    return [request.body["max_tokens"] for request in provider.requests]


@pytest.mark.parametrize("refusal", OF_THE_CONTEXT + OF_THE_OUTPUT)
def test_a_short_prompt_is_answered_with_the_room_that_there_is(refusal):
    first, second = ask(refusal, prompt=4000)
    assert (first, second > 16_000) == (128_000, True)


@pytest.mark.parametrize("refusal", [*OF_THE_CONTEXT, "max_tokens must be at least 1, got -232."])
def test_a_prompt_that_leaves_no_room_is_too_long(refusal):
    with pytest.raises(TooLarge) as caught:
        ask(refusal, prompt=33_000)
    assert caught.value.reason == "context"
