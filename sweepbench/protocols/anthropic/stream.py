"""Puts a streamed Messages reply together."""

from collections.abc import Mapping
from typing import Any

from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text, stated
from sweepbench.protocols.completion import parse_arguments
from sweepbench.protocols.wire import Json, Stream

_IN_PIECES = {"text", "thinking", "signature", "partial_json", "content", "encrypted_content"}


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
                for name in delta.keys() & _IN_PIECES:
                    block[name] = as_text(block.get(name)) + as_text(delta[name])
                if "citation" in delta:
                    block["citations"] = [*as_objects(block.get("citations")), delta["citation"]]
            case "message_delta":
                # Its counts are totals so far, and it may leave out those that have not changed.
                usage = as_object(self._body.get("usage")) | stated(as_object(event.get("usage")))
                rest = {k: v for k, v in stated(event).items() if k not in ("type", "delta")}
                self._body |= delta | rest | {"usage": usage}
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
