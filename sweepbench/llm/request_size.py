"""How large a request is, for the limiter and the budget, and whether a model can take it."""

from dataclasses import dataclass

from sweepbench.llm.faults import TooLarge
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN, Request
from sweepbench.spec.model import ModelSpec

# English prose has nearly five. A request is refused unsent only if it is too large at that rate.
_MOST_CHARACTERS_PER_TOKEN = 5


@dataclass(frozen=True)
class EncodedRequest:
    """A request as it is sent, measured for the limiter and the budget."""

    request: Request
    body: bytes

    @property
    def estimated_tokens(self) -> int:
        return len(self.body) // CHARACTERS_PER_TOKEN

    @property
    def most_tokens(self) -> int:
        """A token is at least a byte. The margin allows for text that the provider adds."""
        return len(self.body) + (600 if self.request.tools else 50)


def misfit(model: ModelSpec, characters: int, tool_count: int) -> TooLarge | None:
    """Why a request of this size can never be served, going by the limits that the spec knows."""
    tokens = characters // CHARACTERS_PER_TOKEN
    if model.max_tools is not None and tool_count > model.max_tools:
        return TooLarge(f"{tool_count} tools are over max_tools, {model.max_tools}", "tools")
    if (context := model.context_tokens) and characters // _MOST_CHARACTERS_PER_TOKEN > context:
        return TooLarge(f"about {tokens:,} tokens are over context_tokens, {context:,}", "context")
    reserved = tokens + (model.max_output_tokens or 0)
    if (allowed := model.limits.tokens_per_minute) and reserved > allowed:
        return TooLarge(
            f"about {reserved:,} tokens, output cap included, are over tokens_per_minute, "
            f"{allowed:,.0f}",
            "token_limit",
        )
    return None
