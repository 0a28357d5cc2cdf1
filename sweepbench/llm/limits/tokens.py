"""What a call takes from its provider's token limits: a forecast before it, and a count after."""

from dataclasses import dataclass

from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec

# What a model is expected to write until it has answered once, unless its cap is lower.
_FIRST_GUESS_OF_OUTPUT = 1000
_WEIGHT_OF_LAST_REPLY = 0.2
_MOST_PREFIXES = 4096


@dataclass(frozen=True)
class Tokens:
    """A count for each of the three token limits. None where it is not known."""

    total: int | None = None
    # Without cache reads, which the providers that limit input apart do not count.
    input: int | None = None
    output: int | None = None


def tokens_taken(model: ModelSpec, usage: Usage) -> Tokens:
    if usage.input_tokens is None or usage.total is None:
        return Tokens()
    cap = model.max_output_tokens or 0
    least = {"usage": 0, "usage_or_cap": cap, "input_and_cap": usage.input_tokens + cap}
    return Tokens(
        total=max(usage.total, least[model.preset.limit_counts]),
        input=max(0, usage.input_tokens - (usage.cached_tokens or 0)),
        output=usage.output_tokens,
    )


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
