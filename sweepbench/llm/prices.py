"""What a call costs: by the spec's price, else by genai-prices, else unknown."""

from collections.abc import Iterator
from decimal import Decimal

from sweepbench.llm.completion import Usage
from sweepbench.spec.model import ModelSpec, Price

_MILLION = 1_000_000


def cost_of(model: ModelSpec, usage: Usage) -> Decimal | None:
    if is_free(model):
        return Decimal(0)
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = min(usage.cached_tokens or 0, usage.input_tokens)
    if model.price is not None:
        return _at_price(model.price, usage.input_tokens - cached, cached, usage.output_tokens)
    written = min(usage.cache_write_tokens or 0, usage.input_tokens - cached)
    return _at_list_price(model, usage.input_tokens, cached, written, usage.output_tokens)


def upper_bound(model: ModelSpec, most_input_tokens: int) -> Decimal | None:
    """The most that a call can cost, or None if nothing bounds it."""
    if is_free(model):
        return Decimal(0)
    if (cap := model.max_output_tokens) is None:
        return None
    tokens = most_input_tokens
    # Writing to a cache can cost more than plain input, and a spec may price reading it higher.
    cases = (
        Usage(tokens, cap),
        Usage(tokens, cap, cached_tokens=tokens),
        Usage(tokens, cap, cache_write_tokens=tokens),
    )
    costs = [cost for usage in cases if (cost := cost_of(model, usage)) is not None]
    return max(costs, default=None)


def is_free(model: ModelSpec) -> bool:
    """A model at a bare address is not assumed free, even on loopback: it may be a gateway."""
    if model.price is None:
        return model.preset.free
    return not (model.price.input or model.price.output or model.price.cached_input)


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


def _at_price(price: Price, uncached: int, cached: int, output: int) -> Decimal:
    cached_price = price.input if price.cached_input is None else price.cached_input
    parts = ((uncached, price.input), (cached, cached_price), (output, price.output))
    return sum((tokens * Decimal(repr(usd)) for tokens, usd in parts), Decimal(0)) / _MILLION


def _at_list_price(
    model: ModelSpec, input_tokens: int, cached: int, written: int, output_tokens: int
) -> Decimal | None:
    if model.preset.price_list is None:
        return None
    import genai_prices  # Half a second, which a sweep of priced or free models need not pay.

    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        output_tokens=output_tokens,
    )
    try:
        found = genai_prices.calc_price(usage, model.model, provider_id=model.preset.price_list)
    except LookupError:
        return None
    return found.total_price
