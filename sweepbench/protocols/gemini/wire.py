"""Calls a provider over generateContent."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from sweepbench.protocols.common import openai_style
from sweepbench.protocols.common.endings import checked
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text
from sweepbench.protocols.common.thinking import join_thinking
from sweepbench.protocols.completion import Completion, ErrorInBody, Usage
from sweepbench.protocols.gemini import encoding
from sweepbench.protocols.gemini.stream import GeminiStream
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec


class GeminiWire:
    headers: Mapping[str, str] = {}
    settings = staticmethod(encoding.settings_for)
    encode = staticmethod(encoding.encode_request)

    def path(self, model: ModelSpec) -> str:
        return f"{resource(model)}:generateContent"

    def auth_headers(self, model: ModelSpec, key: str) -> Mapping[str, str]:
        return {"x-goog-api-key": key}

    def must_stream(self, model: ModelSpec, request: Request) -> bool:
        return False

    def stream(self, model: ModelSpec) -> GeminiStream:
        return GeminiStream(f"{resource(model)}:streamGenerateContent?alt=sse", {})

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorInBody(body)
        candidate = next(iter(as_objects(body.get("candidates"))), None)
        if candidate is None:
            if blocked := as_text(as_object(body.get("promptFeedback")).get("blockReason")):
                return Completion(finish_reason=f"content_filter: {blocked}")
            raise openai_style.no_message_in(body)
        parts = as_objects(as_object(candidate.get("content")).get("parts"))
        calls = [_call(part) for part in parts if "functionCall" in part]
        completion = Completion(
            text=as_text([part for part in parts if not part.get("thought")]),
            calls=openai_style.read_calls(calls, "id", id_stem),
            finish_reason=as_text(candidate.get("finishReason")) or None,
            echo={encoding.PARTS: parts},
            thinking=join_thinking(as_text([part for part in parts if part.get("thought")])),
        )
        return checked(completion, as_text(candidate.get("finishMessage")))

    def usage(self, body: Any) -> Usage:
        """Thoughts are billed as output but counted apart. A count of zero is left out."""
        usage = as_object(as_object(body).get("usageMetadata"))

        def count(name: str) -> int:
            return as_count(usage.get(f"{name}TokenCount")) or 0

        output_tokens = count("candidates") + count("thoughts")
        if not count("prompt"):
            return Usage(output_tokens=output_tokens or None)
        return Usage(
            input_tokens=count("prompt") + count("toolUsePrompt"),
            output_tokens=output_tokens,
            cached_tokens=count("cachedContent"),
            reasoning_tokens=count("thoughts"),
            service_tier=as_text(usage.get("serviceTier")).lower() or None,
            used_hosted_tool=any(
                as_object(candidate.get("groundingMetadata")).get("webSearchQueries")
                for candidate in as_objects(body.get("candidates"))
            ),
        )

    def served_model(self, body: Any) -> str | None:
        return as_text(as_object(body).get("modelVersion")) or None


def resource(model: ModelSpec) -> str:
    """An id such as tunedModels/mine names its own collection."""
    return quote(f"/{model.model}" if "/" in model.model else f"/models/{model.model}")


def _call(part: dict[str, Any]) -> dict[str, Any]:
    call = as_object(part["functionCall"])
    signature = part.get(encoding.SIGNATURE)
    echo = {"google": {"thought_signature": signature}} if signature else None
    return call | {"arguments": call.get("args"), "extra_content": echo}
