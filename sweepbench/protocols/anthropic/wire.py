"""Calls a provider over the Messages API."""

from collections.abc import Mapping
from typing import Any

from sweepbench.protocols.anthropic import encoding
from sweepbench.protocols.anthropic.stream import MessagesStream
from sweepbench.protocols.common import openai_style
from sweepbench.protocols.common.endings import checked
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text
from sweepbench.protocols.common.thinking import join_thinking
from sweepbench.protocols.completion import Completion, ErrorInBody, Usage
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec

# A longer reply may take over ten minutes, which the provider allows only for a stream.
_LARGEST_PLAIN_CAP = 21_333


class MessagesWire:
    # The later version refuses `temperature` for every model, and other servers do not know it.
    headers: Mapping[str, str] = {"anthropic-version": "2023-06-01"}
    auth_headers = staticmethod(openai_style.auth_headers)
    settings = staticmethod(encoding.settings_for)
    encode = staticmethod(encoding.encode_request)
    served_model = staticmethod(openai_style.read_served_model)

    def path(self, model: ModelSpec) -> str:
        return "/messages"

    def must_stream(self, model: ModelSpec, request: Request) -> bool:
        return encoding.output_cap(model, request) > _LARGEST_PLAIN_CAP

    def stream(self, model: ModelSpec) -> MessagesStream:
        return MessagesStream(self.path(model), {"stream": True})

    def decode(self, body: Any, id_stem: str, request: Request | None = None) -> Completion:
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorInBody(body)
        if not isinstance(body.get("content"), list):
            raise openai_style.no_message_in(body)
        blocks = as_objects(body["content"])
        uses = [b | {"arguments": b.get("input")} for b in blocks if b.get("type") == "tool_use"]
        echo: dict[str, Any] = {encoding.BLOCKS: blocks}
        if request is not None:
            echo[encoding.BOUND_TO] = request.history_hashes[-1]
        stop_reason = as_text(body.get("stop_reason"))
        why = as_text(as_object(body.get("stop_details")).get("explanation"))
        completion = Completion(
            text=as_text([block for block in blocks if block.get("type") == "text"]),
            calls=openai_style.read_calls(uses, "id", id_stem),
            refusal=why if why and stop_reason == "refusal" else None,
            finish_reason=stop_reason or None,
            echo=echo,
            thinking=join_thinking(*(as_text(block.get("thinking")) for block in blocks)),
        )
        # The client of a hosted tool or of compaction knows how to go on from these.
        is_paused = stop_reason in ("pause_turn", "compaction") and request and request.source
        return completion if is_paused else checked(completion, why)

    def usage(self, body: Any) -> Usage:
        """Here `input_tokens` leaves out what was read from the cache or written to it."""
        usage = as_object(as_object(body).get("usage"))
        read = as_count(usage.get("cache_read_input_tokens"))
        written = as_count(usage.get("cache_creation_input_tokens"))
        output_tokens = as_count(usage.get("output_tokens"))
        input_tokens = (as_count(usage.get("input_tokens")) or 0) + (read or 0) + (written or 0)
        if not input_tokens:
            return Usage(output_tokens=output_tokens or None)
        for_an_hour = as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")
        tier = "fast" if usage.get("speed") == "fast" else as_text(usage.get("service_tier"))
        return Usage(
            input_tokens,
            output_tokens,
            read,
            written,
            as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
            long_cache_write_tokens=as_count(for_an_hour),
            service_tier=tier or None,
            reported_cost_usd=openai_style.reported_cost(usage),
            region=as_text(usage.get("inference_geo")) or None,
            used_hosted_tool=bool(
                as_object(usage.get("server_tool_use")).get("web_search_requests")
            ),
        )
