"""What a call costs: by the provider's own word, else the spec's price, else genai-prices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec, Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 1_000_000
# What a service tier usually costs beside the standard one, for where its price is not known.
_TIER_FACTORS = {"flex": "0.5", "priority": "2", "fast": "2", "ultrafast": "3"}
# These sellers price every tier apart, but genai-prices has the tiers of only some of their models.
_LISTS_WITH_TIERS = ("openai", "google")
# What Anthropic and OpenAI bill for a write to the cache, beside the price of input.
_WRITE_FACTOR, _LONG_WRITE_FACTOR = Decimal("1.25"), 2
_REGION_FACTORS = {"us": Decimal("1.1")}
# No seller's rates rise below this, so shorter calls need no look at the list.
_SHORT_CONTEXT_TOKENS = 128_000


def cost_of(model: ModelSpec, usage: Usage) -> Decimal | None:
    """A usage that names no service tier is taken to have had the one that the spec asks for."""
    if is_free(model):
        return Decimal(0)
    if usage.reported_cost_usd is not None:
        return Decimal(repr(usage.reported_cost_usd))
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    if model.price is None and model.preset.price_list is None:
        return None
    cached = min(usage.cached_tokens or 0, usage.input_tokens)
    written = min(usage.cache_write_tokens or 0, usage.input_tokens - cached)
    usage = replace(
        usage,
        cached_tokens=cached,
        cache_write_tokens=written,
        long_cache_write_tokens=min(usage.long_cache_write_tokens or 0, written),
        service_tier=usage.service_tier or tier_in(model.params),
    )
    region = _REGION_FACTORS.get((usage.region or "").lower(), 1)
    if model.price is None:
        listed = _at_list_price_of_tier(model, usage)
        return listed and listed * region
    # The spec's price is that of the tier which the spec asks for.
    scale = _factor(usage.service_tier) / _factor(tier_in(model.params))
    return _at_price(model, model.price, usage) * scale * region


def tier_in(params: Mapping[str, Any]) -> str | None:
    """The service tier that a request's fields ask for. Anthropic calls its fast one a speed."""
    extra = params.get("extra_body")
    fields = {**params, **extra} if isinstance(extra, Mapping) else params
    if fields.get("speed") == "fast":
        return "fast"
    tier = fields.get("service_tier") or fields.get("serviceTier")
    return tier.lower() if isinstance(tier, str) else None


def is_free(model: ModelSpec) -> bool:
    """A model at a bare address is not assumed free, even on loopback: it may be a gateway."""
    if (price := model.price) is None:
        return model.preset.free
    return not (price.input or price.output or price.cached_input or price.cache_write)


def has_price(model: ModelSpec) -> bool:
    return cost_of(model, Usage(1, 1)) is not None


def needs_a_cap(model: ModelSpec) -> bool:
    """Whether nothing bounds the cost of its output. An embedding model's output is free."""
    return model.max_output_tokens is None and cost_of(model, Usage(0, _MILLION)) != 0


def why_no_budget(model: ModelSpec) -> Iterator[str]:
    if not has_price(model):
        yield (
            f"budget_usd cannot be kept, because the price of {model.name} is not known. "
            "Add `price: {input: ..., output: ...}` in USD per million tokens (0 if it is free)."
        )
    if needs_a_cap(model):
        yield (
            f"budget_usd cannot be kept, because nothing bounds the cost of a call to "
            f"{model.name}. Add `max_output_tokens`."
        )


def _factor(tier: str | None) -> Decimal:
    return Decimal(_TIER_FACTORS.get(tier or "", 1))


def _at_price(model: ModelSpec, price: Price, usage: Usage) -> Decimal:
    total, cached = usage.input_tokens or 0, usage.cached_tokens or 0
    written, kept_long = usage.cache_write_tokens or 0, usage.long_cache_write_tokens or 0
    plain = _usd(price.input)
    read = plain if price.cached_input is None else _usd(price.cached_input)
    write = _WRITE_FACTOR * plain if price.cache_write is None else _usd(price.cache_write)
    input_cost = (
        (total - cached - written) * plain
        + cached * read
        + (written - kept_long) * write
        + kept_long * max(write, _LONG_WRITE_FACTOR * plain)
    )
    input_rise, output_rate = _long_context(model, price, total)
    return (input_cost * input_rise + (usage.output_tokens or 0) * output_rate) / _MILLION


def _long_context(model: ModelSpec, price: Price, input_tokens: int) -> tuple[Decimal, Decimal]:
    """The factor on the input prices, and the output price, for a call of this length.

    Unless the spec states them, its prices rise as the model's list prices do.
    """
    flat = Decimal(1), _usd(price.output)
    if stated := price.long_context:
        rise = _usd(stated.input) / (_usd(price.input) or 1)
        return (rise, _usd(stated.output)) if input_tokens > stated.above else flat
    if input_tokens <= _SHORT_CONTEXT_TOKENS:
        return flat
    short, long = (_listed(model, Usage(tokens, 1)) for tokens in (1, input_tokens))
    if not (short and long and short.input_price and short.output_price):
        return flat
    return (
        long.input_price / input_tokens / short.input_price,
        _usd(price.output) * long.output_price / short.output_price,
    )


def _usd(price: float) -> Decimal:
    return Decimal(repr(price))


def _at_list_price_of_tier(model: ModelSpec, usage: Usage) -> Decimal | None:
    listed, factor = _at_list_price(model, usage), _factor(usage.service_tier)
    if listed is None or factor == 1 or model.preset.price_list not in _LISTS_WITH_TIERS:
        return listed
    is_standard = listed == _at_list_price(model, replace(usage, service_tier=None))
    return listed * factor if is_standard else listed


def _at_list_price(model: ModelSpec, usage: Usage) -> Decimal | None:
    # The list has no price for OpenAI's long-lived writes, which are input at a multiple.
    total, kept_long = usage.input_tokens or 0, usage.long_cache_write_tokens or 0
    found = _listed(
        model, replace(usage, cache_write_tokens=(usage.cache_write_tokens or 0) - kept_long)
    )
    plain = kept_long and _listed(model, Usage(total, 0, service_tier=usage.service_tier))
    surcharge = (_LONG_WRITE_FACTOR - 1) * plain.input_price * kept_long / total if plain else 0
    return found.total_price + surcharge if found else None


def _listed(model: ModelSpec, usage: Usage) -> "PriceCalculation | None":
    import genai_prices  # Half a second, which a sweep of priced or free models need not pay.

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    tier = usage.service_tier
    context: Any = tier and {"service_tier": tier, "speed": tier}
    try:
        return genai_prices.calc_price(
            counts, model.model, provider_id=model.preset.price_list, price_context=context
        )
    except LookupError:
        return None
