"""Records the requests of a user's own agent, whose prompts are known in no other way."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from xxhash import xxh3_128_hexdigest

from sweepbench.credentials.keys import redact
from sweepbench.episode.prefix import split_system
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request, encode


@dataclass(frozen=True)
class AnsweredCall:
    # As the model got it.
    request: Request
    completion: Completion
    is_swept: bool


@dataclass
class Exchange:
    """What the agent was given for one message of the user, and what it made of that."""

    dialogue: Sequence[Message]
    calls: list[AnsweredCall] = field(default_factory=list)
    # False if the agent is known not to have taken its `inputs`: a program, its task's file.
    reads_inputs: bool = True
    # What a program wrote to SWEEPBENCH_REPLY.
    reply_file: str | None = None
    reply: str | None = None

    @property
    def last_turn(self) -> Completion | None:
        return next((call.completion for call in reversed(self.calls) if call.is_swept), None)


class SentRequests:
    """Each request repeats most of an earlier one, so only what is new in it is kept.

    A record has `prefix`, a key of `prefixes`; `repeated`, how many messages follow that just as in
    the run's model call number `repeated_from`; and `messages`, the rest.
    """

    def __init__(self) -> None:
        # The opening system messages and the tools, as JSON. Runs share these, so they are stored
        # apart from the run.
        self.prefixes: dict[str, str] = {}
        # They are large and seldom change, so they are written anew only when they do.
        self._latest_prefix: object = None
        self._latest_key = ""
        # A hash of each image or file that was sent.
        self.files: set[str] = set()
        # The classes of the chat models that a factory called, other than those it was given.
        self.unseen_models: set[str] = set()
        self.exchanges: list[Exchange] = []
        self._conversations: list[list[dict[str, Any]]] = []

    def skip(self) -> None:
        """For a model call that has no conversation, and still has its number."""
        self._conversations.append([])

    def record(self, request: Request) -> dict[str, Any]:
        system, rest = split_system(request.messages)
        opening, conversation = [*map(_plain, system)], [*map(_plain, rest)]
        parts = (part for message in request.messages for part in message.other_parts)
        self.files.update(xxh3_128_hexdigest(encode(part.block)) for part in parts)
        if self._latest_prefix != (opening, request.tools.hash):
            self._latest_prefix = opening, request.tools.hash
            prefix = json.dumps({"system": opening, "tools": request.tools.functions}, default=str)
            self._latest_key = xxh3_128_hexdigest(prefix.encode())
            self.prefixes[self._latest_key] = redact(prefix)
        shared = [_shared_length(earlier, conversation) for earlier in self._conversations]
        repeated = max(shared, default=0)
        self._conversations.append(conversation)
        return {
            "prefix": self._latest_key,
            "repeated": repeated,
            "repeated_from": shared.index(repeated) + 1 if repeated else None,
            "messages": conversation[repeated:],
        }


def _plain(message: Message) -> dict[str, Any]:
    text = message.content
    if not isinstance(text, str):
        # An image or a file can take megabytes, so only its type is kept.
        text = "".join(
            part.text if isinstance(part, TextPart) else f"[{part.block.get('type')}]"
            for part in text
        )
    calls = [{"name": c.name, "arguments": redact(c.raw_arguments)} for c in message.calls]
    return {"role": message.role, "text": redact(text)} | ({"calls": calls} if calls else {})


def _shared_length(first: list[Any], second: list[Any]) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
