"""Which protocol a spec gets, and which params and tools are refused before any call."""

import json
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from sweepbench.errors import InputError
from sweepbench.integrations.bfcl.schema import json_schema
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import PRESETS
from tests.support.provider import DOMAIN, write_sweep

ANTHROPIC = "https://api.anthropic.com/v1"
GOOGLE = "https://generativelanguage.googleapis.com/v1beta"
MANTLE = "https://bedrock-mantle.eu-west-1.api.aws"


class _Nowhere:
    def model(self, name="mock"):
        return f"sim/{name}"


def study_of(folder, model, **settings):
    path = write_sweep(folder, _Nowhere(), 1, models=[{"model": "m", **model}], **settings)
    return load_study(str(path), Overrides())


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("provider", "written", "api", "base_url", "has_notice"),
    [
        ("anthropic", {}, "messages", ANTHROPIC, False),
        ("anthropic", {"base_url": f"{ANTHROPIC}/"}, "messages", ANTHROPIC, False),
        ("anthropic", {"params": {"temperature": 0}}, "messages", ANTHROPIC, False),
        ("anthropic", {"params": {"seed": 1}}, "chat", ANTHROPIC, True),
        ("anthropic", {"params": {"extra_body": {}}}, "chat", ANTHROPIC, True),
        ("anthropic", {"api": "chat"}, "chat", ANTHROPIC, False),
        ("gemini", {}, "gemini", GOOGLE, False),
        ("gemini", {"api": "chat"}, "chat", f"{GOOGLE}/openai", False),
        ("gemini", {"base_url": f"{GOOGLE}/openai/"}, "chat", f"{GOOGLE}/openai", True),
        ("gemini", {"params": {"reasoning_effort": "low"}}, "chat", f"{GOOGLE}/openai", True),
        ("bedrock", {"base_url": f"{MANTLE}/anthropic/v1"}, "messages", None, False),
        ("bedrock", {"base_url": f"{MANTLE}/v1"}, "chat", None, True),
    ],
)
def test_a_preset_uses_its_own_protocol_unless_the_spec_is_for_another(
    tmp_path, provider, written, api, base_url, has_notice
):
    study = study_of(tmp_path, {"provider": provider, **written})
    [model] = study.spec.models
    assert (model.api, model.base_url) == (api, base_url or written["base_url"])
    assert model.api_key_env == PRESETS[provider].api_key_env
    assert any("compatible layer" in notice for notice in study.notices) == has_notice


@pytest.mark.parametrize(
    ("cached", "params", "has_notice"),
    [({}, {}, True), ({"cached_input": 0.3}, {}, False), ({}, {"cache_control": None}, False)],
)
def test_a_price_that_leaves_out_the_cache_gets_a_notice(tmp_path, cached, params, has_notice):
    price = {"input": 3, "output": 15} | cached
    study = study_of(tmp_path, {"provider": "anthropic", "price": price, "params": params})
    assert any("Add `cached_input`" in notice for notice in study.notices) == has_notice


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_a_sweep_that_began_on_chat_is_told_how_to_stay_on_it(sweep, monkeypatch, provider):
    address = sweep.provider.url + "/openai" * (provider == "gemini")
    monkeypatch.setitem(PRESETS, provider, replace(PRESETS[provider], base_url=address))
    monkeypatch.setenv(PRESETS[provider].api_key_env, "made-up-0123456789")
    model, judge = ({"provider": provider, "model": name} for name in ("agent", "judge"))
    as_chat = {"api": "chat"}
    sweep.run(models=[model | as_chat], judged=True, judge=judge | as_chat)

    with pytest.raises(InputError, match="which `api: chat` prevents"):
        sweep.submit(2, models=[model], judged=True, judge=judge)
    outcomes = sweep.run(2, models=[model | as_chat], judged=True, judge=judge | as_chat)
    assert outcomes == [("passed", None)] * 2
    assert {request.api for request in sweep.provider.requests} == {"chat"}


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"params": {"temperature": [0, 0.7]}}, "`axes`, as `params.temperature: [0, 0.7]`"),
        ({"params": {"reasoning": {"effort": ["low"]}}}, '`params.reasoning.effort: ["low"]`'),
        ({"params": {"stream": True}}, "`stream: true` beside `params`"),
        ({"api": "messages", "params": {"seed": 1}}, "`api: messages` has no such setting"),
        ({"api": "responses", "params": {"seed": 1}}, "`api: responses` has no such setting"),
        (
            {"max_output_tokens": 2000, "params": {"thinking": {"budget_tokens": 2000}}},
            "must be below max_output_tokens, 2000",
        ),
        ({"api": "gemini", "params": {"generationConfig": {"candidateCount": 2}}}, "`repeats`"),
    ],
)
def test_params_that_cannot_mean_what_they_say_are_refused(tmp_path, model, message):
    with pytest.raises(InputError) as refused:
        study_of(tmp_path, {"provider": "vllm", **model})
    assert message in str(refused.value)


def test_params_that_really_are_lists_are_kept(tmp_path):
    params = {"stop": ["a", "b"], "include": ["x"], "provider": {"order": ["a"]}, "models": ["m"]}
    assert (
        study_of(tmp_path, {"provider": "openrouter", "params": params}).spec.models[0].params
        == params
    )


def with_tool(name="odd", **parameters):
    tool = {"name": name, "parameters": {"type": "object", **parameters}, "returns": 1}
    return {"tools": [*DOMAIN["tools"], tool]}


EITHER = with_tool(properties={"a": {}, "b": {}}, anyOf=[{"required": ["a"]}, {"required": ["b"]}])


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("provider", "domain", "words"),
    [
        ("anthropic", EITHER, ["odd", "`anyOf`", "Anthropic"]),
        ("openai", EITHER, ["odd", "`anyOf`", "OpenAI"]),
        ("anthropic", with_tool(properties={"ids[]": {}}), ["odd", "'ids[]'", "Anthropic"]),
        ("gemini", with_tool("3d", properties={}), ["3d", "`name`", "Gemini"]),
    ],
)
def test_plan_names_the_tool_that_a_provider_would_refuse(tmp_path, provider, domain, words):
    with pytest.raises(InputError) as refused:
        make_plan(study_of(tmp_path, {"provider": provider}, domain=domain))
    assert all(word in str(refused.value) for word in [*words, "stock"])
    assert make_plan(study_of(tmp_path, {"provider": "vllm"}, domain=domain)).jobs
    in_text = study_of(tmp_path, {"provider": provider}, domain=domain, agents=["text_react"])
    assert make_plan(in_text).jobs


@pytest.mark.slow
def test_every_provider_takes_the_bundled_domains():
    names = [f"{name}/m" for name in ("anthropic", "gemini", "openai", "groq")]
    assert make_plan(load_study("overload", Overrides(models=names, judge=names[0]))).jobs


NO_ARGUMENTS = {"type": "object", "properties": {}, "required": []}
BARE_ARRAY = {"type": "object", "properties": {"type": {"type": "array", "default": []}}}
UNION = {
    "type": "object",
    "allOf": [{"properties": {"a": {"type": "integer"}}, "required": ["a"]}, {"required": ["b"]}],
}


def as_sent(provider, schema):
    model = ModelSpec(name="m", model="m", provider=provider)
    tools = ToolSet([{"type": "function", "function": {"name": "f", "parameters": schema}}])
    body = json.loads(wire_for(model).encode(model, Request([Message("user", "Hi.")], tools)))
    return body["tools"][0]["function"]["parameters"]


@pytest.mark.parametrize(
    ("provider", "schema", "keyword"),
    [
        ("groq", NO_ARGUMENTS, "required"),
        ("openai", BARE_ARRAY, "items"),
        ("anthropic", UNION, "allOf"),
    ],
)
def test_a_schema_is_mended_only_for_the_provider_that_refuses_it(provider, schema, keyword):
    mended = as_sent(provider, schema)
    assert (keyword in json.dumps(mended)) != (keyword in json.dumps(schema))
    for value in ({}, {"a": 1}, {"a": 1, "b": 1}, {"a": "", "b": 1}, {"type": [1]}, {"type": 1}):
        verdicts = {Draft202012Validator(each).is_valid(value) for each in (schema, mended)}
        assert len(verdicts) == 1
    assert as_sent("vllm", schema) == as_sent(None, schema) == schema


def test_the_bfcl_import_writes_no_empty_required():
    assert json_schema(NO_ARGUMENTS | {"type": "dict"}) == {"type": "object", "properties": {}}
