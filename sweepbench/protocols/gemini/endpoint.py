"""Answers a client over generateContent. The gateway puts `model` and `stream` into the body."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from sweepbench.protocols.common import strict
from sweepbench.protocols.common.lenient import as_text, stated
from sweepbench.protocols.common.strict import objects, optional, required, section
from sweepbench.protocols.completion import RequestedCall, Usage
from sweepbench.protocols.endpoint import (
    Body,
    Endpoint,
    Event,
    Incoming,
    Outgoing,
    RequestError,
    unsupported,
)
from sweepbench.protocols.gemini.wire import DECLARATIONS, in_camel_case
from sweepbench.protocols.messages import Message, OtherPart, Part, TextPart
from sweepbench.protocols.request import Request, ResponseFormat, ToolChoice, encode

_CONFIG = "generationConfig"
_SETTINGS = [*map(to_camel, strict.SAMPLING), "stopSequences", "candidateCount", "responseMimeType"]
_SETTINGS += ["responseSchema", "responseJsonSchema"]
_STATUSES = {401: "UNAUTHENTICATED", 404: "NOT_FOUND"}


class GeminiEndpoint(Endpoint):
    translated = frozenset(
        {"toolConfig.functionCallingConfig", *(f"{_CONFIG}.{name}" for name in _SETTINGS)}
    )
    refused: Mapping[str, str] = {"cachedContent": "Send the contents themselves."}

    def __init__(self) -> None:
        # A call has no id here, so the one that the run knows it by is found from what it says.
        self._ids: dict[tuple[Any, ...], str] = {}

    def check_settings(self, body: Body) -> None:
        super().check_settings(body := in_camel_case(body))
        if _section(body, _CONFIG).get("candidateCount") not in (None, 1):
            raise unsupported("`candidateCount` above 1", "Send one request for each sample.")

    def read(self, body: Body) -> Incoming:
        body = in_camel_case(body)
        if not (messages := self._messages(_objects(body, "contents"))):
            raise RequestError("`contents` must hold at least one message.")
        if parts := _objects(system := section(body, "systemInstruction"), "parts"):
            prompt = Message("system", _content(parts))
            messages.insert(0, prompt.written_as(system | {"parts": parts}))
        config, tools = _section(body, _CONFIG), _tools(body)
        calling = _section(_section(body, "toolConfig"), "functionCallingConfig")
        request = Request(
            messages,
            tools.as_functions(),
            tool_choice=_tool_choice(calling) if tools.declarations else None,
            response_format=_response_format(config),
            max_output_tokens=strict.output_cap(config, "maxOutputTokens"),
            stop=strict.stops(config, "stopSequences"),
            params=strict.sampling({to_snake(name): value for name, value in config.items()}),
        )
        settings = strict.settings_in(body, "contents", "systemInstruction")
        if _CONFIG in settings:
            settings[_CONFIG] = {k: v for k, v in config.items() if k != "maxOutputTokens"}
        level = as_text(_section(config, "thinkingConfig").get("thinkingLevel")).lower()
        allowed = optional(calling, "allowedFunctionNames", list) or ()
        is_some = 1 < len(allowed) < len(request.tools)
        return Incoming(
            request,
            tools.source("gemini", body),
            optional(body, "model", str),
            {"reasoning_effort": level} if level else {},
            settings,
            ["`allowedFunctionNames` with only some of the functions"] if is_some else [],
        )

    def write(self, reply: Outgoing, body: Body) -> Body:
        text, calls = reply.completion.text, reply.completion.calls
        earlier = sum(len(_calls_in(_objects(c, "parts"))) for c in _objects(body, "contents"))
        parts: list[Body] = [{"text": text}] if text or not calls else []
        for place, call in enumerate(calls):
            parts.append({"functionCall": {"name": call.name, "args": call.as_object}})
            self._ids |= dict.fromkeys(_keys(call.name, call.as_object, earlier, place), call.id)
        candidate = {
            "content": {"role": "model", "parts": parts},
            "finishReason": "MAX_TOKENS" if reply.is_cut_off else "STOP",
            "index": 0,
        }
        return {
            "candidates": [candidate],
            "usageMetadata": _usage(reply.usage),
            "modelVersion": reply.model,
            "responseId": reply.id,
        } | stated(reply.native)

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        yield None, written

    @staticmethod
    def error(error: RequestError) -> Body:
        status = _STATUSES.get(error.status, "INVALID_ARGUMENT")
        return {"error": {"code": error.status, "message": str(error), "status": status}}

    def _messages(self, contents: list[Body]) -> list[Message]:
        messages, earlier = [], 0
        unanswered: list[RequestedCall] = []
        for content in contents:
            parts = _objects(content, "parts")
            results = [part for part in parts if "functionResponse" in in_camel_case(part)]
            for place, part in enumerate(results):
                result = _result(_section(in_camel_case(part), "functionResponse"), unanswered)
                messages.append(result.written_as(content | {"parts": [part]}, continues=place > 0))
            if not (others := [part for part in parts if part not in results]):
                continue
            message = Message("user", _content(others))
            if content.get("role") == "model":
                unanswered = [*self._calls(others, earlier)]
                message = Message("assistant", _content(others, ""), calls=tuple(unanswered))
                earlier += len(unanswered)
            written = content | {"parts": others}
            messages.append(message.written_as(written, continues=bool(results)))
        return messages

    def _calls(self, parts: list[Body], earlier: int) -> Iterator[RequestedCall]:
        for place, call in enumerate(_calls_in(parts)):
            name, arguments = required(call, "name", str), section(call, "args")
            known = filter(None, map(self._ids.get, _keys(name, arguments, earlier, place)))
            call_id = next(known, f"call_{earlier}_{place}")
            yield strict.call_of(call_id, {"name": name, "arguments": arguments})


def _calls_in(parts: list[Body]) -> list[Body]:
    return [section(p, "functionCall") for p in map(in_camel_case, parts) if "functionCall" in p]


def _keys(name: str, arguments: Body, earlier: int, place: int) -> list[tuple[Any, ...]]:
    """For a call at this place in its turn, with so many calls in the turns before.

    The surest is first. A client may shorten the history, or change a call's arguments.
    """
    said, number = encode(sorted(arguments.items())), earlier + place
    return [(name, number, said), (name, said, place), (name, number)]


def _section(holder: Body, name: str) -> Body:
    return in_camel_case(section(holder, name))


def _objects(holder: Body, name: str) -> list[Body]:
    """A list of one may be written as that one."""
    return [holder[name]] if isinstance(holder.get(name), dict) else objects(holder, name)


def _result(answer: Body, unanswered: list[RequestedCall]) -> Message:
    """It answers the first call of its name that has no result yet."""
    name, response = required(answer, "name", str), section(answer, "response")
    if call := next((call for call in unanswered if call.name == name), None):
        unanswered.remove(call)
    value: Any = response
    if [*response] in (["output"], ["result"], ["error"]):
        [value] = response.values()
    text = TextPart(value if isinstance(value, str) else encode(value).decode())
    content = strict.content_of([text, *map(_part, _objects(answer, "parts"))])
    failed = bool(response.get("error")) or None
    return Message("tool", content, call_id=call.id if call else name, is_error=failed)


def _content(parts: list[Body], separator: str = "\n\n") -> str | tuple[Part, ...]:
    said = [p for p in map(in_camel_case, parts) if not p.get("thought")]
    kept = [p for p in said if "functionCall" not in p and p.keys() - {"thoughtSignature"}]
    return strict.content_of(map(_part, kept), separator)


def _part(part: Body) -> Part:
    part = in_camel_case(part)
    if "text" in part:
        return TextPart(required(part, "text", str))
    if not (inline := _section(part, "inlineData")):
        return OtherPart({"type": next(iter(part), "empty"), **part})
    # Google's clients write base64 in the alphabet for URLs.
    data = required(inline, "data", str).replace("-", "+").replace("_", "/")
    media_type = required(inline, "mimeType", str)
    return strict.inline_part(media_type, data, is_image=media_type.startswith("image/"))


def _tools(body: Body) -> strict.Tools:
    tools = strict.Tools()
    for group in map(in_camel_case, objects(body, "tools")):
        tools.hosted |= dict.fromkeys(stated(group, but=DECLARATIONS), group)
        for function in objects(group, DECLARATIONS):
            fields = ("parametersJsonSchema", "parameters_json_schema")
            if field := next(iter(strict.picked(function, *fields)), None):
                tools.declare(function, field)
            else:
                tools.declare(function, parameters=_as_json_schema(function.get("parameters")))
    return tools


def _as_json_schema(given: Any) -> Any:
    """From the older form of a schema, a part of OpenAPI's with types in capitals."""
    if isinstance(given, list):
        return [*map(_as_json_schema, given)]
    if not isinstance(given, dict):
        return given
    schema = in_camel_case(stated(given))
    schema.pop("propertyOrdering", None)
    schema |= {key: _as_json_schema(schema[key]) for key in ("items", "anyOf") if key in schema}
    if properties := section(schema, "properties"):
        schema["properties"] = {name: _as_json_schema(each) for name, each in properties.items()}
    is_nullable = schema.pop("nullable", False)
    if kind := optional(schema, "type", str):
        schema["type"] = [kind.lower(), "null"] if is_nullable else kind.lower()
    return schema


def _tool_choice(calling: Body) -> ToolChoice | None:
    match as_text(calling.get("mode")).upper(), calling.get("allowedFunctionNames"):
        case "ANY", [str(name)]:
            return ToolChoice("required", name)
        case "ANY", _:
            return ToolChoice("required")
        case "NONE", _:
            return ToolChoice("none")
    return None


def _response_format(config: Body) -> ResponseFormat | None:
    older = _as_json_schema(section(config, "responseSchema"))
    if schema := section(config, "responseJsonSchema") or older:
        return ResponseFormat({"name": "response", "schema": schema})
    return ResponseFormat() if config.get("responseMimeType") == "application/json" else None


def _usage(usage: Usage) -> Body:
    thoughts = usage.reasoning_tokens or 0
    counts = {
        "prompt": usage.input_tokens,
        "cachedContent": usage.cached_tokens,
        "candidates": (usage.output_tokens or 0) - thoughts,
        "thoughts": thoughts,
        "total": usage.total,
    }
    return {f"{name}TokenCount": count for name, count in counts.items() if count}
