"""A model as a spec names it: agents and judges alike."""

from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sweepbench.spec.providers import COMPATIBLE, PRESETS, SIMULATOR, Preset
from sweepbench.spec.record import Record


class Limits(Record):
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    concurrent: PositiveInt | None = None
    group: str | None = None


class Price(Record):
    """USD per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None


class Simulation(Record):
    pass_rate: float = Field(default=1.0, ge=0, le=1)
    decay: NonNegativeFloat = 0.0
    latency_ms: NonNegativeFloat = 0.0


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

    name: str
    model: str
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "responses"] = "chat"
    params: dict[str, Any] = Field(default_factory=dict)
    max_output_tokens: PositiveInt | None = None
    limits: Limits = Limits()
    price: Price | None = None
    max_tools: NonNegativeInt | None = None
    context_tokens: PositiveInt | None = None
    timeout_seconds: PositiveFloat = 300.0
    max_retries: NonNegativeInt = 5
    check_prompt_tokens: bool = True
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
