import pytest

from sweepbench.errors import InputError
from sweepbench.loading.load import read_model
from tests.support.spec_folder import spec_folder  # noqa: F401

URL = "https://llm.example.com/v1"
SECRET = "sk-" + "made0up1for2this3test4only5"


def refusal(value):
    with pytest.raises(InputError) as caught:
        read_model(value, "here")
    return str(caught.value)


@pytest.mark.parametrize(
    ("value", "name", "provider", "model"),
    [
        ("openrouter/acme/big:free", "openrouter/acme/big:free", "openrouter", "acme/big:free"),
        ("llama.cpp/small", "llama.cpp/small", "llamacpp", "small"),
        ({"provider": "llama-cpp", "model": "small"}, "llamacpp/small", "llamacpp", "small"),
        ({"model": "m", "base_url": URL}, "m", None, "m"),
        ("sim/steady", "sim/steady", "sim", "steady"),
        ("sim/philosopher", "sim/philosopher", "sim", "philosopher"),
        ({"name": "dry", "provider": "sim"}, "dry", "sim", "dry"),
    ],
)
def test_names(value, name, provider, model):
    read = read_model(value, "here")
    assert (read.name, read.provider, read.model) == (name, provider, model)


def test_the_preset_fills_what_is_left_out():
    model = read_model("openai/m", "here")
    assert (model.api_key_env, model.max_tools) == ("OPENAI_API_KEY", 128)
    assert model.base_url == model.preset.base_url
    assert read_model({"provider": "openai", "model": "m", "max_tools": 0}, "here").max_tools == 0


def test_a_key_goes_only_to_the_endpoint_it_was_named_for(folder):
    preset_url = read_model("openai/m", "here").base_url
    folder.spec(
        models=[
            {"provider": "openai", "model": "elsewhere", "base_url": URL},
            {"provider": "openai", "model": "named", "base_url": URL, "api_key_env": "MINE"},
            {"provider": "openai", "model": "same", "base_url": f"{preset_url}/"},
            {"provider": "azure", "model": "m", "base_url": URL},
            {"model": "m", "base_url": URL},
        ],
        judge="m",
    )
    study = folder.load()
    variables = [model.api_key_env for model in study.spec.models]
    assert variables == [None, "MINE", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", None]
    [notice] = study.notices
    assert "models[0].base_url: OPENAI_API_KEY goes only to" in notice


@pytest.mark.parametrize(
    "change",
    [
        {"api_key": SECRET},
        {"OPENAI_API_KEY": SECRET},
        {"api_key_env": SECRET},
        {"api_key_env": "a1" * 16},
        {"api_key_env": [SECRET]},
        {"base_url": f"https://me:{SECRET}@llm.example.com/v1"},
        {"base_url": f"https://me:pa/{SECRET}@llm.example.com/v1"},
        {"base_url": f"https://me:123/{SECRET}@llm.example.com/v1"},
        {"base_url": f"{URL}?key={SECRET}"},
        {"params": {"extra_headers": {"Authorization": f"Bearer {SECRET}"}}},
        {"params": {"extra_headers": {"x-goog-api-key": SECRET}}},
        {"provider": SECRET},
        {"limits": SECRET},
    ],
)
def test_secrets_are_refused_and_never_echoed(change):
    message = refusal({"name": "n", "model": "m", "base_url": URL} | change)
    assert message.startswith("here: ")
    assert SECRET not in message
    assert "a1a1" not in message


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("qwen3", "not of the form provider/model"),
        ("opnai/m", "Did you mean 'openai'"),
        ("azure/m", "add base_url"),
        ({"model": "openai/m"}, "Write `provider: openai`"),
        ({"provider": "openai"}, "`model` is missing"),
        ({"ollama/qwen3": "8b"}, "Remove the space"),
        ({"model": "m", "base_url": "localhost:8000"}, "Start it with http://"),
        ({"model": "m", "base_url": f"{URL}/chat/completions"}, "Remove it from the address"),
        ({"model": "m", "base_url": URL, "api_key_env": "${KEY}"}, "without the $"),
        ({"model": "m", "base_url": URL, "simulate": {}}, "only a simulated model"),
        ({"provider": "sim", "params": {"max_tokens": 9}}, "Set max_output_tokens"),
        (
            {"provider": "sim", "params": {"extra_body": {"stream": True}}},
            "Write `stream: true` beside",
        ),
        ({"provider": "sim", "params": {"tools": []}}, "come from the domains"),
        ({"provider": "sim", "params": {"n": 2}}, "Use `repeats`"),
        ({"provider": "sim", "temperature": 0}, "under `params`"),
        ({"provider": "sim", "limits": {"concurent": 2}}, "Did you mean 'concurrent'?"),
        ({"provider": "sim", "price": {"input": 1}}, "price.output: this key is required"),
        ({"provider": "sim", "name": "dry", "model": "Qwen3"}, "names a real model"),
        *((f"sim/{name}", "names a real model") for name in ("gpt-4o", "my-claude", "o3-mini")),
    ],
)
def test_refused(value, message):
    assert message in refusal(value)


def test_a_simulated_judge_of_a_real_model_gets_a_notice(folder):
    [notice] = folder.load(models=("ollama/small",)).notices
    assert "the judge is simulated" in notice
