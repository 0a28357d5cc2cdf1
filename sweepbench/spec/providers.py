"""Provider presets: where each one answers, which key it takes and how it differs."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

Api = Literal["chat", "responses", "messages", "gemini"]


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A provider as Chat Completions sees it. `preset_on` gives it for another protocol."""

    base_url: str | None = None
    api_key_env: str | None = None
    # The provider's own protocol, which a spec that names none gets.
    native_api: Api | None = None
    max_tools: int | None = None
    # Whose rules a tool's schema must follow; see protocols/common/tool_schemas.py.
    schema_dialect: str | None = None
    # The provider's id in genai-prices.
    price_list: str | None = None
    free: bool = False
    key_header: str = "Authorization"
    output_cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    judge_by: Literal["function", "response_format"] = "function"
    # False where x-ratelimit-limit-requests counts a day, not a minute.
    request_header_is_per_minute: bool = True
    accepts_message_names: bool = True
    # Whether it serves OpenAI's own models, which take more than most servers of their protocols.
    is_openais: bool = False
    seed_field: Literal["seed", "random_seed"] = "seed"
    # False where reasoning models refuse a request that has `stop`.
    accepts_stop: bool = True
    # False where a stream has its usage unasked, and asking is an error.
    accepts_stream_options: bool = True
    # What a call takes from the token limit: some providers count the output cap, used or not.
    limit_counts: Literal["usage", "usage_or_cap", "input_and_cap"] = "usage"


SIMULATOR = "sim"
# The servers that users run themselves, each with the port on which it listens by default.
LOCAL_PORTS = {"ollama": 11434, "vllm": 8000, "llamacpp": 8080, "lmstudio": 1234}

# What a model with a base_url and no provider gets.
COMPATIBLE = Preset()

PRESETS = {
    "openai": Preset(
        base_url="https://api.openai.com/v1",
        api_key_env="OPENAI_API_KEY",
        max_tools=128,
        price_list="openai",
        is_openais=True,
        output_cap_field="max_completion_tokens",
        judge_by="response_format",
        limit_counts="usage_or_cap",
        schema_dialect="openai",
        accepts_stop=False,
    ),
    # Each Azure resource has its own address, so the spec gives base_url.
    "azure": Preset(
        api_key_env="AZURE_OPENAI_API_KEY",
        max_tools=128,
        key_header="api-key",
        is_openais=True,
        output_cap_field="max_completion_tokens",
        limit_counts="input_and_cap",
        schema_dialect="openai",
        accepts_stop=False,
    ),
    "anthropic": Preset(
        base_url="https://api.anthropic.com/v1",
        api_key_env="ANTHROPIC_API_KEY",
        native_api="messages",
        price_list="anthropic",
        schema_dialect="anthropic",
    ),
    "gemini": Preset(
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        api_key_env="GEMINI_API_KEY",
        max_tools=512,
        native_api="gemini",
        price_list="google",
        schema_dialect="gemini",
    ),
    # Each region has its own addresses, one for Claude and one for the other models.
    "bedrock": Preset(
        api_key_env="AWS_BEARER_TOKEN_BEDROCK", native_api="messages", price_list="aws"
    ),
    "deepseek": Preset(
        base_url="https://api.deepseek.com/v1",
        api_key_env="DEEPSEEK_API_KEY",
        max_tools=128,
        price_list="deepseek",
    ),
    "mistral": Preset(
        base_url="https://api.mistral.ai/v1",
        api_key_env="MISTRAL_API_KEY",
        price_list="mistral",
        seed_field="random_seed",
        judge_by="response_format",
        accepts_message_names=False,
        accepts_stream_options=False,
    ),
    "xai": Preset(
        base_url="https://api.x.ai/v1",
        api_key_env="XAI_API_KEY",
        price_list="x-ai",
        judge_by="response_format",
        accepts_stop=False,
    ),
    "openrouter": Preset(
        base_url="https://openrouter.ai/api/v1",
        api_key_env="OPENROUTER_API_KEY",
        price_list="openrouter",
    ),
    "groq": Preset(
        base_url="https://api.groq.com/openai/v1",
        api_key_env="GROQ_API_KEY",
        max_tools=128,
        price_list="groq",
        output_cap_field="max_completion_tokens",
        request_header_is_per_minute=False,
        accepts_message_names=False,
        schema_dialect="groq",
    ),
    **{
        name: Preset(base_url=f"http://127.0.0.1:{port}/v1", free=True, judge_by="response_format")
        for name, port in LOCAL_PORTS.items()
    },
    SIMULATOR: Preset(free=True),
}

_OPENAI_ONLY = frozenset(
    {"user", "store", "logit_bias", "logprobs", "top_logprobs", "verbosity", "prediction"}
    | {"modalities", "audio", "reasoning", "include", "truncation", "safety_identifier"}
    | {"prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "web_search_options"}
)
_CHAT_SAMPLING = frozenset({"seed", "presence_penalty", "frequency_penalty"})
# Settings of Chat Completions and its servers that another protocol has nothing for.
PARAMS_WITHOUT_COUNTERPART: dict[Api, frozenset[str]] = {
    "responses": _CHAT_SAMPLING | {"top_k"},
    "messages": _OPENAI_ONLY | _CHAT_SAMPLING,
    "gemini": _OPENAI_ONLY | {"parallel_tool_calls", "metadata"},
}


@cache
def preset_on(preset: Preset, api: Api) -> Preset:
    if api in ("chat", "responses"):
        return preset
    return replace(
        preset,
        # Gemini's compatibility layer lies under its own address.
        base_url=preset.base_url and preset.base_url.removesuffix("/openai"),
        # Claude on Azure takes its key under Anthropic's name for the header.
        key_header="x-api-key" if preset.key_header == "api-key" else preset.key_header,
        # Newer Claude models refuse a forced tool call.
        judge_by="response_format",
        # A local server speaks the protocol without its maker's rules for schemas.
        schema_dialect=None if preset.free else "anthropic" if api == "messages" else "gemini",
    )
