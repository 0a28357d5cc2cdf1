"""Puts a streamed generateContent reply together."""

from collections.abc import Mapping
from typing import Any

from sweepbench.protocols.common.lenient import as_object, as_objects, stated
from sweepbench.protocols.wire import Json, Stream


class GeminiStream(Stream):
    def __init__(self, path: str, fields: Mapping[str, Any]) -> None:
        super().__init__(path, fields)
        self._candidate: Json = {}
        self._parts: list[Json] = []

    def _add(self, event: Json) -> None:
        self._body |= stated(event, but="candidates")
        for candidate in as_objects(event.get("candidates"))[:1]:
            self._candidate |= stated(candidate, but="content")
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


def _is_plain_text(part: Json) -> bool:
    """A part with a signature must go back as it came, so it is never joined to another."""
    return isinstance(part.get("text"), str) and part.keys() <= {"text", "thought"}
