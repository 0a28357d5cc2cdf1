"""What each preset puts on the wire, with its address turned to loopback."""

from dataclasses import replace

import pytest

from sweepbench.broker import redis_client
from sweepbench.llm.limits.pressure import keys_of
from sweepbench.spec.providers import PRESETS, SIMULATOR
from tests.support.provider import Provider, well_behaved
from tests.support.replies import call, calls, error, text

PASSED = [("passed", None)]
BEARER = "authorization"
# The key's variable and header, the output cap's field, and whether verdicts come by function.
WIRE = {
    "openai": ("OPENAI_API_KEY", BEARER, "max_completion_tokens", False),
    "azure": ("AZURE_OPENAI_API_KEY", "api-key", "max_completion_tokens", True),
    "anthropic": ("ANTHROPIC_API_KEY", BEARER, "max_tokens", True),
    "gemini": ("GEMINI_API_KEY", BEARER, "max_tokens", True),
    "openrouter": ("OPENROUTER_API_KEY", BEARER, "max_tokens", True),
    "groq": ("GROQ_API_KEY", BEARER, "max_completion_tokens", True),
    "ollama": (None, None, "max_tokens", False),
    "vllm": (None, None, "max_tokens", False),
    "llamacpp": (None, None, "max_tokens", False),
    "lmstudio": (None, None, "max_tokens", False),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK", BEARER, "max_tokens", True),
    "deepseek": ("DEEPSEEK_API_KEY", BEARER, "max_tokens", True),
    "mistral": ("MISTRAL_API_KEY", BEARER, "max_tokens", False),
    "xai": ("XAI_API_KEY", BEARER, "max_tokens", False),
}


def key_in(variable):
    return f"made-up-{variable.lower()}-0123456789"


@pytest.fixture(autouse=True)
def _every_key_is_set(monkeypatch):
    for variable in {"OWN_API_KEY", *(wire[0] for wire in WIRE.values())} - {None}:
        monkeypatch.setenv(variable, key_in(variable))


def keys_sent(provider):
    return {
        (name, value)
        for request in provider.requests
        for name, value in request.headers.items()
        if "made-up" in value or name in (BEARER, "api-key")
    }


def test_every_preset_is_covered():
    assert WIRE.keys() == PRESETS.keys() - {SIMULATOR}


@pytest.mark.sample(2)
@pytest.mark.parametrize("name", WIRE)
def test_a_preset_sends_its_own_key_and_only_what_the_spec_names(sweep, monkeypatch, name):
    variable, header, cap_field, by_function = WIRE[name]
    monkeypatch.setitem(PRESETS, name, replace(PRESETS[name], base_url=sweep.provider.url))
    # LangChain would drop this model's temperature, and move it to the Responses API.
    model = {"provider": name, "model": "gpt-5-codex", "api": "chat", "params": {"temperature": 0}}
    assert sweep.run(model=model | {"max_output_tokens": 64}, judged=True, judge="mock") == PASSED

    value = variable and ("Bearer " if header == BEARER else "") + key_in(variable)
    assert keys_sent(sweep.provider) == ({(header, value)} if variable else set())
    assert {request.path for request in sweep.provider.requests} == {"/v1/chat/completions"}
    body = sweep.requests()[0].body
    assert body.keys() == {"model", "messages", "tools", "temperature", cap_field}
    assert (body["model"], body["temperature"], body[cap_field]) == ("gpt-5-codex", 0, 64)
    [judged] = sweep.requests("judge")
    assert ("tools" in judged.body, "response_format" in judged.body) == (
        by_function,
        not by_function,
    )


@pytest.mark.sample(2)
@pytest.mark.parametrize("provider", [None, "openai", "anthropic", "groq"])
def test_a_presets_key_does_not_follow_another_base_url(sweep, provider):
    assert sweep.run(model={"provider": provider}) == PASSED
    assert keys_sent(sweep.provider) == set()


def test_a_named_key_goes_to_its_own_endpoint_alone(sweep, monkeypatch):
    with Provider() as judge, Provider() as decoy:
        for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(variable, decoy.url)
        model = {"api_key_env": "OWN_API_KEY"}
        assert sweep.run(model=model, judged=True, judge=judge.model("judge")) == PASSED
    assert keys_sent(sweep.provider) == {(BEARER, f"Bearer {key_in('OWN_API_KEY')}")}
    assert (keys_sent(judge), decoy.requests) == (set(), [])


@pytest.mark.parametrize(("value", "why"), [("", "is not set"), ("two\nlines", "Paste it again")])
def test_a_key_that_cannot_be_sent_pauses_the_model(sweep, monkeypatch, value, why):
    monkeypatch.setenv("OWN_API_KEY", value)
    assert sweep.run(model={"api_key_env": "OWN_API_KEY"}) == [("pending", None)]
    assert "OWN_API_KEY" in sweep.pauses()["mock"]
    assert why in sweep.pauses()["mock"]
    assert not sweep.provider.requests


def test_a_thought_signature_goes_back_on_its_own_call(sweep):
    signature = {"google": {"thought_signature": "c2lnbmVk"}}

    def gemini(request):
        if request.turn == 0:
            both = ("look_up", "{"), ("look_up", {"item": 1})
            return calls(*both, first_call_fields={"extra_content": signature})
        sent = [made.get("extra_content") for made in request.messages[2]["tool_calls"]]
        return text("3") if sent == [signature, None] else error(400, "Missing signature.")

    sweep.script(gemini)
    assert sweep.run(model={"provider": "gemini"}) == [("failed", "malformed_call")]
    assert [request.status for request in sweep.requests()] == [200, 200]


@pytest.mark.parametrize(
    "reasoning",
    [
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]},
        {"reasoning_content": "Hm."},
    ],
)
def test_reasoning_goes_back_even_after_a_pause(sweep, reasoning):
    first = call("look_up", {"item": 1}, message_fields=reasoning)
    sweep.script(first, error(429, type="insufficient_quota"), None)
    sweep.run()
    assert sweep.run() == PASSED
    _, before, after = sweep.requests()
    assert reasoning.items() <= before.messages[2].items()
    assert after.raw == before.raw


@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_the_responses_api_gets_its_own_fields_and_its_reasoning_back(sweep, provider):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}
    sweep.provider.script = lambda request: replace(well_behaved(request), leading_items=[thought])
    params = {"reasoning_effort": "low", "store": False, "temperature": 1}
    model = {"provider": provider, "api": "responses", "max_output_tokens": 64, "params": params}
    assert sweep.run(model=model, judged=True, judge="mock") == PASSED

    assert {request.path for request in sweep.provider.requests} == {"/v1/responses"}
    fields = dict(sweep.requests()[1].body)
    [tool], (_, _, reasoning, made, result) = fields.pop("tools"), fields.pop("input")
    assert (tool["name"], tool["strict"], reasoning) == ("look_up", False, thought)
    assert (result["type"], result["call_id"]) == ("function_call_output", made["call_id"])
    assert fields == {
        "model": "mock",
        "max_output_tokens": 64,
        "reasoning": {"effort": "low"},
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "temperature": 1,
    }
    forced = {"type": "function", "name": "record_verdicts"} if provider == "azure" else None
    assert sweep.requests("judge")[0].body.get("tool_choice") == forced
    stored = [(call.input_tokens, call.output_tokens) for call in sweep.calls()]
    assert tuple(map(sum, zip(*stored, strict=True))) == sweep.provider.tokens(role="agent")


@pytest.mark.parametrize(
    ("provider", "taken"), [("anthropic", 510), ("openai", 2000), ("azure", 2500)]
)
def test_a_token_limit_is_charged_as_its_provider_charges_it(sweep, provider, taken):
    settings = {"provider": provider, "max_output_tokens": 2000}
    sweep.submit(model=settings)
    sweep.probe()
    sweep.script(text(usage={"prompt_tokens": 500, "completion_tokens": 10}))
    limits = {"tokens_per_minute": 2600, "group": sweep.name}
    sweep.run(model=settings | {"limits": limits})
    with redis_client(sweep.runtime.servers.redis_url) as redis:
        balance = float(redis.hget(keys_of(sweep.name).state, "tokens"))
    # About 40 tokens come back each second.
    assert -taken <= balance < -taken + 400


@pytest.mark.parametrize(("provider", "is_paced"), [("openai", True), ("groq", False)])
def test_a_request_limit_in_headers_is_kept_unless_it_is_for_a_day(sweep, provider, is_paced):
    headers = {"x-ratelimit-limit-requests": "600"}
    sweep.provider.script = lambda request: replace(well_behaved(request), headers=headers)
    assert sweep.run(model={"provider": provider}) == PASSED
    with redis_client(sweep.runtime.servers.redis_url) as redis:
        assert redis.hexists(keys_of(sweep.name).state, "advertised_requests") == is_paced
