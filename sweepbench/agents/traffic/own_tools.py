"""Model calls for an agent with `own_tools`, whose tools we see only in its model traffic.

A call is recorded when the model makes it. Its result is filled in when the agent first shows it
to the model. Calls to distractors are answered here: the agent never sees them, so they are put
back into the history of each later request.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from sweepbench.agents.traffic.handoffs import is_handoff
from sweepbench.agents.traffic.our_tools import bare_name
from sweepbench.agents.traffic.turns import TurnMemory, is_unchanged, with_signatures
from sweepbench.episode.episode import Episode
from sweepbench.episode.treatments.tool_faults import message_with
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Reply
from sweepbench.protocols.completion import Completion, RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.spec.agent import checks_out_of_reach
from sweepbench.spec.grid.faults import ToolFault

RESULT_NOT_SEEN = "The agent never showed the model a result."
LEFT_TO_THE_AGENT = "Left to the agent's own code."


@dataclass(frozen=True)
class _Unseen:
    """What the agent was not shown of one model call."""

    # The turns in which the model called only distractors, with their results.
    earlier: Sequence[Message]
    # The last turn as the model wrote it and as the agent got it, and its distractors' results.
    whole: Completion
    shown: Completion
    results: Sequence[Message]
    # By the id of each call that it runs itself: the fault that changes the model's view of it.
    faults: Mapping[str | None, ToolFault | None]

    def around(self, message: Message) -> Iterator[Message]:
        yield from self.earlier
        if not self.results:
            yield message
        elif is_unchanged(message, self.shown):
            yield replace(Message.from_completion(self.whole), name=message.name)
        else:
            hidden = [call for call in self.whole.calls if call not in self.shown.calls]
            yield with_signatures(replace(message, calls=(*message.calls, *hidden)), self.whole)
        yield from self.results


class OwnTools:
    def __init__(self, episode: Episode) -> None:
        if checks := checks_out_of_reach(episode.agent, episode.task, episode.domain_set.needed):
            raise Fault(
                f"The task's {checks[0]} checks the state of our tools, which an agent with "
                "own_tools never changes. Remove one of the two.",
                reason="agent_crashed",
            )
        self._episode = episode
        distractors = episode.domain_set.distractors.values()
        self._distractor_tools = frozenset(tool.name for d in distractors for tool in d.tools)
        self._known_tools = {call.name for call in episode.task.expected_tool_calls or ()}
        self._known_tools |= episode.domain_set.tools.keys() - self._distractor_tools
        self._unseen: TurnMemory[_Unseen] = TurnMemory()
        # The calls whose results have not come back yet, by their place among the run's steps.
        self._unanswered: dict[int, tuple[RequestedCall, ToolFault | None]] = {}
        self._lock = threading.Lock()

    def call(self, request: Request, model: str | None) -> Reply:
        """The first reply that holds something for the agent, less its calls to distractors."""
        self._read_results(request.messages)
        history = self._history(request)
        added = self._distractor_tools - request.tools.names if request.tools else frozenset()
        earlier: list[Message] = []
        while True:
            reply = self._episode.call(replace(request, messages=[*history, *earlier]), model)
            whole = reply.completion
            results, faults = self._record(whole.calls, request, added)
            own = tuple(call for call in whole.calls if call.name not in added)
            if own or not results:
                break
            earlier += [Message.from_completion(whole), *results]
        shown = replace(whole, calls=own, echo={}) if results else whole
        unseen = _Unseen(earlier, whole, shown, results, faults)
        self._unseen.remember(request.messages, shown, unseen)
        return replace(reply, completion=shown)

    def _history(self, request: Request) -> Sequence[Message]:
        """The conversation as the model had it."""
        if not (request.tools or any(message.calls for message in request.messages)):
            # Some providers refuse calls in the history of a request that offers no tools.
            return request.messages
        history: list[Message] = []
        faults: dict[str | None, ToolFault | None] = {}
        for message, unseen in self._unseen.recall(request.messages):
            if unseen:
                history += unseen.around(message)
                faults |= unseen.faults
            else:
                fault = faults.get(message.call_id)
                history.append(message_with(fault, message) if fault else message)
        return _results_in_order(history) if len(history) > len(request.messages) else history

    def _record(
        self, calls: Sequence[RequestedCall], request: Request, added: frozenset[str]
    ) -> tuple[list[Message], dict[str | None, ToolFault | None]]:
        """Record a turn's calls in order. Returns distractors' results, and own calls' faults."""
        episode, results = self._episode, []
        faults: dict[str | None, ToolFault | None] = {}
        with self._lock:
            for call in calls:
                if call.name in added:
                    [step] = episode.act([call], added)
                    results.append(Message("tool", step.result, call_id=call.id))
                elif is_handoff(call.name, request, episode.assignment):
                    episode.hand_off(call, LEFT_TO_THE_AGENT)
                elif call.arguments is None or call.name not in request.tools.names:
                    episode.act([call], offered=())
                else:
                    scored = replace(call, name=bare_name(call.name, self._known_tools))
                    faults[call.id] = fault = episode.treatments.fault_for(call)
                    self._unanswered[episode.note_own_call(scored, RESULT_NOT_SEEN)] = call, fault
        return results, faults

    def _read_results(self, history: Sequence[Message]) -> None:
        # Where a server repeats an id, the latest call and the latest result belong together.
        names: dict[str | None, str] = {}
        results: dict[tuple[str | None, str | None], Message] = {}
        for message in history:
            names |= {call.id: call.name for call in message.calls}
            if message.role == "tool":
                results[message.call_id, names.get(message.call_id)] = message
        with self._lock:
            for place, (call, fault) in reversed(list(self._unanswered.items())):
                if result := results.pop((call.id, call.name), None):
                    del self._unanswered[place]
                    self._episode.note_own_result(place, result.text, result.is_error, fault)


def _results_in_order(history: Sequence[Message]) -> list[Message]:
    """Some providers pair results with calls by their order, not their ids."""
    ordered: list[Message] = []
    for are_results, messages in groupby(history, lambda message: message.role == "tool"):
        ids = [call.id for call in ordered[-1].calls] if are_results and ordered else []
        places: dict[str | None, int] = {call_id: place for place, call_id in enumerate(ids)}
        ordered += sorted(messages, key=lambda message: places.get(message.call_id, len(ids)))
    return ordered
