"""What the dialects share: their records, their errors, and checked reading of a request."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from sweepbench.db.journal import JournalEntry
from sweepbench.llm.completion import Completion, RequestedCall, parse_arguments
from sweepbench.llm.messages import Part, TextPart
from sweepbench.llm.request import NO_TOOLS, Request, ResponseFormat, ToolSet, encode

Body = dict[str, Any]
# A server-sent event: its name, if the protocol names them, and its data.
Event = tuple[str | None, Body | str]
Value = TypeVar("Value")
# Every reply bears this time, since the real one would differ when the run is replayed.
CREATED_AT = 1_700_000_000
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}
# The settings that any model can be given. Others are dropped: some, such as `prompt_cache_key`
# and `metadata`, differ on each attempt, and some, such as `service_tier`, change the price.
_SAMPLING = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")


class Refusal(Exception):
    """An error for the agent, with a status that no SDK retries."""

    def __init__(self, message: str, *, status: int = 400, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Unserved(Refusal):
    """The agent's own provider would have done this work, so without it the agent is another."""


class Incidental(Refusal):
    """Clients ask for this in passing, such as a count of tokens, and work the same without it."""


class RunEnded(Refusal):
    def __init__(self) -> None:
        what = "sweepbench has ended this run, so the agent should exit."
        super().__init__(what, code="run_ended")


@dataclass(frozen=True)
class Incoming:
    request: Request
    # The model that the agent asked for, and the settings that may suit no other.
    model: str | None
    tuning: Mapping[str, Any]


@dataclass(frozen=True)
class Outgoing:
    completion: Completion
    entry: JournalEntry
    model: str

    @property
    def id(self) -> str:
        return f"{self.entry.request_hash[:24]}{self.entry.occurrence}"

    @property
    def is_cut_off(self) -> bool:
        """By the agent's own cap on output. Any other truncation ends the run."""
        return self.completion.ending == "truncation"


def unsupported(what: str, advice: str = "") -> Refusal:
    message = f"sweepbench's gateway cannot pass on {what[:200]}. {advice}"
    return Unserved(message.strip(), code="unsupported")


def hosted_tool(tool: Body) -> Refusal:
    return unsupported(
        f"the tool of type {tool.get('type')!r}",
        "Only its own provider could run it. Give the agent a function tool in its place.",
    )


def optional(holder: Body, name: str, kind: type[Value]) -> Value | None:
    value = holder.get(name)
    if value is not None and not isinstance(value, kind):
        raise Refusal(f"`{name}` must be {_KINDS[kind]}.")
    return value


def required(holder: Body, name: str, kind: type[Value]) -> Value:
    if (value := optional(holder, name, kind)) is None:
        raise Refusal(f"`{name}` is missing. It must be {_KINDS[kind]}.")
    return value


def section(holder: Body, name: str) -> Body:
    return optional(holder, name, dict) or {}


def objects(holder: Body, name: str) -> list[Body]:
    items = optional(holder, name, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise Refusal(f"Each item of `{name}` must be an object.")
    return items


def blocks(holder: Body, name: str) -> list[Body]:
    """Content, which every protocol lets a client write as plain text."""
    given = holder.get(name)
    return [{"type": "text", "text": given}] if isinstance(given, str) else objects(holder, name)


def content_of(parts: Iterable[Part], separator: str = "\n\n") -> str | tuple[Part, ...]:
    """Plain text where that is all there is, since some servers take nothing else."""
    parts = tuple(parts)
    texts = [part.text for part in parts if isinstance(part, TextPart)]
    return separator.join(texts) if len(texts) == len(parts) else parts


def role_of(message: Body) -> str:
    role = required(message, "role", str)
    if role not in ("system", "developer", "user", "assistant", "tool"):
        raise unsupported(f"a message with the role {role!r}")
    # Only OpenAI knows the developer's role, and it treats the system's as the same.
    return "system" if role == "developer" else role


def call_of(call_id: str, function: Body) -> RequestedCall:
    raw = optional(function, "arguments", str) or ""
    return RequestedCall(call_id, required(function, "name", str), raw, parse_arguments(raw))


def tools_of(functions: Iterable[Body], schema_field: str = "parameters") -> ToolSet:
    definitions = []
    for given in functions:
        schema = section(given, schema_field) or {"type": "object", "properties": {}}
        section(schema, "properties")
        function = {
            "name": required(given, "name", str),
            "description": optional(given, "description", str) or "",
            "parameters": schema,
        }
        strict = {"strict": True} if given.get("strict") else {}
        definitions.append({"type": "function", "function": function | strict})
    return ToolSet(definitions) if definitions else NO_TOOLS


def format_of(wanted: Body) -> ResponseFormat | None:
    """`wanted` has the schema's fields beside its `type`."""
    match wanted.get("type"):
        case None | "text":
            return None
        case "json_object":
            return ResponseFormat()
        case "json_schema":
            schema = {"name": "response", "schema": required(wanted, "schema", dict)}
            return ResponseFormat(schema | picked(wanted, "name", "description", "strict"))
    raise unsupported(f"the response format {wanted['type']!r}")


def output_cap(body: Body, *names: str) -> int | None:
    caps = [cap for name in names if (cap := optional(body, name, int)) is not None]
    if caps and min(caps) < 1:
        raise Refusal(f"`{names[0]}` must be at least 1.")
    return min(caps, default=None)


def stops(body: Body, name: str) -> list[str] | None:
    given = [body[name]] if isinstance(body.get(name), str) else optional(body, name, list)
    if not all(isinstance(stop, str) for stop in given or ()):
        raise Refusal(f"Each item of `{name}` must be text.")
    return given or None


def sampling(body: Body) -> Body:
    # Providers refuse `parallel_tool_calls` without tools, and true is every provider's default.
    one_at_a_time = body.get("tools") and body.get("parallel_tool_calls") is False
    return picked(body, *_SAMPLING) | ({"parallel_tool_calls": False} if one_at_a_time else {})


def picked(holder: Body, *names: str) -> Body:
    return {name: holder[name] for name in names or holder if holder.get(name) is not None}


def named(name: str, /, **fields: Any) -> Event:
    return name, {"type": name, **fields}


def event_stream(events: Iterator[Event]) -> bytes:
    lines = []
    for name, data in events:
        lines += [f"event: {name}\n".encode()] if name else []
        lines += [b"data: ", data.encode() if isinstance(data, str) else encode(data), b"\n\n"]
    return b"".join(lines)


def openai_error(refusal: Refusal) -> Body:
    error = {"message": str(refusal), "type": "invalid_request_error", "code": refusal.code}
    return {"error": error | {"param": None}}
