"""The ReAct loop: the model thinks and calls tools until it replies.

Every built-in agent that calls a model is this graph. They differ in their `Actor`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from operator import itemgetter
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue, Topic
from langgraph.pregel import NodeBuilder, Pregel
from langgraph.runtime import Runtime

from sweepbench.agents.retrieval import prefix_for
from sweepbench.episode.conversation import converse
from sweepbench.episode.episode import Episode
from sweepbench.episode.prefix import PromptPrefix, history_of
from sweepbench.llm.tracing import complete
from sweepbench.protocols.completion import Completion, RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request


def play(episode: Episode, config: RunnableConfig) -> None:
    """Also `tool_search`, whose prompt holds only the domains that it retrieved."""
    # The dialogue, which every kind of agent is given, lacks the calls of earlier messages.
    if history := history_of(episode.task, "assistant"):
        history.append(Message("assistant", episode.task.agent_greeting or ""))
    Actor(episode, history=history).play(config)


@dataclass(eq=False)
class Actor:
    """The model in one conversation."""

    episode: Episode
    # A member of a team is given its prefix. One who works alone retrieves it for each message.
    given_prefix: PromptPrefix | None = None
    prefix: PromptPrefix = field(init=False)
    history: list[Message] = field(default_factory=list)
    # What the user and the agent have said to each other, up to the message being answered.
    dialogue: Sequence[Message] = ()
    # What the latest turn asked for, and what it said.
    calls: Sequence[RequestedCall] = ()
    said: str = ""

    def play(self, config: RunnableConfig) -> None:
        converse(self.episode, partial(self.respond, config=config))

    def respond(
        self, dialogue: Sequence[Message], config: RunnableConfig | None = None
    ) -> str | None:
        """The model's last words, or None if its calls ended the exchange."""
        episode, self.dialogue = self.episode, dialogue
        asked = "\n".join(message.text for message in dialogue if message.role == "user")
        self.prefix = self.given_prefix or prefix_for(episode.domain_set, episode.agent, asked)
        self.hear(dialogue[-1:] if self.history else dialogue)
        # The episode keeps the record, so the graph need not report its state after each step.
        graph = _graph(episode.agent.kind)
        graph.invoke({"messages": list(self.history)}, config, context=self, stream_mode=[])
        if config:
            # A trace's id belongs to the first exchange alone.
            config.pop("run_id", None)
        return None if self.calls else self.said

    def hear(self, messages: Sequence[Message]) -> None:
        self.history += messages

    def think(self, history: list[Message]) -> Message:
        system = Message("system", self.prefix.system_prompt)
        completion = self.ask(Request([system, *history], self.prefix.tools))
        self.calls, self.said = completion.calls, completion.text
        return Message.from_completion(completion)

    def ask(self, request: Request) -> Completion:
        return complete(self.episode, self.episode.spec, request)

    def act(self) -> list[Message]:
        return [Message("tool", self.carry_out(call), call_id=call.id) for call in self.calls]

    def carry_out(self, call: RequestedCall) -> str:
        [step] = self.episode.act([call], offered=self.prefix.tools.names)
        return step.result


def _turn(messages: list[Message], runtime: Runtime[Actor]) -> dict[str, list[Message]]:
    """The messages lack the system prompt, which a hand-off may change."""
    actor = runtime.context
    thought = actor.think(messages)
    added = [thought, *(actor.act() if actor.calls else [])]
    actor.history += added
    goes_on = actor.calls and not actor.episode.over
    return {"next": messages + added if goes_on else [], "added": added}


@cache
def _graph(name: str) -> Any:
    """Built once under each name that traces show. All that differs is in the context.

    A turn runs whenever `messages` is given any. Each step of a graph costs most of a millisecond,
    so thinking and acting are one node, and this is no `StateGraph`, which adds a step to start.
    """
    turn = NodeBuilder().subscribe_only("messages").do(_turn)  # type: ignore[arg-type]
    return Pregel(
        name=name,
        nodes={"turn": turn.write_to(messages=itemgetter("next"), last_turn=itemgetter("added"))},
        channels={"messages": Topic(Message), "last_turn": LastValue(list)},
        input_channels=["messages"],
        output_channels=["last_turn"],
    )
