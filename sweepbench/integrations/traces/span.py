"""What every reader makes of a record, whatever its format."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]


class Call(NamedTuple):
    id: str
    name: str
    # As JSON, written in one way wherever it is valid, so that equal arguments are equal text.
    arguments: str


class Message(NamedTuple):
    # system, user, assistant or tool.
    role: str
    text: str = ""
    calls: tuple[Call, ...] = ()
    # In a tool's message.
    call_id: str = ""
    failed: bool = False
    # Whether it also held an image, a file or sound.
    has_media: bool = False


@dataclass
class Span:
    """A model call, a tool's run, or another step, which counts only for its error and scores."""

    # Empty if the record has none.
    trace_id: str
    kind: Literal["model", "tool", "other"] = "other"
    # In seconds. Only the order matters.
    started: float = 0
    session_id: str = ""
    # A model's input and then its reply. For a tool, the call and then its result.
    messages: list[Message] = field(default_factory=list)
    # Each with a name, a description and parameters.
    tools: list[Json] = field(default_factory=list)
    error: str = ""
    # Feedback, as pairs of a name and a value.
    scores: list[tuple[str, Any]] = field(default_factory=list)
    # With these, the Responses API continues a conversation without being sent it again.
    response_id: str = ""
    previous_response_id: str = ""
