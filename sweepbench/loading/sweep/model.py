"""Reads a model, from the `provider/model` shorthand or in full."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from sweepbench.diagnostics import Place, close_names, listing, looks_like_key, problem_count, shown
from sweepbench.loading.fields import as_text, check_headers, check_name, read_valid_fields
from sweepbench.spec.model import PROVIDER_ALIASES, ModelSpec
from sweepbench.spec.providers import PARAMS_WITHOUT_COUNTERPART, PRESETS, SIMULATOR, Api

_REAL_MODEL = re.compile(
    r"(?<![a-z0-9])(?:(?:chat)?gpt|claude|gemini|gemma|(?:code|tiny)?llama|qwen|qwq|m[ia]\w*stral"
    r"|mixtral|codestral|devstral|deepseek|grok|kimi|glm|sonnet|opus|haiku|command-[ra]|smollm"
    r"|nemotron|phi-?\d+|o[134](?!\d))(?![a-z])"
)
_SECRET_FIELD = re.compile(
    r"(?i)(?:[\w-]+[-_])?api[-_]?key|key|secret|password|authorization|(?:access|auth|api)[-_]token"
)
_KEY_FIX = "Put the key in an environment variable, and give that variable's name as api_key_env."
_CAP_FIX = "Set max_output_tokens on the model, which is sent under the provider's own name."
_OWNED_PARAMS = {
    "model": "Set `model` beside `params`.",
    **dict.fromkeys(
        ("messages", "input", "contents"), "The messages come from the task. Remove it."
    ),
    **dict.fromkeys(("tools", "functions"), "The tools come from the domains. Remove it."),
    **dict.fromkeys(("stream", "stream_options"), "Write `stream: true` beside `params`."),
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens"), _CAP_FIX),
    **dict.fromkeys(("max_new_tokens", "num_predict", "n_predict", "maxOutputTokens"), _CAP_FIX),
}
# A list here is meant as several values to try. Others, such as `stop`, really are lists.
_SINGLE_VALUED = frozenset(
    {"temperature", "top_p", "top_k", "min_p", "typical_p", "topP", "topK", "seed", "random_seed"}
    | {"presence_penalty", "frequency_penalty", "repetition_penalty", "repeat_penalty"}
    | {"reasoning_effort", "reasoning", "effort", "thinking", "budget_tokens", "enable_thinking"}
    | {"thinkingConfig", "thinkingLevel", "thinkingBudget", "thinking_level", "thinking_budget"}
    | {"verbosity", "service_tier", "speed", "tool_choice", "parallel_tool_calls", "logprobs"}
    | {"top_logprobs", "store", "response_format", "output_config", "generationConfig"}
)
# Params that hold more params.
_NESTED = frozenset(
    {"extra_body", "reasoning", "thinking", "output_config", "chat_template_kwargs", "options"}
    | {"generationConfig", "generation_config", "thinkingConfig", "thinking_config"}
)
# The native wires translate these, but a spec that has them was written for Chat Completions.
_CHAT_PARAMS = {"extra_body", "reasoning_effort", "response_format", "stop", "parallel_tool_calls"}
_REQUEST_PARAMS = {"temperature", "top_p", "seed", "reasoning_effort", "max_tokens"}


def read_model_at(value: Any, place: Place) -> ModelSpec | None:
    before = problem_count()
    if isinstance(value, str):
        value = _expand_shorthand(value.strip(), place)
    elif not isinstance(value, dict):
        place.report(f"found {shown(value)}. Write provider/model, or a mapping.")
    if problem_count() > before:
        return None
    if len(value) == 1 and "/" in (key := next(iter(value))):
        place.report(f"{shown(key)} is followed by `: `. Remove the space or the colon.")
        return None

    refuse_keys({k: v for k, v in value.items() if k != "headers"}, place)
    fields = {k: v for k, v in value.items() if v is not None and not _SECRET_FIELD.fullmatch(k)}
    for key in sorted(_REQUEST_PARAMS & fields.keys()):
        fix = _OWNED_PARAMS.get(key, "Move it under `params`.")
        (place / key).report(f"there is no such key. {fix}")
        del fields[key]
    _fill_in_names(fields, place)
    model = read_valid_fields(ModelSpec, fields, {"name": "?", "model": "?"}, place)
    check_name(model.name, place / "name")
    if model.model != model.name:
        check_name(model.model, place / "model")
    check_params_of(model, model.params, place / "params")
    if model.api_key_env is not None:
        _check_key_variable(model.api_key_env, place / "api_key_env")
    check_headers(model.headers, place / "headers")
    if model.limits.group is not None:
        check_name(model.limits.group, place / "limits" / "group")
    if model.base_url is not None and (what := _url_problem(model.base_url)):
        (place / "base_url").report(what)
    if model.provider is not None and model.provider not in PRESETS:
        _report_unknown_provider(model.provider, place / "provider")
        return None
    _check_simulation(model, place)
    if not (model.simulated or "base_url" in fields or model.preset.base_url):
        _report_no_endpoint(model, place)
    if problem_count() > before:
        return None
    model = _with_protocol(model, place)
    _check_cached_price(model, place / "price")
    return _with_preset(model, place)


def check_params_of(model: ModelSpec, params: Mapping[str, Any], place: Place) -> None:
    """Check request parameters, the model's own or an axis's, that would be sent to this model."""
    _check_params(params, place)
    _check_lists(params, "params", place)
    thinking, cap = params.get("thinking"), model.max_output_tokens
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    if cap and isinstance(budget, int) and budget >= cap:
        what = f"it must be below max_output_tokens, {cap}, which covers the thinking too."
        (place / "thinking" / "budget_tokens").report(f"{what} Raise that cap.")
    for key in sorted(params.keys() & PARAMS_WITHOUT_COUNTERPART.get(model.api, ())):
        what = f"`api: {model.api}` has no such setting. Remove it, or write `api: chat`."
        (place / key).report(what)


def _expand_shorthand(text: str, place: Place) -> dict[str, Any]:
    provider, _, model = text.partition("/")
    if text == SIMULATOR:
        return {"provider": SIMULATOR}
    if "://" in text:
        place.report("an address is not a model. Write {model: ..., base_url: ...}.")
    elif not (provider and model):
        what = f"{shown(text)} is not of the form provider/model, such as ollama/qwen3:8b."
        place.report(f"{what} The providers are {listing(PRESETS)}.")
    elif _provider(provider) not in PRESETS:
        _report_unknown_provider(provider, place)
    return {"name": text, "provider": provider, "model": model}


def _provider(written: str) -> str:
    return PROVIDER_ALIASES.get(written.lower(), written.lower())


def _fill_in_names(fields: dict[str, Any], place: Place) -> None:
    """Fill in whichever of the name and the model's id follows from the rest."""
    if isinstance(fields.get("provider"), str):
        fields["provider"] = _provider(fields["provider"])
    provider, model = fields.get("provider"), as_text(fields.get("model"), place / "model")
    if model is not None:
        fields.setdefault("name", f"{provider}/{model}" if provider else model)
    elif provider == SIMULATOR:
        fields["model"] = as_text(fields.setdefault("name", SIMULATOR), place / "name")
    else:
        place.report("`model` is missing. Add the provider's id for the model.")


def _report_unknown_provider(provider: str, place: Place) -> None:
    place.report(
        f"there is no provider {shown(provider)}.{close_names(provider, PRESETS)} The providers are"
        f" {listing(PRESETS)}; for any other, write {{model: ..., base_url: ...}}."
    )


def _report_no_endpoint(model: ModelSpec, place: Place) -> None:
    provider, _, rest = model.model.partition("/")
    if model.provider == "bedrock":
        fix = "Add your region's base_url, such as https://bedrock-mantle.us-east-1.api.aws/anthropic/v1."
    elif model.provider:
        fix = f"Each {model.provider} resource has its own address, so add base_url."
    elif rest and provider in PRESETS:
        fix = f"Write `provider: {provider}` and give {shown(rest)} as the model."
    else:
        fix = f"Add base_url, or one of the providers {listing(PRESETS)}."
    place.report(f"{shown(model.name)} has no endpoint. {fix}")


def refuse_keys(fields: Mapping[str, Any], place: Place) -> None:
    for key, value in fields.items():
        if isinstance(value, dict):
            refuse_keys(value, place / key)
        elif value is not None and _SECRET_FIELD.fullmatch(key):
            (place / key).report(f"a spec is stored, so it must not hold a key. {_KEY_FIX}")


def _check_key_variable(variable: str, place: Place) -> None:
    if re.fullmatch(r"\$\{?[A-Z_][A-Z0-9_]*\}?", variable):
        place.report("give the variable's name alone, without the $ or braces.")
    elif looks_like_key(variable) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable):
        place.report(f"this looks like a key, not a variable's name. {_KEY_FIX}")


def _check_params(params: Mapping[str, Any], place: Place) -> None:
    for key, value in params.items():
        if key in _OWNED_PARAMS:
            (place / key).report(f"sweepbench sets this itself. {_OWNED_PARAMS[key]}")
        elif key in ("n", "candidateCount", "candidate_count") and value != 1:
            (place / key).report("only one reply is read. Use `repeats` for more samples.")
        elif key in ("extra_body", "generationConfig") and isinstance(value, dict):
            _check_params(value, place / key)


def _check_lists(params: Mapping[str, Any], name: str, place: Place) -> None:
    for key, value in params.items():
        if key in _SINGLE_VALUED and isinstance(value, list):
            (place / key).report(
                "this takes one value, and the list would be sent as it is. To try each value, "
                f"move it to the spec's `axes`, as `{name}.{key}: {json.dumps(value)}`."
            )
        elif key in _NESTED and isinstance(value, dict):
            _check_lists(value, f"{name}.{key}", place / key)


def _url_problem(url: str) -> str | None:
    """The address is never quoted, since any part of a malformed one may be a password."""
    expected = "it must be an address such as https://llm.example.com/v1."
    if "@" in url:
        return f"the address holds credentials, and a spec is stored. {_KEY_FIX}"
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return f"{expected} Start it with http:// or https:// and a host."
    except ValueError:
        return f"{expected} Check its host and port."
    if parts.query or parts.fragment:
        return f"the address must end before any ? or #. If that part holds a key: {_KEY_FIX}"
    if not url.isprintable() or " " in url:
        return f"{expected} Remove its spaces and control characters."
    if ending := re.search(r"/(?:chat/completions|responses|messages)/?$", parts.path):
        return f"{ending[0]} is added to each request. Remove it from the address."
    return None


def _check_simulation(model: ModelSpec, place: Place) -> None:
    real = next((n for n in (model.name, model.model) if _REAL_MODEL.search(n.lower())), None)
    if not model.simulated:
        if "simulate" in model.model_fields_set:
            what = "only a simulated model takes this. Remove it, or write `provider: sim`."
            (place / "simulate").report(what)
    elif real:
        what = f"{shown(real)} names a real model, and simulated results must not pass for its own."
        place.report(f"{what} Use a name such as sim/steady.")
    elif model.api != "chat":
        (place / "api").report("the simulator speaks only `chat`. Remove this key.")


def _check_cached_price(model: ModelSpec, place: Place) -> None:
    is_cached = model.api == "messages" and model.params.get("cache_control", True)
    if is_cached and model.price and model.price.input and model.price.cached_input is None:
        place.notice(
            f"most of the input of {model.name} will be read from the prompt cache, and would be "
            "counted at the full price, which may be ten times the real one. Add `cached_input`."
        )


def _with_protocol(model: ModelSpec, place: Place) -> ModelSpec:
    """A spec that names no `api` gets its provider's own, unless it was written for another."""
    native = model.preset.native_api
    if native is None or "api" in model.model_fields_set:
        return model
    if cause := _reason_for_chat(model, native):
        place.notice(
            f"{model.name} is called through the OpenAI-compatible layer, because of {cause}. "
            f"Write `api: {native}` for the provider's own API, or `api: chat` to stay."
        )
        return model
    return model.model_copy(update={"api": native})


def _reason_for_chat(model: ModelSpec, native: Api) -> str | None:
    if params := model.params.keys() & (_CHAT_PARAMS | PARAMS_WITHOUT_COUNTERPART[native]):
        return f"{listing(sorted(params))} in its params"
    own = model.model_copy(update={"api": native}).preset.base_url
    address = (model.base_url or own or "").rstrip("/")
    ending = "/v1beta" if native == "gemini" else "/anthropic/v1"
    # Any other address may be a proxy that speaks only Chat Completions.
    is_native = address.endswith(ending) and model.provider != "anthropic"
    return None if address == own or is_native else "its base_url"


def _with_preset(model: ModelSpec, place: Place) -> ModelSpec:
    preset = model.preset
    base_url = model.base_url.rstrip("/") if model.base_url else preset.base_url
    variable = model.api_key_env
    if variable is None and preset.api_key_env:
        if preset.base_url in (None, base_url):
            variable = preset.api_key_env
        else:
            what = f"{preset.api_key_env} goes only to {preset.base_url}, so no key is sent here."
            (place / "base_url").notice(f"{what} To send one, set api_key_env.")
    max_tools = preset.max_tools if model.max_tools is None else model.max_tools
    update = {"base_url": base_url, "api_key_env": variable, "max_tools": max_tools}
    return model.model_copy(update=update)
