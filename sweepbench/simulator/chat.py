"""Chat Completions as the simulator reads and writes it."""

import json
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import orjson

from sweepbench.llm.request import CHARACTERS_PER_TOKEN, encode
from sweepbench.spec.task import PlannedCall


@dataclass(frozen=True)
class Speech:
    """One turn of the simulated model."""

    text: str = ""
    calls: tuple[PlannedCall, ...] = ()
    truncated: bool = False


class Refused(Exception):
    """A request that the simulator answers with an error, in OpenAI's form."""

    def __init__(self, message: str, code: str, param: str | None = None) -> None:
        error = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
        self.body = {"error": error}


class ChatRequest:
    def __init__(self, body: bytes) -> None:
        try:
            self.fields: dict[str, Any] = orjson.loads(body)
            self.messages: list[dict[str, Any]] = self.fields["messages"]
            self.functions: list[dict[str, Any]] = [
                tool["function"] for tool in self.fields.get("tools") or ()
            ]
            tools = encode(self.fields["tools"]).decode() if self.functions else ""
            # The prompt in the order in which a provider lays it out.
            self.parts = [tools, *map(_laid_out, self.messages)]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            message = f"This is not a Chat Completions request: {error!r}"
            raise Refused(message, "invalid_request") from None
        self.tokens_through = [tokens_in(size) for size in accumulate(map(len, self.parts))]
        # In a conversation: the messages before the exchange that `messages` holds.
        self.earlier: list[dict[str, Any]] = []
        roles = [message["role"] for message in self.messages]
        asked = roles.index("user") if "user" in roles else 0
        answered = roles.index("assistant", asked) if "assistant" in roles[asked:] else -1
        # The size that the first request of this run had.
        self.first_request_tokens = self.tokens_through[answered]

    def from_message(self, start: int) -> "ChatRequest":
        """The same request, with only its system prompt and the messages from this place on."""
        exchange = copy(self)
        exchange.earlier = self.messages[:start]
        system = [message for message in exchange.earlier if message["role"] == "system"]
        exchange.messages = system + self.messages[start:]
        return exchange

    @property
    def tokens(self) -> int:
        return self.tokens_through[-1]

    @property
    def turns_taken(self) -> int:
        return sum(message["role"] == "assistant" for message in self.messages)

    @cached_property
    def tool_names(self) -> frozenset[str]:
        return frozenset(function["name"] for function in self.functions)


def tokens_in(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def completion(request: ChatRequest, speech: Speech, model: str, cached: int) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": speech.text}
    if speech.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{len(request.messages)}_{place}",
                "type": "function",
                "function": {"name": call.tool_name, "arguments": json.dumps(call.arguments)},
            }
            for place, call in enumerate(speech.calls)
        ]
    # Usage stays under the cap, as budgets assume. The text is not cut to match, since that
    # would lower the declared pass rate.
    cap = request.fields.get("max_tokens") or request.fields.get("max_completion_tokens")
    written = tokens_in(len(_laid_out(message)))
    output = min(written, cap or written)
    finish = "length" if speech.truncated else "tool_calls" if speech.calls else "stop"
    return {
        "id": f"chatcmpl-sim-{len(request.messages)}",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": request.tokens,
            "completion_tokens": output,
            "total_tokens": request.tokens + output,
            "prompt_tokens_details": {"cached_tokens": cached},
        },
    }


def _laid_out(message: dict[str, Any]) -> str:
    functions = (call["function"] for call in message.get("tool_calls") or ())
    calls = "".join(function["name"] + function["arguments"] for function in functions)
    return f"{message['role']}: {text_of(message)}{calls}"
