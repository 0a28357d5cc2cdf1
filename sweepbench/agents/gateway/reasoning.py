"""Gives a provider back the reasoning and signatures that its agent was not shown, or has lost."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sweepbench.agents.traffic.turns import TurnMemory, is_unchanged, with_signatures
from sweepbench.protocols.common.openai_style import repaired_name
from sweepbench.protocols.common.thinking import AS_WRITTEN
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.gemini.wire import PARTS
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

# Each is a field or the type of a block, in one of the protocols.
_KINDS = {"reasoning", "reasoning_content", "reasoning_details", "extra_content", AS_WRITTEN}
_KINDS |= {"thinking", "redacted_thinking", "thoughtSignature"}


def says_all(model: ModelSpec, request: Request, body: Any, shown: Completion) -> bool:
    """Whether the agent may have the provider's own body, and send its content back as it is.

    Not if that holds thinking in its text, a hidden or garbled call, or text past a stop sequence.
    """
    whole = wire_for(model).decode(body, "", request)
    # Gemini gives calls no ids. Any other protocol needs those that we have made up for them.
    has_ids = model.api == "gemini" or [c.id for c in whole.calls] == [c.id for c in shown.calls]
    return (
        has_ids
        and AS_WRITTEN not in whole.echo
        and (whole.text, len(whole.calls)) == (shown.text, len(shown.calls))
        and all(call.arguments is not None for call in whole.calls)
        and all(
            c.name in request.tools.names or c.name == repaired_name(c.name) for c in whole.calls
        )
    )


def restored(request: Request, turns: TurnMemory[Completion | None]) -> Request:
    """The request, with what the provider wants back in each of the turns that are remembered."""
    messages = []
    for message, original in turns.recall(request.messages):
        if original is None or _has_its_reasoning(message, original):
            messages.append(message)
        elif is_unchanged(message, original):
            messages.append(replace(Message.from_completion(original), name=message.name))
        else:
            messages.append(with_signatures(message, original))
    return replace(request, messages=messages)


def reasoning_in(completion: Completion) -> set[str]:
    """The kinds of reasoning and signature that it has."""
    # Gemini's calls repeat a signature that is in the turn's echo already.
    calls = () if PARTS in completion.echo else completion.calls
    return {*_kinds([completion.echo, *({"extra_content": call.echo} for call in calls)])}


def _has_its_reasoning(message: Message, original: Completion) -> bool:
    kinds = reasoning_in(original)
    return bool(kinds) and kinds <= {*_kinds(message.verbatim)}


def _kinds(value: Any) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _kinds(item)
    elif isinstance(value, dict):
        yield from (kind for kind in _KINDS if value.get(kind) or value.get("type") == kind)
        yield from _kinds(list(value.values()))
