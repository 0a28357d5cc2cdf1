"""Reads the fields of a client's request. A value of the wrong type is an error."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from sweepbench.protocols.completion import RequestedCall, parse_arguments
from sweepbench.protocols.endpoint import Body, RequestError, UnsupportedRequest
from sweepbench.protocols.messages import Part, TextPart
from sweepbench.protocols.request import NO_TOOLS, ResponseFormat, ToolSet

Value = TypeVar("Value")
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}
# The settings that any model can be given. Others are dropped: some, such as `prompt_cache_key`
# and `metadata`, differ on each attempt, and some, such as `service_tier`, change the price.
_SAMPLING = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")


def unsupported(what: str, advice: str = "") -> RequestError:
    message = f"sweepbench's gateway cannot pass on {what[:200]}. {advice}"
    return UnsupportedRequest(message.strip(), code="unsupported")


def refuse_settings(body: Body, advice_by_name: Mapping[str, str]) -> None:
    for name, advice in advice_by_name.items():
        # An empty object turns a feature on with its defaults.
        if body.get(name) not in (None, False, "", []):
            raise unsupported(f"`{name}`", advice)


def hosted_tool(tool: Body) -> RequestError:
    return unsupported(
        f"the tool of type {tool.get('type')!r}",
        "Only its own provider could run it. Give the agent a function tool in its place.",
    )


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
    return picked(body, *_SAMPLING) | ({"parallel_tool_calls": False} if one_at_a_time else {})


def picked(holder: Body, *names: str) -> Body:
    return {name: holder[name] for name in names or holder if holder.get(name) is not None}
