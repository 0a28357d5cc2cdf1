"""One conversation as a task. If the recording may be wrong, the task gets no checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from sweepbench.integrations.names import digest
from sweepbench.integrations.traces.joining.conversations import Conversation
from sweepbench.integrations.traces.joining.exchanges import Exchange, Step
from sweepbench.integrations.traces.span import Json
from sweepbench.integrations.traces.writing.arguments import compared, looked_up_values, mentions
from sweepbench.integrations.traces.writing.domains import Tools

# How tools say that they failed, where the protocol has no flag for it.
_ERROR_RESULT = re.compile(
    r"(?i:\A\s*(error\b(?! rate| log| code| count)|an error occurred|traceback \(most))"
    r'|\A\s*\{[^{\[]*?("error"\s*:\s*(true|"[^"]|\{\s*")|"(ok|success)"\s*:\s*false'
    r'|"status"\s*:\s*"error")|"isError"\s*:\s*true'
)
_ESCAPED = re.compile(r"\\u([0-9a-fA-F]{4})")
_LONGEST_CLASS = 200
# A shorter value is in most system prompts by chance, as the number of a rule.
_SHORTEST_IN_PROMPT = 4


@dataclass
class Draft:
    # The fields that say what is asked, and how the tools answer.
    request: Json
    checks: Json
    kind: str
    replies: list[str]
    doubt: tuple[str, str] | None
    # Hashes. Duplicates share the first two.
    request_key: str
    behaviour_key: str
    # What the agent did next, by all that it had seen.
    decisions: dict[int, int]


@dataclass
class _Call:
    step: Step
    # As the domain spells it.
    name: str
    matchers: Json
    message: int
    turn: int
    # In lower case: what the user had said by then.
    told: str

    @cached_property
    def key(self) -> str:
        """Arguments were sorted as they were read."""
        return repr((self.message, self.name, self.matchers))


def draft_task(conversation: Conversation, domain: str, tools: Tools) -> Draft:
    exchanges = [exchange for exchange in conversation.exchanges if exchange.asked.strip()]
    for exchange in exchanges:
        turns = ([s for s in turn if s.name not in tools.handoffs] for turn in exchange.turns)
        exchange.turns = list(filter(None, turns))
    calls = list(_calls(exchanges, tools))
    replies = [exchange.reply or "" for exchange in exchanges]
    # A program that never shows the model these tools' results wants only the call.
    is_single_turn = replies == [""] and len(exchanges[0].turns) == 1
    is_single_turn &= not any(call.step.name in tools.answered for call in calls)
    answered = [call for call in calls if is_single_turn or call.step.result is not None]
    prompt, *follow_ups = [exchange.asked for exchange in exchanges] or [""]
    opening = conversation.exchanges[0]
    request = {
        "prompt": prompt,
        "follow_ups": follow_ups,
        "agent_greeting": opening.reply if follow_ups and not opening.asked else None,
        "domains": [domain],
        "recorded_calls": list(map(_recorded, answered)),
    }
    checks: Json = {
        "expected_tool_calls": [_expected(c, calls, conversation.system) for c in calls],
        "match": "any_order",
    }
    if calls:
        checks["oracle_plan"] = [
            {"tool_name": c.name, "arguments": c.step.arguments} | _waits(c) for c in calls
        ]
    if is_single_turn:
        checks["single_turn"] = True
    else:
        checks |= (
            {"reference_replies": replies} if follow_ups else {"reference_reply": "".join(replies)}
        )
    return Draft(
        {name: value for name, value in request.items() if value},
        checks,
        _kind(calls),
        replies,
        conversation.doubt
        or next(_doubts(conversation, tools, is_single_turn), None)
        or _unknowable(conversation, calls),
        digest(domain, *(" ".join(exchange.asked.split()) for exchange in exchanges)),
        digest(*sorted(call.key for call in calls)),
        _decisions(calls, len(exchanges)),
    )


def _calls(exchanges: list[Exchange], tools: Tools) -> Iterator[_Call]:
    told, results, turn_number = "", "", 0
    for number, exchange in enumerate(exchanges, start=1):
        told += f"\n{exchange.asked.casefold()}"
        for turn in exchange.turns:
            turn_number += 1
            for step in turn:
                tool = tools.definitions.get(step.name, {"name": step.name, "parameters": {}})
                matchers = compared(step.arguments or {}, tool["parameters"], told + results)
                yield _Call(step, tool["name"], matchers, number, turn_number, told)
            results += "".join(f"\n{_readable(step.result)}" for step in turn)


def _readable(result: str | None) -> str:
    """In lower case, and with the letters that JSON has escaped."""
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), result or "").casefold()


def _recorded(call: _Call) -> Json:
    recorded = {"name": call.name, "args": call.matchers, "result": call.step.result or ""}
    if call.step.arguments and call.step.arguments != call.matchers:
        recorded["as_recorded"] = call.step.arguments
    return recorded | ({"failed": True} if call.step.failed else {})


def _waits(call: _Call) -> Json:
    return {"after_message": call.message} if call.message > 1 else {}


def _expected(call: _Call, calls: list[_Call], system: str) -> Json:
    earlier = [other for other in calls if other.turn < call.turn]
    after: list[str | Json] = []
    for value in looked_up_values(call.matchers) if earlier else ():
        is_instructed = len(value) >= _SHORTEST_IN_PROMPT and mentions(system.casefold(), value)
        if is_instructed or mentions(call.told, value):
            continue
        source = next((c for c in earlier if mentions(_readable(c.step.result), value)), None)
        # A result that only repeats its own call's argument is not where the value came from.
        if source is None or value in looked_up_values(source.matchers):
            continue
        namesakes = [c for c in calls if c.name == source.name and c.matchers != source.matchers]
        needed = {"name": source.name, "args": source.matchers} if namesakes else source.name
        if needed not in after and (source.matchers or not namesakes):
            after.append(needed)
    expected = {"name": call.name, "args": call.matchers} | _waits(call)
    return expected | ({"after": after} if after else {})


def _kind(calls: list[_Call]) -> str:
    """The tools in their order. Repeats, and the order within a turn, make no other kind."""
    names = (call.name for call in sorted(calls, key=lambda call: (call.turn, call.name)))
    kind = " > ".join(name for name, _ in groupby(names)) or "no calls"
    if len(kind) > _LONGEST_CLASS:
        return f"{kind[:_LONGEST_CLASS]}... {digest(kind)}"
    return kind


def _decisions(calls: list[_Call], messages: int) -> dict[int, int]:
    decisions, seen = {}, 0
    for number in range(1, messages + 1):
        in_exchange = (call for call in calls if call.message == number)
        for _, group in groupby(in_exchange, lambda call: call.turn):
            turn = sorted((call.key, call.step.result or "") for call in group)
            decisions[seen] = hash(tuple(key for key, _ in turn))
            seen = hash((seen, *turn))
        decisions[seen] = hash("reply")
        seen = hash((seen, "reply"))
    return decisions


def _unknowable(conversation: Conversation, calls: list[_Call]) -> tuple[str, str] | None:
    """The task has the first system prompt, and so lacks a value that only a later one gave."""
    later = conversation.last_system.casefold()
    for call in calls if later else ():
        results = (_readable(other.step.result) for other in calls if other.turn < call.turn)
        known = "\n".join([conversation.system.casefold(), call.told, *results])
        for value in looked_up_values(call.matchers):
            if mentions(later, value) and not mentions(known, value):
                return "incomplete", f"a later system prompt gave {call.name} an argument"
    return None


def _doubts(
    conversation: Conversation, tools: Tools, is_single_turn: bool
) -> Iterator[tuple[str, str]]:
    for number, exchange in enumerate(conversation.exchanges, start=1):
        if exchange.has_media:
            yield "media", f"in message {number}"
        is_greeting = number == 1 and not exchange.turns and len(conversation.exchanges) > 1
        if not (exchange.asked.strip() or is_greeting):
            yield "incomplete", "the agent acts without a message of the user's"
        if exchange.is_retold and tools.history_drops_calls:
            yield "incomplete", f"the calls after message {number} were not recorded"
        for step in exchange.steps:
            if fault := tools.fault_of(step):
                yield "bad_call", fault
            if step.failed or _ERROR_RESULT.search(step.result or ""):
                yield "error", f"{step.name} answered: {step.result}"
            if step.result is None and not is_single_turn:
                yield "incomplete", f"{step.name} has no result"
        if exchange.reply is None and not is_single_turn:
            yield "incomplete", f"message {number} has no reply"
