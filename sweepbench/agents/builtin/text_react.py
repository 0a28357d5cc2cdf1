"""ReAct in plain text, for models without native tool calls."""

from collections.abc import Sequence

from langchain_core.runnables import RunnableConfig

from sweepbench.agents.builtin.react import Actor
from sweepbench.agents.builtin.text_format import REMINDER, STOP, in_text
from sweepbench.agents.builtin.text_reader import read_turn
from sweepbench.episode.episode import Episode
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request


def play(episode: Episode, config: RunnableConfig) -> None:
    _TextActor(episode).play(config)


class _TextActor(Actor):
    def __init__(self, episode: Episode) -> None:
        super().__init__(episode)
        spec = episode.spec
        takes_stop = spec.preset.accepts_stop and "stop" not in spec.params
        # Without a stop sequence, a model may invent observations until its output runs out.
        self._stop = [STOP] if takes_stop else None

    def hear(self, messages: Sequence[Message]) -> None:
        self._system = Message("system", in_text(self.prefix).system_prompt)
        if self.history and self.history[-1].role == "user":
            # This is the reply tool's result. Many chat templates need the roles to alternate.
            messages = [Message("user", f"{self.history.pop().text}\n\n{messages[-1].text}")]
        super().hear(messages)

    def think(self, history: list[Message]) -> Message:
        completion = self.ask(Request([self._system, *history], stop=self._stop))
        turn = read_turn(completion.text)
        self.calls, self.said = turn.calls, turn.answer
        return Message("assistant", turn.kept)

    def act(self) -> list[Message]:
        observations = (f"Observation: {self.carry_out(call)}" for call in self.calls)
        return [Message("user", "\n\n".join(observations))]

    def carry_out(self, call: RequestedCall) -> str:
        result = super().carry_out(call)
        return f"{result} {REMINDER}" if call.arguments is None else result
