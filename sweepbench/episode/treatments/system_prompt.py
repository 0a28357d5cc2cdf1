"""The system prompt that the spec gives an agent, on the agent or as an axis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.prefix import split_system
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.llm.faults import Interrupted
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request


class PromptPassedOn(Interrupted):
    """The agent passes the prompt on itself, so one that was replaced before was a side call's."""


@dataclass
class SystemPrompt(Treatment):
    name = "system_prompt"
    text: str
    # How the prompt that the agent is handed begins.
    opening: str
    # False for an agent that is known to pass that prompt on.
    replaces: bool
    _has_replaced: bool = False

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        agent = assignment.agent
        if agent.system_prompt is None:
            return None
        instructions = (domain.instructions for domain in assignment.domain_set.needed.values())
        opening = next(filter(None, map(str.strip, (agent.system_prompt, *instructions))), "")
        replaces = agent.is_own and not assignment.passes_prompt_on
        return cls(agent.system_prompt.strip(), opening, replaces)

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        if not is_swept:
            return None
        system, rest = split_system(request.messages)
        if self._is_in(system):
            if self._has_replaced:
                raise PromptPassedOn("the agent passes on its system prompt, so the run restarts")
            self.replaces = False
            return request
        if self._is_in(message for message in rest if message.role in ("system", "user")):
            return request
        if not self.replaces:
            return None if self.text else request
        self._has_replaced = True
        first = replace(system[0], content=self.text) if system else Message("system", self.text)
        return replace(request, messages=[first, *rest] if self.text else rest)

    def why_undelivered(self, *, was_carried: bool) -> str | None:
        what = "No request to the swept model held the spec's `system_prompt`."
        return None if was_carried else f"{what} Have the agent pass it on for every task."

    def _is_in(self, messages: Iterable[Message]) -> bool:
        return bool(self.opening) and any(self.opening in message.text for message in messages)
