"""How large a request is, for the limiter and the budget, and whether a model can take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sweepbench.llm import media_tokens
from sweepbench.llm.faults import TooLarge
from sweepbench.protocols.attachments import InlineMedia, inline_media
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN, Request
from sweepbench.spec.model import ModelSpec
from sweepbench.system.media import Media

# English prose has nearly five. A request is refused unsent only if it is too large at that rate.
_MOST_CHARACTERS_PER_TOKEN = 5


@dataclass(frozen=True)
class EncodedRequest:
    """A request as it is sent, measured for the limiter and the budget."""

    request: Request
    body: bytes

    @cached_property
    def _inline(self) -> list[InlineMedia]:
        return [each for message in self.request.messages for each in inline_media(message)]

    @property
    def media(self) -> list[Media]:
        return [each.media for each in self._inline]

    @property
    def text_bytes(self) -> int:
        """The body's size without `media`."""
        return len(self.body) - sum(each.characters for each in self._inline)

    def estimated_tokens(self, model: ModelSpec) -> int:
        of_media = media_tokens.likely_tokens(model, self.media)
        return self.text_bytes // CHARACTERS_PER_TOKEN + of_media

    @property
    def most_text_tokens(self) -> int:
        """A token is at least a byte. The margins are for text that the provider adds to tools."""
        source = self.request.source
        kinds = [declared.kind for declared in source.declarations.values()] if source else []
        built_in = sum(kind not in ("function", "custom") for kind in kinds)
        return self.text_bytes + (600 if self.request.tools else 50) + 2000 * built_in


def misfit(
    model: ModelSpec, characters: int, tool_count: int, media: Sequence[Media] = ()
) -> TooLarge | None:
    """Why a request of this size can never be served, going by the limits that the spec knows."""
    of_media = media_tokens.fewest_tokens(media)
    tokens = characters // CHARACTERS_PER_TOKEN + of_media
    if model.max_tools is not None and tool_count > model.max_tools:
        return TooLarge(f"{tool_count} tools are over max_tools, {model.max_tools}", "tools")
    fewest = characters // _MOST_CHARACTERS_PER_TOKEN + of_media
    if (context := model.context_tokens) and fewest > context:
        return TooLarge(f"about {tokens:,} tokens are over context_tokens, {context:,}", "context")
    reserved = tokens + (model.max_output_tokens or 0)
    if (allowed := model.limits.tokens_per_minute) and reserved > allowed:
        return TooLarge(
            f"about {reserved:,} tokens, output cap included, are over tokens_per_minute, "
            f"{allowed:,.0f}",
            "token_limit",
        )
    return None
