"""The system prompt that the spec gives an agent, on the agent or as an axis."""

from dataclasses import dataclass
from typing import ClassVar, Self

from sweepbench.episode.assignment import Assignment
from sweepbench.protocols.request import Request


@dataclass(frozen=True)
class SystemPrompt:
    name: ClassVar[str] = "system_prompt"
    text: str

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        text = assignment.agent.system_prompt
        return None if text is None else cls(text.strip())

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        """Every agent is handed the prompt, so this only finds out whether it was passed on."""
        return request if is_swept and any(self.text in text for text in request.texts) else None
