"""What a call costs: by the provider's own word, else the spec's price, else genai-prices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec, Price

_MILLION = 1_000_000
# What a service tier usually costs beside the standard one, for where its price is not known.
_TIER_FACTORS = {"flex": "0.5", "priority": "2", "fast": "2", "ultrafast": "3"}
# These sellers price every tier apart, but genai-prices has the tiers of only some of their models.
_LISTS_WITH_TIERS = ("openai", "google")
# What Anthropic bills for a write to the cache, beside the price of input.
_WRITE_FACTOR, _HOUR_WRITE_FACTOR = 1.25, 2


def cost_of(model: ModelSpec, usage: Usage) -> Decimal | None:
    """A usage that names no service tier is taken to have had the one that the spec asks for."""
    if is_free(model):
        return Decimal(0)
    if usage.reported_cost_usd is not None:
        return Decimal(repr(usage.reported_cost_usd))
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = min(usage.cached_tokens or 0, usage.input_tokens)
    written = min(usage.cache_write_tokens or 0, usage.input_tokens - cached)
    usage = replace(
        usage,
        cached_tokens=cached,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(usage.cache_write_1h_tokens or 0, written),
        service_tier=usage.service_tier or tier_in(model.params),
    )
    if model.price is None:
        return _at_list_price_of_tier(model, usage)
    # The spec's price is that of the tier which the spec asks for.
    scale = _factor(usage.service_tier) / _factor(tier_in(model.params))
    return _at_price(_with_write_price(model, model.price), usage) * scale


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


def why_no_budget(model: ModelSpec) -> Iterator[str]:
    if not has_price(model):
        yield (
            f"budget_usd cannot be kept, because the price of {model.name} is not known. "
            "Add `price: {input: ..., output: ...}` in USD per million tokens (0 if it is free)."
        )
    if not is_free(model) and model.max_output_tokens is None:
        yield (
            f"budget_usd cannot be kept, because nothing bounds the cost of a call to "
            f"{model.name}. Add `max_output_tokens`."
        )


def _factor(tier: str | None) -> Decimal:
    return Decimal(_TIER_FACTORS.get(tier or "", 1))


def _with_write_price(model: ModelSpec, price: Price) -> Price:
    """On Messages we ask for the writes ourselves, so the user may not know that they cost more."""
    if price.cache_write is not None or model.api != "messages":
        return price
    return price.model_copy(update={"cache_write": round(_WRITE_FACTOR * price.input, 12)})


def _at_price(price: Price, usage: Usage) -> Decimal:
    cached, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    for_an_hour = usage.cache_write_1h_tokens or 0
    read_price = price.input if price.cached_input is None else price.cached_input
    write_price = price.input if price.cache_write is None else price.cache_write
    parts = (
        ((usage.input_tokens or 0) - cached - written, price.input),
        (cached, read_price),
        (written - for_an_hour, write_price),
        (for_an_hour, max(write_price, _HOUR_WRITE_FACTOR * price.input)),
        (usage.output_tokens or 0, price.output),
    )
    return sum((tokens * Decimal(repr(usd)) for tokens, usd in parts), Decimal(0)) / _MILLION


def _at_list_price_of_tier(model: ModelSpec, usage: Usage) -> Decimal | None:
    listed, factor = _at_list_price(model, usage), _factor(usage.service_tier)
    if listed is None or factor == 1 or model.preset.price_list not in _LISTS_WITH_TIERS:
        return listed
    is_standard = listed == _at_list_price(model, replace(usage, service_tier=None))
    return listed * factor if is_standard else listed


def _at_list_price(model: ModelSpec, usage: Usage) -> Decimal | None:
    if model.preset.price_list is None:
        return None
    import genai_prices  # Half a second, which a sweep of priced or free models need not pay.

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        cache_write_1h_tokens=usage.cache_write_1h_tokens or None,
        output_tokens=usage.output_tokens,
    )
    tier = usage.service_tier
    context: Any = tier and {"service_tier": tier, "speed": tier}
    try:
        found = genai_prices.calc_price(
            counts, model.model, provider_id=model.preset.price_list, price_context=context
        )
    except LookupError:
        return None
    return found.total_price
