"""Puts a streamed reply together into the body that a plain one would have had.

So nothing after the transport knows of streams, and the journal holds one form of each protocol.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from sweepbench.llm.completion import parse_arguments, parse_body
from sweepbench.llm.wire.lenient import as_count, as_object, as_objects, as_text

Json = dict[str, Any]


class Stream(ABC):
    """One streamed reply: how it is asked for, and what has arrived of it."""

    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        self.path = path
        # Added to the request's body.
        self.fields = fields
        # Whether any text, thinking or call has arrived.
        self.has_output = False
        # Whether the protocol's last event has arrived. Gemini has none, and just hangs up.
        self.is_closed = False
        self._body: Json = {}
        self._error: Json | None = None
        self._has_ended = False
        self._is_damaged = False

    def receive(self, data: str) -> None:
        event = parse_body(data.encode())
        if data.strip() == "[DONE]":
            self._done()
        elif not isinstance(event, dict):
            self._is_damaged |= bool(data.strip())
        elif event.get("error") or event.get("type") == "error":
            self._error = self._error or {"error": event.get("error") or event}
        else:
            self._add(event)

    def body(self) -> Json | None:
        """The whole reply or the provider's error. None if some of the reply is missing."""
        if self._error or self._is_damaged or not self._has_ended:
            return self._error
        return self._whole()

    @abstractmethod
    def _add(self, event: Json) -> None: ...

    def _done(self) -> None:  # noqa: B027
        """The server has sent OpenAI's closing line."""

    def _whole(self) -> Json | None:
        return self._body


class ChatStream(Stream):
    # These come in pieces. Any other text, such as an id or a role, is whole and may be repeated.
    _IN_PIECES = frozenset(
        {"content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary"}
    )

    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        super().__init__(path, fields)
        self._choice: Json = {"index": 0}
        self._message: Json = {"role": "assistant", "content": None}

    def _add(self, event: Json) -> None:
        self._body |= _stated(event, but="choices")
        for choice in as_objects(event.get("choices")):
            if not choice.get("index"):
                delta = as_object(choice.get("delta"))
                self._choice |= {k: v for k, v in _stated(choice, but="delta").items() if v}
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
        for name, value in _stated(delta).items():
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


class ResponsesStream(Stream):
    def _add(self, event: Json) -> None:
        kind = as_text(event.get("type"))
        self.has_output |= kind.endswith(".delta")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self._body, self._has_ended = as_object(event.get("response")), True
            self.is_closed = True


class MessagesStream(Stream):
    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        super().__init__(path, fields)
        self._blocks: dict[int | None, Json] = {}

    def _add(self, event: Json) -> None:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "message_start":
                self._body = as_object(event.get("message"))
            case "content_block_start":
                self._blocks[index] = as_object(event.get("content_block"))
                self.has_output = True
            case "content_block_delta":
                self._is_damaged |= index not in self._blocks
                block = self._blocks.get(index, {})
                for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[name] = as_text(block.get(name)) + as_text(delta[name])
            case "message_delta":
                # Its counts are totals so far, and it may leave out those that have not changed.
                usage = as_object(self._body.get("usage")) | _stated(as_object(event.get("usage")))
                self._body |= delta | {"usage": usage}
            case "message_stop":
                self._has_ended = bool(self._body.get("stop_reason"))
                self.is_closed = True

    def _whole(self) -> Json:
        for block in self._blocks.values():
            if written := as_text(block.pop("partial_json", None)):
                # Broken arguments stay text, so that the call is read as malformed.
                arguments = parse_arguments(written)
                block["input"] = written if arguments is None else arguments
        return self._body | {"content": list(self._blocks.values())}


class GeminiStream(Stream):
    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        super().__init__(path, fields)
        self._candidate: Json = {}
        self._parts: list[Json] = []

    def _add(self, event: Json) -> None:
        self._body |= _stated(event, but="candidates")
        for candidate in as_objects(event.get("candidates"))[:1]:
            self._candidate |= _stated(candidate, but="content")
            for part in as_objects(as_object(candidate.get("content")).get("parts")):
                self.has_output = True
                last = self._parts[-1] if self._parts else {}
                if _is_plain_text(last) and _is_plain_text(part) and last.keys() == part.keys():
                    last["text"] += part["text"]
                else:
                    self._parts.append(part)
        blocked = as_object(self._body.get("promptFeedback")).get("blockReason")
        self._has_ended = bool(self._candidate.get("finishReason") or blocked)

    def _whole(self) -> Json:
        candidate = self._candidate | {"content": {"role": "model", "parts": self._parts}}
        return self._body | {"candidates": [candidate]} if self._candidate else self._body


def _stated(fields: Json, but: str = "") -> Json:
    return {name: value for name, value in fields.items() if value is not None and name != but}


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


def _is_plain_text(part: Json) -> bool:
    """A part with a signature must go back as it came, so it is never joined to another."""
    return isinstance(part.get("text"), str) and part.keys() <= {"text", "thought"}
