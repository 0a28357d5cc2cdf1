"""Joins model calls into conversations, whatever their order and their trace ids.

A call continues another if its input begins with the other's input and reply. A conversation ends
with a call that none continues. Messages wait on disk, and memory holds a few hashes for each call.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from sweepbench.integrations.traces.joining.exchanges import Exchange, Step, exchanges_of, positions
from sweepbench.integrations.traces.joining.feedback import Feedback
from sweepbench.integrations.traces.span import Call, Json, Message, Span
from sweepbench.integrations.traces.spool import Spool

# How many calls in a row may be missing from a conversation before it is taken for two.
_LONGEST_GAP = 4


@dataclass
class Conversation:
    trace_ids: list[str]
    system: str
    # Their definitions as JSON, or empty.
    tools: str
    exchanges: list[Exchange]
    # Why the recording may be wrong: the kind of reason, and what was recorded.
    doubt: tuple[str, str] | None = None
    # Empty unless the system prompt changed on the way.
    last_system: str = ""


@dataclass(slots=True, eq=False)
class _ModelCall:
    trace_id: str
    session_id: str
    started: float
    # Places in the spool.
    messages: int
    system: int
    # Without the system messages that came after the model's first answer.
    opening_system: int
    tools: int
    position: int
    # The positions before it, the nearest first.
    earlier: tuple[int, ...]
    # Hashes of the ids of the tool calls so far, with its reply and without.
    call_ids: tuple[int, int]
    exchanges: int
    # Whether it has the reply, whether it has tool calls, and how many tools it defines.
    detail: tuple[bool, bool, int]
    parent: "_ModelCall | None" = field(default=None, repr=False)
    is_continued: bool = False

    @property
    def has_tools(self) -> bool:
        return any(self.detail[1:])


class Joiner:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        # Every trace, with the most that was found in it so far.
        self.traces: dict[str, str] = {}
        self.side_conversations = 0
        self._calls: dict[tuple[str, int], _ModelCall] = {}
        self._shared: dict[int, int] = {}
        # Most conversations have the same few system prompts and tools.
        self._text_at: Callable[[int], str] = lru_cache(maxsize=16)(spool.get)
        self._last_tools: tuple[list[Json], int] = [], self._put_once("")
        self._tool_runs: dict[str, list[int]] = defaultdict(list)
        self._errors: dict[str, str] = {}
        self._feedback = Feedback()
        # For calls that send only what is new: by the id of a response or of a tool call, the
        # call that gave it, and the spans that go on from it.
        self._origins: dict[int, _ModelCall] = {}
        self._sequels: dict[int, list[int]] = defaultdict(list)

    def add(self, span: Span) -> None:
        trace_id = span.trace_id = sys.intern(span.trace_id)
        if owner := trace_id or span.session_id:
            for name, value in span.scores:
                self._feedback.add(owner, name, value)
        if not trace_id:
            return
        self.traces.setdefault(trace_id, "no_model_call")
        if span.error:
            self._errors.setdefault(trace_id, str(span.error)[:2000])
        if span.kind == "tool":
            self._tool_runs[trace_id].append(self._spool.put((span.started, span.messages)))
        elif span.kind == "model":
            self._add_model_call(span)

    def _add_model_call(self, span: Span) -> None:
        opening = next((m for m in span.messages if m.role != "system"), Message("assistant"))
        if link := span.previous_response_id or opening.call_id:
            self.traces[span.trace_id] = "no_start"
            self._sequels[hash(link)].append(self._spool.put(span))
        elif any(message.role == "user" for message in span.messages):
            self._index(span)
        elif self.traces[span.trace_id] == "no_model_call":
            has_input = any(message.role != "assistant" for message in span.messages)
            self.traces[span.trace_id] = "no_start" if has_input else "no_content"

    def _index(self, span: Span) -> list[int]:
        """Returns the ids by which another call may go on from this one."""
        self.traces[span.trace_id] = "side_call"
        exchanges = exchanges_of(span.messages)
        reached = list(positions(exchanges))
        reply = span.messages[-1]
        if reply.role != "assistant" or not reached:
            reached.append(hash((*reached[-1:], exchanges[-1].asked, "no reply")))
        ids = [call.id for message in span.messages for call in message.calls]
        roles = [message.role for message in span.messages] + ["assistant"]
        answered = roles.index("assistant", roles.index("user") if "user" in roles else 0)
        system = self._put_system(span.messages)
        call = _ModelCall(
            span.trace_id,
            sys.intern(span.session_id),
            span.started,
            self._spool.put([_packed(m) for m in span.messages if m.role != "system"]),
            system,
            self._put_system(span.messages[:answered]) if "system" in roles[answered:] else system,
            self._put_tools(span.tools),
            reached[-1],
            tuple(reached[-2 : -3 - _LONGEST_GAP : -1]),
            (hash(tuple(ids)), hash(tuple(ids[: len(ids) - len(reply.calls)]))),
            len(exchanges),
            (exchanges[-1].reply is not None, bool(ids), len(span.tools)),
        )
        # A framework and its client may both record a call. The later span is the client's.
        twin = self._calls.setdefault((call.trace_id, call.position), call)
        if (call.detail, call.started) > (twin.detail, twin.started):
            self._calls[call.trace_id, call.position] = call
        links = [hash(id_) for id_ in (span.response_id, *(c.id for c in reply.calls)) if id_]
        self._origins.update(dict.fromkeys(links, call))
        return links

    def _messages(self, call: _ModelCall) -> list[Message]:
        return [
            Message(role, text, calls and tuple(map(Call._make, calls)), *others)
            for role, text, calls, *others in self._spool.get(call.messages)
        ]

    def _put_system(self, messages: list[Message]) -> int:
        texts = [message.text for message in messages if message.role == "system"]
        return self._put_once("\n\n".join(dict.fromkeys(texts)))

    def _put_tools(self, tools: list[Json]) -> int:
        if tools != self._last_tools[0]:
            self._last_tools = tools, self._put_once(_as_json(tools))
        return self._last_tools[1]

    def _put_once(self, text: str) -> int:
        if (place := self._shared.get(hash(text))) is None:
            place = self._shared[hash(text)] = self._spool.put(text)
        return place

    def conversations(self) -> Iterator[Conversation]:
        self._complete_sequels()
        calls = sorted(self._calls.values(), key=lambda call: call.started)
        _link(calls)
        endings: dict[str, list[_ModelCall]] = defaultdict(list)
        for call in calls:
            if not call.is_continued:
                endings[call.trace_id].append(call)
        with_tools = {call.trace_id for call in calls if call.has_tools}
        for trace_id, ends in endings.items():
            # Routers, guards and summaries share the agent's trace, and may quote its answer.
            own = [end for end in ends if end.has_tools or trace_id not in with_tools]
            if main := max(own, key=lambda end: end.detail[:2], default=None):
                own = [e for e in own if (e.system, e.tools) == (main.system, main.tools)]
                own = own if main.has_tools or self._text_at(main.system) else [main]
            self.side_conversations += len(ends) - len(own)
            yield from (self._conversation(end, is_alone=len(own) == 1) for end in own)

    def _complete_sequels(self) -> None:
        """Give each call that sent only what was new the history that the provider kept."""
        links = [link for link in self._sequels if link in self._origins]
        for link in links:
            origin = self._origins[link]
            for place in self._sequels.pop(link, ()):
                span: Span = self._spool.get(place)
                system = [message for message in span.messages if message.role == "system"]
                system = system or [Message("system", self._text_at(origin.system))]
                span.messages = system + self._messages(origin) + span.messages
                links += self._index(span)
        self._origins.clear()

    def _conversation(self, end: _ModelCall, *, is_alone: bool) -> Conversation:
        chain = [end]
        while parent := chain[-1].parent:
            chain.append(parent)
        exchanges = exchanges_of(self._messages(end))
        # A later call's history may lack the tool calls that an exchange's own last call shows.
        last_calls = {call.exchanges: call for call in reversed(chain)}
        for number, exchange in enumerate(exchanges[:-1], start=1):
            if exchange.asked and not exchange.turns:
                exchange.is_retold = number not in last_calls
                if call := last_calls.get(number):
                    exchange.turns = exchanges_of(self._messages(call))[-1].turns
                    exchange.lost_its_calls = bool(exchange.turns)
        texts = [self._text_at(place) for place in dict.fromkeys(c.tools for c in chain[::-1])]
        if len(texts) > 1:
            by_name = {tool["name"]: tool for text in texts if text for tool in json.loads(text)}
            texts = [_as_json(list(by_name.values()))]
        trace_ids = list(dict.fromkeys(call.trace_id for call in reversed(chain)))
        # Programs add results and summaries to the system prompt, which would give the answer away.
        # So it is the first one of the last agent, which is told from the others by its tools.
        tools = next((call.tools for call in chain if call.detail[2]), end.tools)
        opening = next(call.opening_system for call in reversed(chain) if call.tools == tools)
        conversation = Conversation(trace_ids, self._text_at(opening), texts[0], exchanges)
        if end.system != opening:
            conversation.last_system = self._text_at(end.system)
        sessions = dict.fromkeys(call.session_id for call in chain)
        conversation.doubt = self._feedback.doubt([*trace_ids, *sessions])
        if error := next(filter(None, map(self._errors.get, trace_ids)), None):
            conversation.doubt = ("error", error)
        if is_alone and (places := self._tool_runs.get(end.trace_id)):
            self._add_tool_runs(conversation, places, end.started)
        return conversation

    def _add_tool_runs(self, conversation: Conversation, places: list[int], started: float) -> None:
        """The tools' own spans count only where the model's messages show no call."""
        if any(exchange.turns for exchange in conversation.exchanges):
            return
        runs = sorted(map(self._spool.get, places), key=lambda run: run[0])
        turns: list[list[Step]] = [t for _, said in runs for t in exchanges_of(said)[0].turns]
        if turns and runs[0][0] < started:
            conversation.doubt = conversation.doubt or ("called_by_code", turns[0][0].name)
        else:
            conversation.exchanges[-1].turns = turns


def _as_json(tools: list[Json]) -> str:
    return json.dumps(tools, ensure_ascii=False) if tools else ""


def _packed(message: Message) -> tuple[object, ...]:
    """Plain tuples are pickled several times faster than named ones."""
    return (
        (*message[:2], [*map(tuple, message.calls)], *message[3:]) if message.calls else message[:]
    )


def _link(calls: list[_ModelCall]) -> None:
    """Give each call its parent. Conversations that begin alike get one each, told by their ids."""

    def keys(call: _ModelCall, position: int, call_ids: int) -> Iterator[int]:
        hints = (call.trace_id, call.session_id, (call_ids, call.system), call.system, True)
        return (hash((position, hint)) for hint in hints if hint != "")

    wanted = {position for call in calls for position in call.earlier}
    candidates: dict[int, list[_ModelCall]] = defaultdict(list)
    for call in reversed(calls):
        for key in keys(call, call.position, call.call_ids[0]) if call.position in wanted else ():
            candidates[key].append(call)
    for call in calls:
        sought = (key for at in call.earlier for key in keys(call, at, call.call_ids[1]))
        if found := next(filter(None, map(candidates.get, sought)), None):
            while len(found) > 1 and found[-1].is_continued:
                found.pop()
            call.parent = found[-1]
            call.parent.is_continued = True
