"""Puts a streamed Chat Completions reply together."""

from collections.abc import Mapping
from typing import Any

from sweepbench.protocols.common.lenient import as_object, as_objects, as_text, stated
from sweepbench.protocols.completion import parse_arguments
from sweepbench.protocols.wire import Json, Stream


class ChatStream(Stream):
    # These come in pieces. Any other text, such as an id or a role, is whole and may be repeated.
    _IN_PIECES = frozenset(
        {"content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary"}
        | {"input"}
    )

    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        super().__init__(path, fields)
        self._choice: Json = {"index": 0}
        self._message: Json = {"role": "assistant", "content": None}

    def _add(self, event: Json) -> None:
        self._body |= stated(event, but="choices")
        for choice in as_objects(event.get("choices")):
            if not choice.get("index"):
                delta = as_object(choice.get("delta"))
                logprobs = as_object(choice.pop("logprobs", None))
                for name, tokens in logprobs.items():
                    held = self._choice.setdefault("logprobs", {}).setdefault(name, [])
                    held.extend(as_objects(tokens))
                self._choice |= {k: v for k, v in stated(choice, but="delta").items() if v}
                self._merge(self._message, delta)
                self.has_output |= any(value for name, value in delta.items() if name != "role")
        # Usage comes last, and not every server closes with [DONE].
        self._has_ended |= bool(event.get("usage") and self._choice.get("finish_reason"))

    def _done(self) -> None:
        self._has_ended = self.is_closed = True

    def _whole(self) -> Json | None:
        # A gateway may close a stream neatly after its own upstream has broken off.
        if not self._choice.get("finish_reason"):
            return None
        choice = self._choice | {"message": self._message}
        return self._body | {"object": "chat.completion", "choices": [choice]}

    def _merge(self, whole: Json, delta: Json) -> None:
        for name, value in stated(delta).items():
            held = whole.get(name)
            if name == "content" and list in (type(value), type(held)):
                whole[name] = [*_as_parts(held), *_as_parts(value)]
            elif isinstance(value, list):
                whole[name] = items = as_objects(held)
                for item in as_objects(value):
                    self._merge(_item_for(items, item), item)
            elif isinstance(value, dict):
                whole[name] = as_object(held)
                self._merge(whole[name], value)
            elif name in self._IN_PIECES and isinstance(value, str):
                whole[name] = as_text(held) + value
            elif not held:
                whole[name] = value


def _as_parts(content: Any) -> list[Json]:
    is_text = content and isinstance(content, str)
    return [{"type": "text", "text": content}] if is_text else as_objects(content)


def _item_for(items: list[Json], piece: Json) -> Json:
    """The call or reasoning item that a piece continues, or else a new one.

    Some servers give every call the same index, or none, so a new id also starts a new item. So
    does a named call with arguments that follows a whole one, since some give no ids either.
    """
    for item in reversed(items):
        differs = (piece.get(k) and item.get(k) and piece[k] != item[k] for k in ("id", "type"))
        if item.get("index") == piece.get("index") and not any(differs):
            if _begins_another_call(piece, item):
                break
            return item
    items.append({})
    return items[-1]


def _begins_another_call(piece: Json, item: Json) -> bool:
    new, held = as_object(piece.get("function")), as_object(item.get("function"))
    if not (new.get("name") and as_text(new.get("arguments")).startswith("{")):
        return False
    written = as_text(held.get("arguments")).strip()
    return bool(written) and parse_arguments(written) is not None
