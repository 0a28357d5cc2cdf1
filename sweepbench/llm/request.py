"""A request, encoded and measured once for the journal, the limiter and the budget."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from sweepbench.llm.completion import encodable
from sweepbench.llm.faults import TooLarge
from sweepbench.spec.model import ModelSpec

CHARACTERS_PER_TOKEN = 4
# English prose runs to nearly five. A request is ruled out unseen only if it is too large even so.
_MOST_CHARACTERS_PER_TOKEN = 5
# Below this, what a provider's prefix cache saves is not worth waiting for.
_CACHEABLE_CHARACTERS = 2000 * CHARACTERS_PER_TOKEN
# Tokenizers split text into words, numbers and runs of punctuation, and never join those again.
# One mark may cling to the word after it. All that is not ASCII counts as letters, to be safe.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]?[^\x00-@\[-`{-\x7f]+(?:'[a-z]+)?|[0-9]+|[!-/:-@\[-`{-~]+")
# The tersest rendering is OpenAI's: `type name = (_: { parameter: string, }) => any;`.
_SYNTAX_TOKENS_PER_TOOL = 5
_SYNTAX_TOKENS_PER_PARAMETER = 3


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # A lone surrogate, or an integer beyond 64 bits.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return encodable(text).encode()


class ToolSet:
    """Tool definitions in Chat Completions form. Build one for many calls: it encodes once."""

    def __init__(self, definitions: Iterable[dict[str, Any]] = ()) -> None:
        self.definitions = list(definitions)

    def __len__(self) -> int:
        return len(self.definitions)

    def __repr__(self) -> str:
        return f"ToolSet({sorted(self.names)})"

    @cached_property
    def functions(self) -> list[dict[str, Any]]:
        return [tool.get("function", tool) for tool in self.definitions]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(function.get("name", "") for function in self.functions)

    @cached_property
    def for_chat(self) -> bytes:
        return encode(self.definitions) if self.definitions else b""

    @property
    def as_json(self) -> bytes:
        return self.for_chat

    @cached_property
    def for_responses(self) -> bytes:
        # Left unset, Responses turns strict on and the model must fill in optional arguments.
        flat = [{"type": "function", "strict": False} | function for function in self.functions]
        return encode(flat) if flat else b""

    @cached_property
    def fewest_tokens(self) -> int:
        """Only the parts that every provider shows the model, however it renders schemas."""
        texts, syntax = [], 0
        for function in self.functions:
            texts += [function.get("name"), function.get("description")]
            parameters = (function.get("parameters") or {}).get("properties") or {}
            for name, schema in parameters.items():
                texts += [name, schema.get("description") if isinstance(schema, dict) else None]
            syntax += _SYNTAX_TOKENS_PER_TOOL + _SYNTAX_TOKENS_PER_PARAMETER * len(parameters)
        return syntax + _fewest_tokens(" ".join(text for text in texts if isinstance(text, str)))


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    hash: str
    tools: ToolSet
    # The text of each message.
    texts: Sequence[str]

    @classmethod
    def build(cls, payload: dict[str, Any], tools: ToolSet, texts: Sequence[str]) -> "Request":
        is_chat = "messages" in payload
        body = encode(payload)
        if tools:
            encoded = tools.for_chat if is_chat else tools.for_responses
            body = b"".join((b'{"tools":', encoded, b",", memoryview(body)[1:]))
        path = "/chat/completions" if is_chat else "/responses"
        return cls(path, body, xxh3_128_hexdigest(body), tools, texts)

    @property
    def estimated_tokens(self) -> int:
        return len(self.body) // CHARACTERS_PER_TOKEN

    @property
    def most_tokens(self) -> int:
        """A token is at least a byte. The rest allows for text that the provider adds."""
        return len(self.body) + (600 if self.tools else 50)

    @property
    def fewest_tokens(self) -> int:
        """No server that reads the whole request counts markedly fewer tokens than this."""
        opening = _fewest_tokens_of_prompt(self.texts[0]) if self.texts else 0
        return opening + self.tools.fewest_tokens + sum(map(_fewest_tokens, self.texts[1:]))

    @cached_property
    def prefix(self) -> str | None:
        """Names the tools and system prompt, if a provider would cache them."""
        system_prompt = self.texts[0] if len(self.texts) > 1 else ""
        if len(system_prompt) + len(self.tools.for_chat) < _CACHEABLE_CHARACTERS:
            return None
        return _name_prefix(system_prompt, self.tools.for_chat)


def misfit(model: ModelSpec, characters: int, tool_count: int) -> TooLarge | None:
    """Why a request of this size can never be served, going by the limits that the spec knows."""
    tokens = characters // CHARACTERS_PER_TOKEN
    if model.max_tools is not None and tool_count > model.max_tools:
        return TooLarge(f"{tool_count} tools are over max_tools, {model.max_tools}", "tools")
    if (context := model.context_tokens) and characters // _MOST_CHARACTERS_PER_TOKEN > context:
        return TooLarge(f"about {tokens:,} tokens are over context_tokens, {context:,}", "context")
    reserved = tokens + (model.max_output_tokens or 0)
    if (allowed := model.limits.tokens_per_minute) and reserved > allowed:
        return TooLarge(
            f"about {reserved:,} tokens, output cap included, are over tokens_per_minute, "
            f"{allowed:,.0f}",
            "token_limit",
        )
    return None


def _fewest_tokens(text: str) -> int:
    # Some servers have no tokenizer at hand and report an estimate from the length.
    return min(len(_PIECE.findall(text)), len(text) // CHARACTERS_PER_TOKEN)


_fewest_tokens_of_prompt = lru_cache(maxsize=128)(_fewest_tokens)


@lru_cache(maxsize=128)
def _name_prefix(system_prompt: str, tools: bytes) -> str:
    return xxh3_128_hexdigest(encode(system_prompt) + tools)
