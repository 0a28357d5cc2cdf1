"""Sends a client's request on in its own protocol, with only what the treatments have changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from sweepbench.protocols.common.lenient import as_object, as_objects
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import ToolSet
from sweepbench.protocols.source import Source
from sweepbench.protocols.wire import Json

_CACHE_MARKERS = ("cache_control", "prompt_cache_breakpoint")


def tools(source: Source, wanted: ToolSet, declare: Callable[[Json], Json]) -> list[Json]:
    """The client's list, between the tools that were added. `declare` writes one of those."""
    added = [each for each in wanted.functions if each["name"] not in source.declarations]
    before = [*takewhile(lambda each: each["name"] not in source.declarations, wanted.functions)]
    own = with_edited_tools(list(source.tools), source, wanted)
    return [*map(declare, before), *own, *map(declare, added[len(before) :])]


def with_edited_tools(written: list[Any], source: Source, wanted: ToolSet) -> list[Any]:
    """A part of the client's request, with each tool that it declares as `wanted` has it."""
    now = {function["name"]: function for function in wanted.functions}
    edits: dict[int, Json | None] = {}
    for name, declared in source.declarations.items():
        if name not in now:
            edits[id(declared.written)] = None
        elif now[name] != declared.function:
            keys = {"description": "description", "parameters": declared.schema_field}
            changed = (key for key in keys if now[name].get(key) != declared.function[key])
            edit = {keys[key]: now[name].get(key) for key in changed}
            edits[id(declared.written)] = {**declared.written, **edit}

    def is_kept(item: Any) -> bool:
        return all(edits.get(id(each), True) for each in (item, as_object(item).get("function")))

    def edited(value: Any) -> Any:
        if isinstance(value, list):
            return [edited(item) for item in value if is_kept(item)]
        if isinstance(value, dict):
            return edits.get(id(value)) or {key: edited(item) for key, item in value.items()}
        return value

    return edited(written) if edits else written


def edited_content(
    message: Message, written: Any, block_of: Callable[[Part], Mapping[str, Any] | str]
) -> str | list[Any]:
    """The content of a message that a treatment has changed, in place of the `written` one.

    The client's cache markers stay. Without them, a treated cell would seem to cost more.
    """
    assert message.written is not None
    new, old, blocks = message.content, message.written.as_read.content, as_objects(written)
    if isinstance(new, str) and not blocks:
        return new

    def blocks_of(parts: Iterable[Part]) -> list[Any]:
        return [block_of(p) for p in parts if not isinstance(p, TextPart) or p.text.strip()]

    parts: Sequence[Part] = [TextPart(new)] if isinstance(new, str) else new
    last = blocks[-1] if blocks else {}
    marker = {key: last[key] for key in _CACHE_MARKERS if key in last}
    if isinstance(new, str) and isinstance(old, str) and old and old in new:
        before, _, after = new.partition(old)
        kept = [*blocks[:-1], {key: value for key, value in last.items() if key not in marker}]
        result = [*blocks_of([TextPart(before)]), *kept, *blocks_of([TextPart(after)])]
    else:
        result = blocks_of(parts)
        marker = {key: b[key] for b in blocks for key in _CACHE_MARKERS if key in b}
    return [*result[:-1], {**result[-1], **marker}] if result else ""


def join_turns(turns: Iterable[tuple[Message, Mapping[str, Any]]], key: str) -> list[Json]:
    """Joins neighbours of one role, unless the client itself sent them as two turns.

    Each turn comes with the message that it was made from. `key` holds its content.
    """
    joined: list[Json] = []
    is_clients = False
    for message, turn in turns:
        is_apart = is_clients and message.written is not None and not message.written.continues
        if joined and joined[-1].get("role", "user") == turn.get("role", "user") and not is_apart:
            joined[-1][key] = [*as_blocks(joined[-1][key]), *as_blocks(turn[key])]
            # Both providers want the results of calls ahead of any text.
            joined[-1][key].sort(key=lambda block: not _is_result(block))
        elif turn.get(key):
            joined.append(dict(turn))
        is_clients = message.written is not None
    return joined


def as_blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def _is_result(block: Json) -> bool:
    is_geminis = "functionResponse" in block or "function_response" in block
    return is_geminis or block.get("type") == "tool_result"
