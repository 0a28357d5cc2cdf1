"""Each thing that a provider can do wrong, over HTTP, and the outcome that it leads to."""

import json

import pytest

from sweepbench.llm import transport
from tests.support.provider import DOMAIN, Provider
from tests.support.replies import error, hang, raw, reset, text, throttled, trickle

PASSED = [("passed", None)]
# In a script: whatever a well-behaved model would say.
FINE = None


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


PASSING = {
    "500": (error(500), "provider_error"),
    "502 as a page": (raw(b"<html>Bad gateway</html>", 502), "provider_error"),
    "529": (error(529, "Overloaded", type="overloaded_error"), "provider_error"),
    "408": (error(408), "provider_error"),
    "400 that asks for it": (error(400, headers={"x-should-retry": "true"}), "provider_error"),
    "429": (throttled(), "rate_limit"),
    "429 with no wait": (throttled(0), "rate_limit"),
    "429 from Azure": (error(429, code="429", headers={"retry-after-ms": "1"}), "rate_limit"),
    "429 in a list": (
        raw([{"error": {"code": 429, "message": "You exceeded your current quota."}}], 429),
        "rate_limit",
    ),
    "402 with a wait": (error(402, headers={"retry-after": "0"}), "rate_limit"),
    "429 in a 200": (error(200, code=429), "rate_limit"),
    "error in a 200": (error(200, "Upstream failed", code=502), "provider_error"),
    "finish_reason error": (text("insufficient_quota", finish_reason="error"), "provider_error"),
    "null choices": (raw({"choices": None}), "provider_error"),
    "filter notes alone": (
        raw({"choices": [], "prompt_filter_results": [{"content_filter_results": {}}]}),
        "provider_error",
    ),
    "200 that is not JSON": (raw(b"\xff<html>"), "provider_error"),
    "empty 200": (raw(b""), "provider_error"),
    "reset": (reset(), "connection"),
    "reset in the body": (reset(after_bytes=120), "connection"),
}


@pytest.mark.sample(2)
@cases(PASSING)
def test_a_passing_fault_is_tried_again_but_not_for_ever(sweep, case):
    fault, reason = case
    sweep.script(fault, FINE, FINE, fault)
    assert sweep.run(2, model={"max_retries": 1}) == [("passed", None), ("error", reason)]
    assert [call.tries for call in sweep.calls() if not call.rejected] == [2, 1]
    assert len(sweep.provider.seen(item=2)) == (4 if reason == "rate_limit" else 2)
    assert not sweep.pauses()


@pytest.mark.sample(1)
@cases({"hang": hang(), "trickle": trickle(text("x" * 10_000))})
def test_the_time_out_covers_the_whole_reply(sweep, case):
    sweep.submit()
    sweep.probe()
    sweep.script(case)
    assert sweep.run(model={"timeout_seconds": 0.2, "max_retries": 1}) == [("error", "timeout")]
    assert "after 2 tries" in sweep.rows("runs")[0].detail


def test_a_server_that_went_away_is_waited_for(sweep):
    sweep.submit()
    sweep.probe()
    sweep.provider.close()
    assert sweep.run() == [("pending", None)]
    assert not sweep.pauses()


def test_an_endless_reply_is_not_read_to_its_end(sweep, monkeypatch):
    monkeypatch.setattr(transport, "LARGEST_REPLY_BYTES", 2**20)
    sweep.script(text("x" * 2**21))
    assert sweep.run() == [("error", "reply_too_large")]


@pytest.mark.sample(2)
@cases(
    {
        "seconds": throttled("0.2"),
        "duration": throttled("200ms"),
        "milliseconds": throttled(30, {"retry-after-ms": "200"}),
        "date": throttled(
            "Tue, 05 Jan 2027 10:00:01 GMT", {"date": "Tue, 05 Jan 2027 10:00:00 GMT"}
        ),
        "message": error(429, "Please try again in 200ms."),
        "reset": throttled(
            None, {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "0.2s"}
        ),
        "on a 503": error(503, headers={"retry-after": "0.2"}),
    }
)
def test_a_wait_is_kept_in_any_form_and_is_not_latency(sweep, case):
    sweep.script(case, FINE)
    assert sweep.run() == PASSED
    refused, retried, _ = sweep.requests()
    assert retried.at - refused.at >= 0.2
    assert sweep.calls()[0].wait_ms >= 200


@cases(
    {
        "400": error(400, "Unsupported value: 'temperature'.", code="unsupported_value"),
        "500 that forbids it": error(500, "Unsupported.", headers={"x-should-retry": "false"}),
        "no wrapper": raw({"object": "error", "message": "Unsupported."}, 400),
    }
)
def test_a_refused_request_is_an_error_at_once(sweep, case):
    sweep.script(case)
    assert sweep.run() == [("error", "request_refused")]
    assert len(sweep.requests()) == 1
    assert "Unsupported" in sweep.rows("runs")[0].detail


BLOCKING = {
    "401": (error(401, code="invalid_api_key"), "API key"),
    "403": (error(403, code="unsupported_region"), "unsupported_region"),
    "bad key in a list": (raw([{"error": {"message": "API key not valid."}}], 400), "API key"),
    "404": (error(404, code="model_not_found"), "does not know the model 'mock'"),
    "quota": (error(429, type="insufficient_quota"), "quota"),
    "spend limit": (error(429, code="project_spend_limit_exceeded"), "quota"),
    "Anthropic's cap": (error(429, type="enforced_spend_limit_reached"), "quota"),
    "Gemini's prepayment": (error(429, "Your prepayment credits are depleted."), "credit"),
    "Gemini's day": (
        error(429, details=[{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]),
        "quota",
    ),
    "Anthropic's billing": (error(400, type="billing_error"), "quota"),
    "a balance": (error(429, "Insufficient balance."), "credit"),
    "402": (error(402, "Insufficient credits"), "credit"),
    "402 in a 200": (error(200, code=402), "credit"),
    "a day's wait": (throttled(86_400), "1440 minutes"),
}


@pytest.mark.sample(2)
@cases(BLOCKING)
def test_what_only_the_user_can_cure_pauses_the_model_and_loses_nothing(sweep, case):
    fault, why = case
    sweep.script(FINE, fault)
    assert sweep.run(2) == [("pending", None)] * 2
    assert why in sweep.pauses()["mock"]
    assert len(sweep.requests()) == 2

    sweep.script(FINE)
    assert sweep.run(2) == PASSED * 2
    assert len(sweep.provider.seen(role="agent", usage=None)) == 1
    assert len(sweep.requests()) == 5


def test_a_redirect_is_not_followed(sweep):
    with Provider() as elsewhere:
        sweep.script(raw(b"", 307, {"location": f"{elsewhere.url}/chat/completions"}))
        assert sweep.run() == [("pending", None)]
        assert "redirects" in sweep.pauses()["mock"]
        assert not elsewhere.requests


OVER_TOKEN_LIMIT = "Request too large on tokens per min (TPM): Limit 30000, Requested 77000."
OVER_PROMPT_LENGTH = (
    "This model's maximum prompt length is 8000 but the request contains 9100 tokens."
)
OVERFLOW = {"code": "context_length_exceeded", "message": "No."}
TOO_LARGE = {
    "OpenAI": (error(400, code="context_length_exceeded"), "context"),
    "Gemini": (
        raw([{"error": {"message": "The input token count (9) exceeds the maximum (8)."}}], 400),
        "context",
    ),
    "vLLM": (raw({"message": "This model's maximum context length is 8 tokens."}, 400), "context"),
    "Anthropic": (error(400, "prompt is too long: 9 tokens > 8 maximum"), "context"),
    "llama.cpp": (error(400, "Too long.", type="exceed_context_size_error"), "context"),
    "xAI": (
        raw({"code": "Client specified an invalid argument", "error": OVER_PROMPT_LENGTH}, 400),
        "context",
    ),
    "in a gateway's wrapper": (
        error(400, "Provider returned error", metadata={"raw": json.dumps({"error": OVERFLOW})}),
        "context",
    ),
    "429": (error(429, OVER_TOKEN_LIMIT, type="tokens", code="rate_limit_exceeded"), "token_limit"),
    "413": (error(413, OVER_TOKEN_LIMIT, code="rate_limit_exceeded"), "token_limit"),
}


@pytest.mark.sample(3)
@cases(TOO_LARGE)
def test_what_can_never_fit_is_not_tried_again(sweep, case):
    fault, limit = case
    sweep.script(fault, FINE, fault)
    in_mid_run = ("failed", "context_overflow") if limit == "context" else ("error", limit)
    assert sweep.run(2) == [("unsupported", limit), in_mid_run]
    assert len(sweep.requests()) == 3


def with_tools(count):
    spares = [{"name": f"spare_{n}", "description": "Does nothing."} for n in range(count - 1)]
    return {"tools": DOMAIN["tools"] + spares}


def test_129_tools_are_sent_untrimmed_and_found_unsupported(sweep):
    sweep.script(error(400, "Array is long.", code="array_above_max_length", param="tools"))
    assert sweep.run(domain=with_tools(129)) == [("unsupported", "tools")]
    assert [len(request.functions) for request in sweep.requests()] == [129]


def test_a_presets_tool_cap_is_found_by_the_plan(sweep):
    outcomes = sweep.run(model={"provider": "openai"}, domain=with_tools(129))
    assert (outcomes, sweep.requests()) == ([("unsupported", "tools")], [])


def test_a_request_at_the_tool_cap_is_made(sweep):
    assert sweep.run(model={"provider": "openai"}, domain=with_tools(128)) == PASSED


@cases(
    {
        "context": ({"context_tokens": 1000}, "context"),
        "tokens a minute": ({"limits": {"tokens_per_minute": 1000}}, "token_limit"),
    }
)
def test_declared_sizes_are_found_by_the_plan(sweep, case):
    model, limit = case
    sweep.submit(model=model, domain={"instructions": "Be thorough. " * 1000})
    assert [(run.outcome, run.reason) for run in sweep.rows("runs")] == [("unsupported", limit)]


@pytest.mark.sample(2)
@cases(
    {
        "500": error(500),
        "overflow": error(400, code="context_length_exceeded"),
        "filter": error(400, code="content_filter"),
        "no verdict": text("It looks fine."),
    }
)
def test_a_judges_fault_leaves_the_run_unjudged(sweep, case):
    sweep.script(case, role="judge")
    assert [outcome for outcome, _ in sweep.run(judged=True)] == ["unjudged"]


def test_a_judge_without_quota_is_paused_and_the_agent_is_not_run_again(sweep):
    sweep.script(error(429, type="insufficient_quota"), FINE, role="judge")
    assert sweep.run(judged=True) == [("pending", None)]
    assert list(sweep.pauses()) == ["judge"]
    assert sweep.run(judged=True) == PASSED
    assert len(sweep.requests()) == 2
