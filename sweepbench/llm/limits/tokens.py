"""What a call takes from its provider's token limits: a forecast before it, and a count after."""

from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec

# What a model is expected to write until it has answered once, unless its cap is lower.
_FIRST_GUESS_OF_OUTPUT = 1000
_WEIGHT_OF_LAST_REPLY = 0.2
_MOST_PREFIXES = 4096


def tokens_taken(model: ModelSpec, usage: Usage) -> dict[str, int | None]:
    """A count for each of the token limits, where it is known."""
    if usage.input_tokens is None or usage.total is None:
        return {}
    cap = model.max_output_tokens or 0
    least = {"usage": 0, "usage_or_cap": cap, "input_and_cap": usage.input_tokens + cap}
    return {
        "tokens": max(usage.total, least[model.preset.limit_counts]),
        # Without cache reads, which the providers that limit input apart do not count.
        "input_tokens": max(0, usage.input_tokens - (usage.cached_tokens or 0)),
        "output_tokens": usage.output_tokens,
    }


def sizes_of(usage: Usage) -> list[float]:
    """A call's size in three ways: all calls alike, as work for a GPU, and as work for a CPU."""
    read = max(0, (usage.input_tokens or 0) - (usage.cached_tokens or 0))
    written = max(1, usage.output_tokens or 0)
    return [1, written + read / 50, written + read / 3]


class Forecast:
    """Goes by this process's last replies.

    Reserving a whole cached prompt, or a whole output cap, would let through one call at a time
    where the provider allows many.
    """

    def __init__(self) -> None:
        self._output: dict[str, float] = {}
        self._cached_share: dict[tuple[str, str | None], float] = {}

    def output(self, model: ModelSpec) -> int:
        first_guess = min(model.max_output_tokens or _FIRST_GUESS_OF_OUTPUT, _FIRST_GUESS_OF_OUTPUT)
        return round(self._output.get(model.model, first_guess))

    def uncached(self, model: ModelSpec, prefix: str | None, input_tokens: int) -> int:
        """How much of the input is new to a provider that has the prefix in its cache."""
        return round(input_tokens * (1 - self._cached_share.get((model.model, prefix), 0)))

    def learn(self, model: ModelSpec, prefix: str | None, usage: Usage) -> None:
        if (written := usage.output_tokens) is not None:
            before = self._output.get(model.model, written)
            self._output[model.model] = before + _WEIGHT_OF_LAST_REPLY * (written - before)
        if prefix and usage.input_tokens:
            if len(self._cached_share) > _MOST_PREFIXES:
                self._cached_share.clear()
            cached = (usage.cached_tokens or 0) + (usage.cache_write_tokens or 0)
            self._cached_share[model.model, prefix] = min(1, cached / usage.input_tokens)
