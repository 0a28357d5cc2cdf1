"""A model as a spec names it: agents and judges alike."""

from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sweepbench.spec.providers import COMPATIBLE, PRESETS, SIMULATOR, Preset
from sweepbench.spec.record import Record


class Limits(Record):
    requests_per_minute: PositiveFloat | None = Field(
        default=None, description="Across all workers."
    )
    tokens_per_minute: PositiveFloat | None = Field(default=None, description="Across all workers.")
    concurrent: PositiveInt | None = Field(default=None, description="Calls in flight at once.")
    group: str | None = Field(default=None, description="Models of one group share their limits.")


class Price(Record):
    """USD per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None


class Simulation(Record):
    pass_rate: float = Field(default=1.0, ge=0, le=1, description="The chance of a correct run.")
    decay: NonNegativeFloat = Field(
        default=0.0, description="How fast that chance falls as the prompt grows."
    )
    latency_ms: NonNegativeFloat = Field(default=0.0, description="The time that a call takes.")


# These do not shape results, so a sweep may be resumed with other values.
ADJUSTABLE = frozenset(
    {
        "api_key_env",
        "limits",
        "price",
        "max_tools",
        "context_tokens",
        "timeout_seconds",
        "max_retries",
        "check_prompt_tokens",
    }
)


class ModelSpec(Record):
    """Once loaded, `base_url`, `api_key_env` and `max_tools` hold the preset's values."""

    name: str = Field(description="Its label in results.")
    model: str = Field(description="The provider's id for it.")
    provider: str | None = Field(
        default=None, description="A preset for the address, key and limits."
    )
    base_url: str | None = Field(default=None, description="An OpenAI-compatible address.")
    api_key_env: str | None = Field(
        default=None, description="The variable that holds the key; never the key."
    )
    api: Literal["chat", "responses"] = Field(
        default="chat", description="Chat Completions or the Responses API."
    )
    params: dict[str, Any] = Field(default_factory=dict, description="Sent with each request.")
    max_output_tokens: PositiveInt | None = Field(
        default=None, description="The cap on one reply. A budget needs it."
    )
    limits: Limits = Limits()
    price: Price | None = None
    max_tools: NonNegativeInt | None = Field(
        default=None, description="A cell with more tools is unsupported."
    )
    context_tokens: PositiveInt | None = Field(
        default=None, description="A cell with a longer prompt is unsupported."
    )
    timeout_seconds: PositiveFloat = Field(default=300.0, description="For one request.")
    max_retries: NonNegativeInt = Field(default=5, description="For one call.")
    check_prompt_tokens: bool = Field(
        default=True, description="Whether to watch for a server that cuts prompts short."
    )
    simulate: Simulation = Simulation()

    @property
    def preset(self) -> Preset:
        return PRESETS[self.provider] if self.provider else COMPATIBLE

    @property
    def simulated(self) -> bool:
        return self.provider == SIMULATOR

    @property
    def on_loopback(self) -> bool:
        host = urlsplit(self.base_url or "").hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def limit_group(self) -> str:
        parts = (self.base_url or SIMULATOR, self.model, self.api_key_env)
        return self.limits.group or " ".join(filter(None, parts))
