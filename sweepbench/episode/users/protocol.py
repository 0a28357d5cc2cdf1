"""What every kind of user provides."""

from collections.abc import Sequence
from typing import Protocol

from sweepbench.protocols.messages import Message
from sweepbench.records.runs import EndedBy, UserMessage


class User(Protocol):
    def speak(self, dialogue: Sequence[Message]) -> UserMessage | EndedBy:
        """The user's next message, or why there is none.

        The dialogue holds only what the two have said to each other, as the agent sees it. An
        exception is never the agent's failure: the job ends `error`.
        """
