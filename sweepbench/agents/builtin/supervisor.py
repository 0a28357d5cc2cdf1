"""A supervisor, whose tools are sub-agents: one for each domain, new for each hand-off."""

from collections.abc import Sequence

from langchain_core.runnables import RunnableConfig

from sweepbench.agents.builtin.react import Actor
from sweepbench.agents.builtin.team import INSTRUCTIONS, team_of
from sweepbench.episode.episode import Episode
from sweepbench.protocols.attachments import user_message
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message

SPECIALIST_REPLIED = "The specialist sent the user this reply:\n\n"


def play(episode: Episode, config: RunnableConfig) -> None:
    _Supervisor(episode).play(config)


def commission(prompt: str, instructions: object) -> str:
    """What a sub-agent is asked."""
    return f"{prompt}\n\n# From your supervisor\n\n{instructions}" if instructions else prompt


def _request_in(dialogue: Sequence[Message]) -> str:
    """A sub-agent starts afresh, so it is told all that the user and the team have said."""
    *earlier, latest = dialogue
    if not earlier:
        return latest.text
    said = "\n\n".join(f"{message.role.title()}: {message.text}" for message in earlier)
    return f"# The conversation so far\n\n{said}\n\n# The user's new message\n\n{latest.text}"


class _Supervisor(Actor):
    def __init__(self, episode: Episode) -> None:
        self._team = team_of(episode.domain_set, episode.agent)
        super().__init__(episode, self._team.front)

    def carry_out(self, call: RequestedCall) -> str:
        episode = self.episode
        if call.name not in self._team.domains:
            return super().carry_out(call)
        if episode.over:
            return episode.hand_off(call, "Error: the run has already ended.", "failed").result
        step = episode.hand_off(call, f"Handed to {self._team.domains[call.name].name}.")
        if step.status != "ok":
            return step.result
        request = commission(_request_in(self.dialogue), step.arguments.get(INSTRUCTIONS))
        asked = user_message(request, episode.task.attachments)
        report = Actor(episode, self._team.member(call.name)).respond([asked])
        if report is None and (reply := episode.sent_reply) is not None:
            # The supervisor reads this when the user next writes.
            return SPECIALIST_REPLIED + reply
        return report or "The specialist made no report."
