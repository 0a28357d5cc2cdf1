"""Cuts a list of messages into exchanges: what the user said, the calls made, and the reply."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sweepbench.integrations.traces.span import Call, Json, Message
from sweepbench.protocols.completion import parse_arguments

# pydantic-ai and smolagents have the model give its reply as a call to one of these.
FINAL_ANSWER = re.compile(r"final_result(_\w+)?|final_answer")


@dataclass
class Step:
    """A call, with its result if that was recorded."""

    id: str
    name: str
    written_arguments: str
    result: str | None = None
    failed: bool = False

    @cached_property
    def arguments(self) -> Json | None:
        """None unless they are a JSON object."""
        return parse_arguments(self.written_arguments)


@dataclass
class Exchange:
    # Empty for what the agent did before the user's first message.
    asked: str = ""
    # The calls of one turn were asked for at once.
    turns: list[list[Step]] = field(default_factory=list)
    reply: str | None = None
    has_media: bool = False
    # It is known only from a later call's history, which shows no tool calls in it.
    is_retold: bool = False
    # It had tool calls, and the program left them out of the history.
    lost_its_calls: bool = False

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for step in turn]


def exchanges_of(messages: Iterable[Message]) -> list[Exchange]:
    exchanges, previous_role = [Exchange()], ""
    for message in messages:
        last = exchanges[-1]
        if message.role == "user":
            if last.turns or last.reply is not None:
                exchanges.append(last := Exchange())
            last.asked = f"{last.asked}\n\n{message.text}" if last.asked else message.text
            last.has_media |= message.has_media
        elif message.role == "tool":
            _add_result(last, message)
        elif message.role == "assistant":
            # The Responses API gives each call of a turn as an item of its own.
            _add_turn(last, message, continues=previous_role == "assistant")
        previous_role = message.role
    return exchanges


def _add_turn(exchange: Exchange, message: Message, *, continues: bool) -> None:
    answers = [call for call in message.calls if FINAL_ANSWER.fullmatch(call.name)]
    if steps := [Step(*call) for call in message.calls if call not in answers]:
        if not (continues and exchange.turns and exchange.reply is None):
            exchange.turns.append([])
        exchange.turns[-1] += steps
        exchange.reply = None
    if answers:
        exchange.reply = _answer(answers[-1])
    elif not steps and message.text.strip():
        exchange.reply = message.text


def _answer(call: Call) -> str:
    values = list((parse_arguments(call.arguments) or {}).values())
    return values[0] if len(values) == 1 and isinstance(values[0], str) else call.arguments


def _add_result(exchange: Exchange, message: Message) -> None:
    """Results without ids, such as Gemini's, are in the order of their calls."""
    waiting = [step for turn in exchange.turns[-1:] for step in turn if step.result is None]
    named = [step for step in waiting if step.id == message.call_id]
    for step in (named or [s for s in waiting if not (s.id and message.call_id)])[:1]:
        step.result, step.failed = message.text, message.failed


def positions(exchanges: Iterable[Exchange]) -> Iterator[int]:
    """A hash of the conversation so far, at each point where the model has spoken.

    Programs often drop earlier exchanges' calls from the history, shorten old results or change the
    system prompt. None of those changes a position.
    """
    spoken = 0
    for exchange in exchanges:
        spoken = position = hash((spoken, "".join(exchange.asked.split())))
        for turn in exchange.turns:
            position = hash((position, *[(step.name, step.written_arguments) for step in turn]))
            yield position
        if exchange.reply is not None:
            spoken = hash((spoken, "".join(exchange.reply.split())))
            yield spoken
