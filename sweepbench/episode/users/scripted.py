"""A user who sends fixed messages, whatever the agent replies."""

from collections.abc import Iterable, Sequence

from sweepbench.protocols.messages import Message
from sweepbench.records.runs import EndedBy, UserMessage


class ScriptedUser:
    def __init__(self, messages: Iterable[str]) -> None:
        self._messages = iter(messages)

    def speak(self, dialogue: Sequence[Message]) -> UserMessage | EndedBy:
        text = next(self._messages, None)
        return "script" if text is None else UserMessage(text=text)
