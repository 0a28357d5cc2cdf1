"""Provider presets: where each one answers, which key it takes and how it differs."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Preset:
    base_url: str | None = None
    api_key_env: str | None = None
    max_tools: int | None = None
    # The provider's id in genai-prices.
    price_list: str | None = None
    free: bool = False
    key_header: str = "Authorization"
    output_cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    judge_by: Literal["function", "response_format"] = "function"
    # False where x-ratelimit-limit-requests counts a day, not a minute.
    request_header_is_per_minute: bool = True
    accepts_message_names: bool = True
    # What a call takes from the token limit: some providers count the output cap, used or not.
    limit_counts: Literal["usage", "usage_or_cap", "input_and_cap"] = "usage"


SIMULATOR = "sim"

# What a model with a base_url and no provider gets.
COMPATIBLE = Preset()

PRESETS = {
    "openai": Preset(
        base_url="https://api.openai.com/v1",
        api_key_env="OPENAI_API_KEY",
        max_tools=128,
        price_list="openai",
        output_cap_field="max_completion_tokens",
        judge_by="response_format",
        limit_counts="usage_or_cap",
    ),
    # Each Azure resource has its own address, so the spec gives base_url.
    "azure": Preset(
        api_key_env="AZURE_OPENAI_API_KEY",
        max_tools=128,
        key_header="api-key",
        output_cap_field="max_completion_tokens",
        limit_counts="input_and_cap",
    ),
    "anthropic": Preset(
        base_url="https://api.anthropic.com/v1",
        api_key_env="ANTHROPIC_API_KEY",
        price_list="anthropic",
    ),
    "gemini": Preset(
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        api_key_env="GEMINI_API_KEY",
        max_tools=512,
        price_list="google",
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
    ),
    "ollama": Preset(base_url="http://127.0.0.1:11434/v1", free=True, judge_by="response_format"),
    "vllm": Preset(base_url="http://127.0.0.1:8000/v1", free=True, judge_by="response_format"),
    "llamacpp": Preset(base_url="http://127.0.0.1:8080/v1", free=True, judge_by="response_format"),
    SIMULATOR: Preset(free=True),
}
