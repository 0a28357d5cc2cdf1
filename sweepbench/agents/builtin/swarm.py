"""A swarm: one conversation, which the domains' agents hand over to each other.

It starts at a front desk, since starting with the first domain would give the task's own away.
"""

from langchain_core.runnables import RunnableConfig

from sweepbench.agents.builtin.react import Actor
from sweepbench.agents.builtin.team import team_of
from sweepbench.episode.episode import Episode
from sweepbench.episode.prefix import PromptPrefix
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message


def play(episode: Episode, config: RunnableConfig) -> None:
    _Swarm(episode).play(config)


class _Swarm(Actor):
    def __init__(self, episode: Episode) -> None:
        self._team = team_of(episode.domain_set, episode.agent)
        self._successor: PromptPrefix | None = None
        super().__init__(episode, self._team.front)

    def act(self) -> list[Message]:
        # Calls that follow a hand-off in the same turn still use the present member's tools.
        results = super().act()
        # Whoever has the conversation when they reply also gets the user's next message.
        self.prefix = self.given_prefix = self._successor or self.prefix
        self._successor = None
        return results

    def carry_out(self, call: RequestedCall) -> str:
        if call.name not in self._team.domains:
            return super().carry_out(call)
        if self._successor:
            refusal = "Error: the request can go to only one specialist at a time."
            return self.episode.hand_off(call, refusal, "failed").result
        step = self.episode.hand_off(call, f"Handed to {self._team.domains[call.name].name}.")
        if step.status == "ok":
            self._successor = self._team.member(call.name)
        return step.result
