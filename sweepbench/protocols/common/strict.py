"""Reads the fields of a client's request. A value of the wrong type is an error."""

from collections.abc import Iterable
from typing import Any, TypeVar

from sweepbench.protocols.completion import RequestedCall, parse_arguments
from sweepbench.protocols.endpoint import Body, RequestError, unsupported
from sweepbench.protocols.messages import OtherPart, Part, TextPart
from sweepbench.protocols.request import OUTPUT_CAP_PARAMS, Request, ResponseFormat, ToolSet, encode
from sweepbench.protocols.source import Declaration, Source
from sweepbench.spec.providers import Api

Value = TypeVar("Value")
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}
# The settings that have the same name and meaning wherever they exist.
SAMPLING = ("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty")


def settings_in(body: Body, *others: str) -> Body:
    left_out = ("model", "tools", "stream", "stream_options", *OUTPUT_CAP_PARAMS, *others)
    return {name: value for name, value in body.items() if name not in left_out}


def named(body: Body, *names: str) -> list[str]:
    return [f"`{name}`" for name in names if body.get(name)]


def optional(holder: Body, name: str, kind: type[Value]) -> Value | None:
    value = holder.get(name)
    if value is not None and not isinstance(value, kind):
        raise RequestError(f"`{name}` must be {_KINDS[kind]}.")
    return value


def required(holder: Body, name: str, kind: type[Value]) -> Value:
    if (value := optional(holder, name, kind)) is None:
        raise RequestError(f"`{name}` is missing. It must be {_KINDS[kind]}.")
    return value


def section(holder: Body, name: str) -> Body:
    return optional(holder, name, dict) or {}


def objects(holder: Body, name: str) -> list[Body]:
    items = optional(holder, name, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise RequestError(f"Each item of `{name}` must be an object.")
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


def inline_part(media_type: str, data: str, *, is_image: bool) -> OtherPart:
    url = f"data:{media_type};base64,{data}"
    if is_image:
        return OtherPart({"type": "image_url", "image_url": {"url": url}})
    return OtherPart({"type": "file", "file": {"file_data": url, "filename": "document.pdf"}})


def role_of(message: Body) -> str:
    role = required(message, "role", str)
    if role not in ("system", "developer", "user", "assistant", "tool"):
        raise unsupported(f"a message with the role {role!r}")
    # Only OpenAI knows the developer's role, and it treats the system's as the same.
    return "system" if role == "developer" else role


def call_of(call_id: str, function: Body) -> RequestedCall:
    given = function.get("arguments")
    raw = (
        encode(given).decode() if isinstance(given, dict) else optional(function, "arguments", str)
    )
    name = required(function, "name", str)
    return RequestedCall(call_id, name, raw or "", parse_arguments(raw or ""))


class Tools:
    """Collects the tools of a request."""

    def __init__(self) -> None:
        self.declarations: dict[str, Declaration] = {}
        self.hosted: dict[str, Body] = {}

    def declare(
        self,
        written: Body,
        schema_field: str = "parameters",
        *,
        kind: str = "function",
        namespace: str | None = None,
        **implied: Any,
    ) -> None:
        """`implied` has the fields that the tool's type stands for."""
        given = written | {"parameters": written.get(schema_field)} | implied
        schema = section(given, "parameters") or {"type": "object", "properties": {}}
        section(schema, "properties")
        name = required(given, "name", str)
        if name in self.declarations and self.declarations[name].namespace != namespace:
            name = f"{namespace or 'functions'}__{name}"
        description = optional(given, "description", str) or ""
        function: Body = {"name": name, "description": description, "parameters": schema}
        function |= {"strict": True} if given.get("strict") else {}
        declared = Declaration(written, function, kind, namespace, schema_field)
        self.declarations.setdefault(name, declared)

    def as_functions(self) -> ToolSet:
        return ToolSet.of(declared.function for declared in self.declarations.values())

    def source(self, api: Api, body: Body, **more: Any) -> Source:
        written, streams = objects(body, "tools"), bool(body.get("stream"))
        return Source(api, written, self.declarations, self.hosted, streams=streams, **more)


def format_of(wanted: Body) -> ResponseFormat | None:
    """`wanted` has the schema's fields beside its `type`."""
    match wanted.get("type"):
        case None | "text":
            return None
        case "json_object":
            return ResponseFormat()
        case "json_schema":
            schema = {"name": "response", "schema": section(wanted, "schema")}
            return ResponseFormat(schema | picked(wanted, "name", "description", "strict"))
    return None


def unread(body: Body, request: Request, wanted: Body) -> list[str]:
    """The choice of tools and the response format, if they have forms that we do not know."""
    is_unread = {
        "tool_choice": request.tools and body.get("tool_choice") and not request.tool_choice,
        "response format": wanted.get("type") not in (None, "text") and not request.response_format,
    }
    return [f"this {name}" for name, is_so in is_unread.items() if is_so]


def output_cap(body: Body, *names: str) -> int | None:
    caps = [cap for name in names if (cap := optional(body, name, int)) is not None]
    if caps and min(caps) < 1:
        raise RequestError(f"`{names[0]}` must be at least 1.")
    return min(caps, default=None)


def stops(body: Body, name: str) -> list[str] | None:
    given = [body[name]] if isinstance(body.get(name), str) else optional(body, name, list)
    if not all(isinstance(stop, str) for stop in given or ()):
        raise RequestError(f"Each item of `{name}` must be text.")
    return given or None


def sampling(body: Body) -> Body:
    # Providers refuse `parallel_tool_calls` without tools, and true is every provider's default.
    one_at_a_time = body.get("tools") and body.get("parallel_tool_calls") is False
    off = {"parallel_tool_calls": one_at_a_time, "store": body.get("store") is False}
    return picked(body, *SAMPLING) | {name: False for name, is_off in off.items() if is_off}


def picked(holder: Body, *names: str) -> Body:
    return {name: holder[name] for name in names or holder if holder.get(name) is not None}
