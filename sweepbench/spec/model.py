"""A model as a spec names it: agents and judges alike."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sweepbench.settings import is_loopback
from sweepbench.spec.domain import VARIABLE, header_templates
from sweepbench.spec.providers import (
    COMPATIBLE,
    LOCAL_PORTS,
    PRESETS,
    SIMULATOR,
    Api,
    Preset,
    preset_on,
)
from sweepbench.spec.record import Record, Written, marked

PROVIDER_ALIASES = {"llama.cpp": "llamacpp", "llama-cpp": "llamacpp"}
_ProviderName: Any = Literal[(*PRESETS, *PROVIDER_ALIASES)]


class Limits(Record):
    requests_per_minute: PositiveFloat | None = None
    """Across all workers."""
    tokens_per_minute: PositiveFloat | None = None
    """Across all workers."""
    input_tokens_per_minute: PositiveFloat | None = None
    """Where input is limited apart. Cache reads do not count."""
    output_tokens_per_minute: PositiveFloat | None = None
    """Where output is limited apart."""
    concurrent: PositiveInt | None = None
    """Calls in flight at once."""
    group: str | None = None
    """Models of one group share their limits."""


class LongContext(Record):
    """USD per million tokens, for the whole of a call whose input is longer than `above`."""

    above: PositiveInt
    """In input tokens."""
    input: NonNegativeFloat
    output: NonNegativeFloat


class Price(Record):
    """USD per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    """For input that is written to the prompt cache."""
    long_context: LongContext | None = None
    """The higher rates of long calls. Cache prices rise as input does."""


class Simulation(Record):
    pass_rate: float = Field(default=1.0, ge=0, le=1)
    """The chance of a correct run."""
    decay: NonNegativeFloat = 0.0
    """How fast that chance falls as the prompt grows."""
    latency_ms: NonNegativeFloat = 0.0
    """The time that a call takes."""
    culprit: Annotated[tuple[str, ...], Written(names=True)] = ()
    """Distractors that lower the chance whenever they are in the prompt."""
    culprit_by: Literal["instructions", "tools"] = "instructions"
    """The part of a culprit that does the harm."""
    culprit_points: float = Field(default=40.0, ge=0, le=100)
    """What each culprit costs, in percentage points."""
    hint: str | None = None
    """Words without which, in its prompt or tools, it does worse."""
    hint_points: float = Field(default=30.0, ge=0, le=100)
    """What their lack costs, in percentage points."""
    recovery_rate: float = Field(default=1.0, ge=0, le=1)
    """The chance that a run tries again after a tool's fault."""


class Adjustable:
    """Marks a field that does not shape results, so a sweep may be resumed with another value."""


class ModelSpec(Record):
    """A model. `base_url`, `api_key_env` and `max_tools` default to its provider's values."""

    name: Annotated[str, Written(inferred=True)]
    """Its label in results."""
    model: Annotated[str, Written(bare=True, inferred=True)]
    """The provider's id for it."""
    provider: Annotated[str | None, Written(form=_ProviderName)] = None
    """A preset for the address, key and limits."""
    base_url: str | None = None
    """The address of its API."""
    api_key_env: Annotated[str | None, Adjustable()] = None
    """The variable that holds the key; never the key."""
    headers: Annotated[dict[str, str], Adjustable()] = Field(default_factory=dict)
    """Each header's variable: NAME, or text such as `Bearer ${NAME}`."""
    api: Api = "chat"
    """The protocol. A preset with one of its own uses that."""
    stream: Annotated[bool, Adjustable()] = False
    """Whether to stream replies, and time their first token."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Sent with each request."""
    max_output_tokens: PositiveInt | None = None
    """The cap on one reply. A budget needs it."""
    limits: Annotated[Limits, Adjustable()] = Limits()
    price: Annotated[Price | None, Adjustable()] = None
    max_tools: Annotated[NonNegativeInt | None, Adjustable()] = None
    """A cell with more tools is unsupported."""
    context_tokens: Annotated[PositiveInt | None, Adjustable()] = None
    """A cell with a longer prompt is unsupported."""
    timeout_seconds: Annotated[PositiveFloat, Adjustable()] = 300.0
    """For one request."""
    max_retries: Annotated[NonNegativeInt, Adjustable()] = 5
    """For one call."""
    max_outage_seconds: Annotated[PositiveFloat, Adjustable()] = 1800.0
    """How long an outage may last before the model is paused."""
    check_prompt_tokens: Annotated[bool, Adjustable()] = True
    """Whether to watch for a server that cuts prompts short."""
    simulate: Simulation = Simulation()

    @property
    def preset(self) -> Preset:
        return preset_on(PRESETS[self.provider] if self.provider else COMPATIBLE, self.api)

    @property
    def variables(self) -> list[str]:
        """Those that a call to it needs: its key's, and its headers'."""
        named = VARIABLE.findall(" ".join(header_templates(self.headers).values()))
        return list(dict.fromkeys(filter(None, (self.api_key_env, *named))))

    @property
    def simulated(self) -> bool:
        return self.provider == SIMULATOR

    @property
    def is_local(self) -> bool:
        """Whether its preset is that of a server which users run themselves."""
        return self.provider in LOCAL_PORTS

    @property
    def on_loopback(self) -> bool:
        return is_loopback(urlsplit(self.base_url or "").hostname or "")

    @property
    def limit_group(self) -> str:
        parts = (self.base_url or SIMULATOR, self.model, self.api_key_env)
        return self.limits.group or " ".join(filter(None, parts))


ADJUSTABLE = frozenset(marked(ModelSpec, Adjustable))
# Stands in the cells of an agent with `own_model`. It is never called.
OWN_MODEL = ModelSpec(name="own", model="own", base_url="http://own.invalid")
