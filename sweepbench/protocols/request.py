"""What a model is asked, in a form that belongs to no protocol. A wire encodes it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeVar

import orjson
from xxhash import xxh3_128, xxh3_128_hexdigest

from sweepbench.protocols.completion import encodable
from sweepbench.protocols.messages import Message
from sweepbench.protocols.source import Source
from sweepbench.spec.model import ModelSpec

OUTPUT_CAP_PARAMS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
CHARACTERS_PER_TOKEN = 4
# Below this, what a provider's prefix cache saves is not worth waiting for.
_CACHEABLE_CHARACTERS = 2000 * CHARACTERS_PER_TOKEN
# Tokenizers split text into words, numbers and runs of punctuation, and never join those again.
# One mark may join the word after it. All that is not ASCII counts as letters, to be safe.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]?[^\x00-@\[-`{-\x7f]+(?:'[a-z]+)?|[0-9]+|[!-/:-@\[-`{-~]+")
# The tersest rendering is OpenAI's: `type name = (_: { parameter: string, }) => any;`.
_SYNTAX_TOKENS_PER_TOOL = 5
_SYNTAX_TOKENS_PER_PARAMETER = 3

Encoding = TypeVar("Encoding")


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # A lone surrogate, or an integer beyond 64 bits.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return encodable(text).encode()


def fewest_tokens_in(text: str) -> int:
    # Some servers have no tokenizer at hand and report an estimate from the length.
    return min(len(_PIECE.findall(text)), len(text) // CHARACTERS_PER_TOKEN)


class ToolSet:
    """Tools as `Tool.definition()` writes them. Reuse one across calls: it is encoded only once."""

    def __init__(self, definitions: Iterable[dict[str, Any]] = ()) -> None:
        self.definitions = list(definitions)
        self._encodings: dict[object, Any] = {}

    @classmethod
    def of(cls, functions: Iterable[Mapping[str, Any]]) -> "ToolSet":
        return cls({"type": "function", "function": function} for function in functions)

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
    def as_json(self) -> bytes:
        return encode(self.definitions) if self.definitions else b""

    @cached_property
    def hash(self) -> str:
        return xxh3_128_hexdigest(self.as_json)

    def encoded_by(self, encoder: Callable[["ToolSet"], Encoding]) -> Encoding:
        """A wire's own encoding of these tools, which is computed once."""
        if encoder not in self._encodings:
            self._encodings[encoder] = encoder(self)
        encoding: Encoding = self._encodings[encoder]
        return encoding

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
        return syntax + fewest_tokens_in(" ".join(text for text in texts if isinstance(text, str)))


NO_TOOLS = ToolSet()


@dataclass(frozen=True)
class ToolChoice:
    mode: Literal["auto", "none", "required"]
    # With "required": the one tool that the model must call.
    name: str | None = None

    @classmethod
    def read(cls, written: Any) -> "ToolChoice | None":
        """From its Chat Completions form."""
        match written:
            case "auto" | "none" | "required":
                return cls(written)
            case {"type": "function", "function": {"name": str(name)}}:
                return cls("required", name)
        return None


@dataclass(frozen=True)
class ResponseFormat:
    """Asks for a reply that is one JSON object."""

    # Its `name` and `schema`, and perhaps `strict` and `description`. None allows any object.
    json_schema: Mapping[str, Any] | None = None

    @property
    def name(self) -> str:
        return str((self.json_schema or {}).get("name", ""))


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: ToolSet = NO_TOOLS
    tool_choice: ToolChoice | None = None
    response_format: ResponseFormat | None = None
    max_output_tokens: int | None = None
    # A protocol without stop sequences ignores these.
    stop: Sequence[str] | None = None
    # Passed on to the provider. They override the model's own `params`.
    params: Mapping[str, Any] = field(default_factory=dict)
    # For a request that came through the gateway.
    source: Source | None = None
    # Asks for a vector for each message, in place of a reply.
    embeds: bool = False

    def passes_to(self, model: ModelSpec) -> Source | None:
        """The source, if the model speaks its protocol.

        Then `params` holds all the settings in that protocol's own form, the spec's included.
        """
        return self.source if self.source and self.source.api == model.api else None

    def output_cap(self, model: ModelSpec) -> int | None:
        """A caller may lower the model's cap but not raise it, or the budget would not hold."""
        return self._lowest_cap({**model.params, **self.params}, model.max_output_tokens)

    @property
    def own_output_cap(self) -> int | None:
        """The cap that the caller itself has set, under any of its names."""
        return self._lowest_cap(self.params)

    def _lowest_cap(self, params: Mapping[str, Any], other: int | None = None) -> int | None:
        params = {**params, **(params.get("extra_body") or {})}
        caps = [self.max_output_tokens, *map(params.get, OUTPUT_CAP_PARAMS), other]
        return min(filter(None, caps), default=None)

    @cached_property
    def texts(self) -> list[str]:
        return [message.text for message in self.messages]

    @cached_property
    def history_hashes(self) -> list[str]:
        """Item n is a hash of the tools and the first n messages."""
        running = xxh3_128(self.tools.hash.encode())
        hashes = [running.hexdigest()]
        for message, text in zip(self.messages, self.texts, strict=True):
            others = [dict(part.block) for part in message.other_parts]
            calls = [(call.id, call.name, call.arguments) for call in message.calls]
            running.update(encode([message.role, text, others, calls, bool(message.is_error)]))
            hashes.append(running.hexdigest())
        return hashes

    def fewest_tokens(self, count: Callable[[str], int] = fewest_tokens_in) -> int:
        """No server that reads the whole request counts markedly fewer tokens than this."""
        opening = _fewest_tokens_of_prompt(self.texts[0]) if self.texts else 0
        return opening + self.tools.fewest_tokens + sum(map(count, self.texts[1:]))

    @cached_property
    def prefix(self) -> str | None:
        """A hash of the tools and system prompt, if a provider would cache them."""
        system_prompt = self.texts[0] if len(self.texts) > 1 else ""
        if len(system_prompt) + len(self.tools.as_json) < _CACHEABLE_CHARACTERS:
            return None
        return xxh3_128_hexdigest(f"{self.tools.hash}{hash_of_prompt(system_prompt)}".encode())


# Thousands of requests share a system prompt, which may be 300 kB long.
_fewest_tokens_of_prompt = lru_cache(maxsize=128)(fewest_tokens_in)


@lru_cache(maxsize=128)
def hash_of_prompt(system_prompt: str) -> str:
    return xxh3_128_hexdigest(encode(system_prompt))
