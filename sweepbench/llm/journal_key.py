"""The key under which the journal keeps a reply: a hash of the neutral request.

The bytes that a wire sends are no part of it, so mending a wire costs no stored reply.
"""

from collections.abc import Mapping
from typing import Any

from xxhash import xxh3_128_hexdigest

from sweepbench.db.journal import KEY_VERSION
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request, encode, hash_of_prompt
from sweepbench.spec.model import ModelSpec

_LABELS = ("id", "user", "safety_identifier", "prompt_cache_key", "labels", "diagnostics")


def journal_key(model: ModelSpec, request: Request) -> str:
    """The tools and the system prompt are most of a large request, and each is hashed only once."""
    choice, wanted = request.tool_choice, request.response_format
    asked: list[object] = [
        # A reply is stored as its protocol wrote it.
        model.api,
        model.model,
        sorted({**model.params, **request.params}.items()),
        request.output_cap(model),
        request.stop,
        choice and [choice.mode, choice.name],
        wanted and [wanted.json_schema],
        request.tools.hash,
        [*map(_plain, request.messages)],
    ]
    if source := request.passes_to(model):
        asked[2] = sorted(_without_labels({**model.params, **request.params}).items())
        asked += [
            source.headers,
            [declared.written for declared in source.declarations.values()],
            source.hosted_tools,
            [_without_labels(item) for message in request.messages for item in message.verbatim],
        ]
    return xxh3_128_hexdigest(encode(asked + ["embeds"] * request.embeds)) + KEY_VERSION


def _without_labels(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Clients fill these with new ids each time they start, and no model reads them."""
    return {k: v for k, v in fields.items() if k not in _LABELS and "metadata" not in k}


def _plain(message: Message) -> list[object]:
    """Without the echoes. A wire shapes them, and they follow from the replies before."""
    content: object = message.content
    if not isinstance(message.content, str):
        content = [
            [part.text, part.original] if isinstance(part, TextPart) else part.block
            for part in message.content
        ]
    elif message.role == "system":
        content = hash_of_prompt(message.content)
    calls = [
        [call.id, call.name, call.raw_arguments if call.arguments is None else call.arguments]
        for call in message.calls
    ]
    return [message.role, content, message.name, calls, message.call_id, bool(message.is_error)]
