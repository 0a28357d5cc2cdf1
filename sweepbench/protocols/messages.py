"""The messages of a conversation, in a form that belongs to no protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sweepbench.protocols.completion import Completion, RequestedCall


@dataclass(frozen=True)
class TextPart:
    text: str
    # The caller's own spelling of the part, which may hold more than text, such as a cache marker.
    original: Mapping[str, Any] | str | None = None


@dataclass(frozen=True)
class OtherPart:
    """An image, a file or the like, described as a Chat Completions content part."""

    block: Mapping[str, Any]


Part = TextPart | OtherPart


@dataclass(frozen=True)
class Written:
    """A message as a client of the gateway wrote it."""

    # In the client's protocol. The first holds the content, unless this is the model's turn.
    items: Sequence[Mapping[str, Any]]
    # What it was read as. A message that no longer equals this has been changed since.
    as_read: "Message"
    # Whether it was in the same turn as the message before it.
    continues: bool = False


@dataclass(frozen=True)
class Message:
    # Usually system, user, assistant or tool. A user's agent may name another, such as developer.
    role: str
    content: str | tuple[Part, ...]
    # The speaker, in a conversation with several.
    name: str | None = None
    # In an assistant's message: the tools that it called, and its `Completion.echo`.
    calls: tuple[RequestedCall, ...] = ()
    echo: Mapping[str, Any] = field(default_factory=dict)
    # In a tool's message: the call that it answers.
    call_id: str | None = None
    # In a tool's message: whether the call failed. None where the protocol cannot say.
    is_error: bool | None = None
    # Only in a request that goes on in the protocol that it came in.
    written: Written | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_completion(cls, completion: Completion) -> "Message":
        return cls("assistant", completion.text, calls=completion.calls, echo=completion.echo)

    def written_as(self, *items: Mapping[str, Any], continues: bool = False) -> "Message":
        return replace(self, written=Written(items, self, continues))

    @property
    def verbatim(self) -> Sequence[Mapping[str, Any]]:
        """What the client wrote, or nothing if the message has been changed."""
        return self.written.items if self.written and self.written.as_read == self else ()

    @property
    def other_parts(self) -> list[OtherPart]:
        parts = () if isinstance(self.content, str) else self.content
        return [part for part in parts if isinstance(part, OtherPart)]

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "".join(part.text for part in self.content if isinstance(part, TextPart))
