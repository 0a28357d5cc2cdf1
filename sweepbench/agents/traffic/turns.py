"""Recognises the model's earlier turns in the history that an agent sends back."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from sweepbench.protocols.completion import Completion, RequestedCall
from sweepbench.protocols.messages import Message

Note = TypeVar("Note")
# These parts of an echo repeat the turn word for word, and so would undo an agent's edit.
_VERBATIM_ECHOES = ("output", "content_as_written")


@dataclass(frozen=True)
class _ShownTurn(Generic[Note]):
    shown: Completion
    # How many turns of the model came before it, and the text of the message that it answered.
    depth: int
    answered: str
    note: Note


class TurnMemory(Generic[Note]):
    """Keeps a note with each turn that an agent was shown.

    A turn is known by the id of a call, or else by its text. Some servers give every call the same
    id, and a model may repeat itself, so the turn's place in the conversation settles a tie.
    """

    def __init__(self) -> None:
        self._turns: dict[tuple[str, ...], list[_ShownTurn[Note]]] = defaultdict(list)
        self._lock = threading.Lock()

    def remember(self, history: Sequence[Message], shown: Completion, note: Note) -> None:
        depth = sum(message.role == "assistant" for message in history)
        turn = _ShownTurn(shown, depth, history[-1].text if history else "", note)
        with self._lock:
            for key in _keys(shown):
                self._turns[key].append(turn)

    def recall(self, history: Sequence[Message]) -> Iterator[tuple[Message, Note | None]]:
        """Each message, with its note if it is a turn that was remembered."""
        depth, answered = 0, ""
        for message in history:
            is_turn = message.role == "assistant"
            yield message, self._find(message, depth, answered) if is_turn else None
            depth, answered = depth + is_turn, message.text

    def _find(self, message: Message, depth: int, answered: str) -> Note | None:
        def likeness(turn: _ShownTurn[Note]) -> tuple[bool, ...]:
            return is_unchanged(message, turn.shown), turn.answered == answered, turn.depth == depth

        with self._lock:
            turns = [turn for key in _keys(message) for turn in self._turns.get(key, ())]
        if not message.calls:
            # The same words in another place may be an example that the agent wrote itself.
            turns = [turn for turn in turns if turn.answered == answered or turn.depth == depth]
        return max(turns, key=likeness).note if turns else None


def is_unchanged(message: Message, shown: Completion) -> bool:
    """Whether this is the turn as it was shown. Many clients drop the text beside a call."""
    return (
        message.text.strip() in (shown.text.strip(), "")
        and len(message.calls) == len(shown.calls)
        and all(map(_is_same_call, message.calls, shown.calls))
    )


def with_signatures(message: Message, original: Completion) -> Message:
    """The agent's edit of a turn, with as much of the provider's echo as still fits it."""
    echoes = {call.id: call.echo for call in original.calls}
    return replace(
        message,
        calls=tuple(replace(call, echo=echoes.get(call.id)) for call in message.calls),
        echo={key: value for key, value in original.echo.items() if key not in _VERBATIM_ECHOES},
    )


def _is_same_call(sent: RequestedCall, shown: RequestedCall) -> bool:
    # Each client has its own way to repair arguments that it could not read.
    same_arguments = shown.arguments is None or sent.arguments == shown.arguments
    return (sent.id, sent.name) == (shown.id, shown.name) and same_arguments


def _keys(turn: Message | Completion) -> list[tuple[str, ...]]:
    return [(call.id, call.name) for call in turn.calls] or [(turn.text.strip(),)]
