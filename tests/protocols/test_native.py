"""Whole sweeps against stand-ins that keep Anthropic's and Gemini's rules."""

import json
from dataclasses import replace

import pytest

from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.protocols.completion import RequestedCall, Usage
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.registry import WIRES
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.spec.model import ModelSpec
from tests.support.overload import Solver, write_overload
from tests.support.protocols.referees import check_request
from tests.support.protocols.stand_ins import Anthropic, Gemini
from tests.support.provider import well_behaved
from tests.support.replies import call, calls, raw, text

PASSED = [("passed", None)]
CLAUDE = {"api": "messages", "price": Anthropic.PRICE}
LONG = {"instructions": "Look the item up, then say how many there are. " * 200}
HELLO = Message("user", "Hello.")
LOOK = ToolSet([{"type": "function", "function": {"name": "look"}}])


def body_of(api, request, **spec):
    return json.loads(WIRES[api].encode(ModelSpec(name="m", model="m", api=api, **spec), request))


def spent(sweep):
    return float(sum(call.cost_usd for call in sweep.rows("model_calls")))


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("provider", "api", "header", "path"),
    [
        ("anthropic", "messages", "authorization", "/v1/messages"),
        ("bedrock", "messages", "authorization", "/v1/messages"),
        ("gemini", "gemini", "x-goog-api-key", "/v1/models/mock:generateContent"),
    ],
)
def test_a_native_model_is_agent_and_judge(sweep, monkeypatch, provider, api, header, path):
    monkeypatch.setenv("OWN_API_KEY", "made-up-0123456789")
    sweep.provider.script = (Gemini if api == "gemini" else Anthropic)(well_behaved)
    model = {"provider": provider, "api": api, "api_key_env": "OWN_API_KEY"}
    assert sweep.run(model=model, judged=True, judge="mock") == PASSED
    for request in sweep.provider.requests:
        assert (request.path, request.status) == (path, 200)
        assert request.headers[header].endswith("made-up-0123456789")
        check_request(api, request.body)


def test_thinking_goes_back_intact(sweep):
    sweep.provider.script = Anthropic(lambda r: replace(well_behaved(r), thinking="Look first."))
    assert sweep.run(model=CLAUDE) == PASSED
    thought, _ = sweep.requests()[1].body["messages"][1]["content"]
    assert (thought["type"], thought["thinking"]) == ("thinking", "Look first.")


def test_a_swarm_sends_back_only_the_thinking_that_its_new_prompt_allows(sweep):
    turns = [call("transfer_to_stock"), call("look_up", {"item": 1}), text("There are 3.")]
    sweep.provider.script = Anthropic(lambda r: replace(turns[r.turn], thinking=f"Turn {r.turn}"))
    assert sweep.run(model=CLAUDE, agents=["swarm"]) == PASSED
    assert [request.status for request in sweep.requests()] == [200] * 3
    last = sweep.requests()[-1].raw
    assert (b"Turn 0" in last, b"Turn 1" in last) == (False, True)


@pytest.mark.sample(2)
@pytest.mark.parametrize("marker", [{}, {"cache_control": {"type": "ephemeral", "ttl": "1h"}}])
@pytest.mark.parametrize("stream", [False, True])
def test_the_stored_cost_is_the_servers_bill(sweep, marker, stream):
    sweep.provider.script = server = Anthropic(well_behaved)
    model = CLAUDE | {"params": marker, "stream": stream}
    assert sweep.run(3, model=model, domain=LONG) == PASSED * 3
    assert spent(sweep) == pytest.approx(float(server.bill), abs=1e-9)
    first, *later = sweep.calls()
    assert (first.cached_tokens, first.cache_write_tokens) == (0, first.input_tokens)
    assert all(call.cached_tokens > 0.95 * call.input_tokens for call in later)


def test_a_turn_with_many_calls_still_finds_the_cache(sweep):
    many = calls(*[("look_up", {"item": 1})] * 25)
    sweep.provider.script = Anthropic(lambda r: many if r.turn < 2 and r.item else text("3"))
    sweep.run(model=CLAUDE, domain=LONG)
    stored = sweep.calls()
    assert [call.cached_tokens for call in stored] == [0, *(c.input_tokens for c in stored[:2])]


@pytest.mark.slow
def test_the_overload_example_reads_its_input_from_the_cache(sweep):
    path = write_overload(sweep.folder, sweep.provider, domain_counts=["all"], repeats=1)
    study = load_study(str(path), Overrides(max_tasks=4))
    sweep.provider.script = server = Anthropic(Solver(study))
    plan = make_plan(study)
    sweep.id = submit(sweep.db, plan).sweep_id
    sweep.probe()
    for job_id in sweep.queue():
        sweep.attempt(job_id)
    assert {run.outcome for run in sweep.rows("runs")} == {"passed"}
    assert server.share_read_from_cache >= 0.9
    assert spent(sweep) == pytest.approx(float(server.bill), abs=1e-9)
    assert estimate(plan, slots=1).cost_usd == pytest.approx(float(server.bill), rel=0.15)


def test_breakpoints_are_left_to_an_agent_that_places_its_own_or_wants_none():
    marked = TextPart("Rules.", {"type": "text", "cache_control": {"type": "ephemeral"}})
    plain = Request([Message("system", "Rules."), HELLO], LOOK)
    bodies = [
        body_of("messages", plain),
        body_of("messages", replace(plain, tools=ToolSet())),
        body_of("messages", replace(plain, messages=[Message("system", (marked,)), HELLO])),
        body_of("messages", plain, params={"cache_control": None}),
    ]
    assert [json.dumps(body).count("cache_control") for body in bodies] == [3, 1, 1, 0]


def test_each_of_geminis_signatures_goes_back_on_its_call(sweep):
    both = calls(("look_up", {"item": 1}), ("look_up", {"item": 1}))
    sweep.provider.script = Gemini(lambda r: both if r.turn < 2 and r.item else text("3"))
    sweep.run(model={"api": "gemini"})
    assert [request.status for request in sweep.requests()] == [200] * 3
    assert b"skip_thought" not in sweep.requests()[-1].raw


@pytest.mark.parametrize("api", ["messages", "gemini"])
def test_a_history_from_elsewhere_is_made_acceptable(api):
    garbled = RequestedCall("functions.look:0", "lo ok", "{oops", None)
    foreign = {"reasoning_content": "secret", "output": [{"type": "reasoning"}]}
    history = [
        HELLO,
        Message("assistant", " "),
        Message("system", "Hurry."),
        Message("assistant", "", calls=(garbled,), echo=foreign),
        Message("user", "Well?"),
        Message("tool", "No such tool.", call_id=garbled.id, is_error=True),
    ]
    body = body_of(api, Request(history, LOOK))
    check_request(api, body)
    assert "secret" not in json.dumps(body)
    if api == "messages":
        _, [use], [result, _] = (turn["content"] for turn in body["messages"])
        assert use == {"type": "tool_use", "id": "functions_look_0", "name": "lo_ok", "input": {}}
        assert (result["tool_use_id"], result["is_error"]) == (use["id"], True)
    else:
        _, [use], [result, _] = (turn["parts"] for turn in body["contents"])
        assert use["thoughtSignature"] == "skip_thought_signature_validator"
        assert result["functionResponse"] == {
            "name": "lo_ok",
            "response": {"error": "No such tool."},
        }


@pytest.mark.parametrize(
    "params",
    [
        {"n": 5, "max_tokens": 900},
        {"extra_body": {"n": 5, "max_completion_tokens": 900}},
        {"generationConfig": {"candidateCount": 5, "maxOutputTokens": 900}},
        {"generation_config": {"candidate_count": 5, "max_output_tokens": 900}},
    ],
)
def test_a_caller_cannot_ask_gemini_for_more_than_the_budget_allows(params):
    body = body_of("gemini", Request([HELLO], params=params), max_output_tokens=100)
    assert body["generationConfig"] == {"maxOutputTokens": 100}


def test_geminis_settings_find_their_places():
    params = {"temperature": 0, "top_p": 0.5, "service_tier": "flex"}
    params["thinkingConfig"] = {"thinkingBudget": 0}
    body = body_of("gemini", Request([HELLO], stop=["END"]), params=params)
    check_request("gemini", body)
    assert body["serviceTier"] == "flex"
    assert body["generationConfig"] == {
        "temperature": 0,
        "topP": 0.5,
        "thinkingConfig": {"thinkingBudget": 0},
        "stopSequences": ["END"],
    }


def test_usage_is_added_up_as_each_provider_splits_it():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 700, "cache_creation_input_tokens": 30}
    usage |= {"output_tokens": 9, "output_tokens_details": {"thinking_tokens": 4}}
    assert WIRES["messages"].usage({"usage": usage}) == Usage(735, 9, 700, 30, 4)
    counts = {"promptTokenCount": 735, "cachedContentTokenCount": 700, "thoughtsTokenCount": 4}
    assert WIRES["gemini"].usage({"usageMetadata": counts}) == Usage(735, 4, 700, None, 4)


def anthropic_error(status, kind, message="No.", **fields):
    return raw({"type": "error", "error": {"type": kind, "message": message, **fields}}, status)


def gemini_error(status, kind, message="No.", **detail):
    error = {"code": status, "status": kind, "message": message, "details": [detail]}
    return raw({"error": error}, status)


def out_of_quota(period):
    violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]
    return gemini_error(429, "RESOURCE_EXHAUSTED", violations=violations, retryDelay="0.01s")


SPEND_CAP = {"error_code": "enforced_spend_limit_reached"}
TOO_MANY_TOKENS = "The input token count (9) exceeds the maximum number of tokens allowed (8)."


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("api", "reply", "outcome"),
    [
        ("messages", anthropic_error(529, "overloaded_error"), "passed"),
        ("messages", anthropic_error(402, "billing_error"), "pending"),
        ("messages", anthropic_error(429, "rate_limit_error", details=SPEND_CAP), "pending"),
        ("messages", anthropic_error(401, "authentication_error"), "pending"),
        ("messages", anthropic_error(400, "invalid_request_error"), "error"),
        (
            "messages",
            anthropic_error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8"),
            "unsupported",
        ),
        ("gemini", out_of_quota("Minute"), "passed"),
        ("gemini", out_of_quota("Day"), "pending"),
        ("gemini", gemini_error(400, "INVALID_ARGUMENT", reason="API_KEY_INVALID"), "pending"),
        ("gemini", gemini_error(400, "INVALID_ARGUMENT", TOO_MANY_TOKENS), "unsupported"),
        ("gemini", text("", finish_reason="MISSING_THOUGHT_SIGNATURE"), "error"),
        ("gemini", text("", finish_reason="PUP_LIMITED_DISABLED"), "pending"),
    ],
)
def test_errors_in_each_providers_own_form(sweep, api, reply, outcome):
    sweep.script(reply, None)
    assert [found for found, _ in sweep.run(model={"api": api})] == [outcome]
