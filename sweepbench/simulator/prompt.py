"""A request as the simulated model reads it, and the turn with which it answers."""

import json
from copy import copy
from dataclasses import dataclass
from itertools import accumulate

from xxhash import xxh3_64_hexdigest

from sweepbench.llm.media_tokens import likely_tokens
from sweepbench.protocols.attachments import inline_media
from sweepbench.protocols.completion import Completion, RequestedCall, Usage
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN, Request, encode
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import PlannedCall


@dataclass(frozen=True)
class Speech:
    """One turn of the simulated model."""

    text: str = ""
    calls: tuple[PlannedCall, ...] = ()
    truncated: bool = False


class Prompt:
    def __init__(self, request: Request, model: ModelSpec) -> None:
        self.request, self.tools, self.messages = request, request.tools, list(request.messages)
        # In the order in which a provider lays a prompt out.
        self.parts = [request.tools.as_json.decode(), *map(_as_text, self.messages)]
        attached = (likely_tokens(model, (i.media for i in inline_media(m))) for m in self.messages)
        sizes = zip(accumulate(map(len, self.parts)), accumulate(attached, initial=0), strict=True)
        self.tokens_through = [tokens_in(size) + of_media for size, of_media in sizes]
        # In a conversation: the messages before the exchange that `messages` holds.
        self.earlier: list[Message] = []
        roles = [message.role for message in self.messages]
        asked = roles.index("user") if "user" in roles else 0
        answered = roles.index("assistant", asked) if "assistant" in roles[asked:] else -1
        # The size that the first request of this run had.
        self.first_request_tokens = self.tokens_through[answered]

    def from_message(self, start: int) -> "Prompt":
        """The same prompt, with only its system messages and the messages from this place on."""
        exchange = copy(self)
        exchange.earlier = self.messages[:start]
        system = [message for message in exchange.earlier if message.role == "system"]
        exchange.messages = system + self.messages[start:]
        return exchange

    @property
    def tokens(self) -> int:
        return self.tokens_through[-1]

    @property
    def turns_taken(self) -> int:
        return sum(message.role == "assistant" for message in self.messages)

    def completion(self, speech: Speech) -> Completion:
        stem = f"call_{len(self.messages)}"
        calls = tuple(
            RequestedCall(f"{stem}_{n}", call.tool_name, json.dumps(call.arguments), call.arguments)
            for n, call in enumerate(speech.calls)
        )
        return Completion(speech.text, calls, finish_reason="length" if speech.truncated else None)

    def usage(self, completion: Completion, cached_parts: int) -> Usage:
        written = tokens_in(len(_as_text(Message.from_completion(completion))))
        # Usage stays under the cap, as budgets assume. The text is not cut to match, since that
        # would lower the declared pass rate.
        output = min(written, self.request.max_output_tokens or written)
        cached = self.tokens_through[cached_parts - 1] if cached_parts else 0
        return Usage(self.tokens, output, cached)


def tokens_in(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def _as_text(message: Message) -> str:
    calls = "".join(call.name + call.raw_arguments for call in message.calls)
    # Prompts that differ only in an image must not be served from one cache.
    others = "".join(xxh3_64_hexdigest(encode(part.block)) for part in message.other_parts)
    return f"{message.role}: {message.text}{calls}{others}"
