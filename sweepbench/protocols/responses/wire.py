"""Calls a provider over the Responses API."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sweepbench.protocols.common import openai_style, passing
from sweepbench.protocols.common.lenient import as_object, as_objects, as_text
from sweepbench.protocols.common.replies import checked, no_message_in, read_calls
from sweepbench.protocols.common.thinking import join_thinking
from sweepbench.protocols.common.tool_schemas import tools_for
from sweepbench.protocols.completion import Completion, ErrorInBody, RequestedCall, Usage
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.protocols.responses.calls import as_function_call, call_item, is_call
from sweepbench.protocols.source import Declarations, Source
from sweepbench.protocols.wire import Json, Stream, Wire, with_tools
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import PARAMS_WITHOUT_COUNTERPART

_WITHOUT_OUTPUT = ("failed", "cancelled", "queued", "in_progress")
_BILLED_APART = {
    f"{tool}_call" for tool in ("web_search", "file_search", "code_interpreter", "image_generation")
}
_PARTS_OF_A_RESULT = ("text", "image_url", "file", "input_text", "input_image", "input_file")


class ResponsesStream(Stream):
    def _add(self, event: Json) -> None:
        kind = as_text(event.get("type"))
        self.has_output |= kind.endswith(".delta")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self._body, self._has_ended = as_object(event.get("response")), True
            self.is_closed = True


class ResponsesWire(Wire):
    def path(self, model: ModelSpec) -> str:
        return "/responses"

    def stream(self, model: ModelSpec) -> ResponsesStream:
        return ResponsesStream(self.path(model), {"stream": True})

    def settings(self, model: ModelSpec, request: Request) -> Json:
        """Settings are written under their Chat Completions names, so they are translated here."""
        unused = PARAMS_WITHOUT_COUNTERPART[model.api]
        params = {name: value for name, value in request.params.items() if name not in unused}
        fields = openai_style.chat_settings(model, replace(request, params=params))
        fields.pop("stop", None)
        if fields.get("store") is False:
            # The provider keeps nothing, so the reasoning must come with the reply to be sent back.
            fields.setdefault("include", ["reasoning.encrypted_content"])
        if "reasoning_effort" in fields and "reasoning" not in fields:
            fields["reasoning"] = {"effort": fields.pop("reasoning_effort")}
        if choice := fields.pop("tool_choice", None):
            function = as_object(choice).get("function")
            fields["tool_choice"] = {"type": "function", **function} if function else choice
        if wanted := fields.pop("response_format", None):
            fields.pop("strict", None)
            fields["text"] = as_object(fields.get("text")) | {"format": _format(wanted)}
        if (verbosity := fields.pop("verbosity", None)) is not None:
            fields["text"] = as_object(fields.get("text")) | {"verbosity": verbosity}
        return fields

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        tools = tools_for(model, request.tools)
        if source := request.passes_to(model):
            fields = {**request.params, **_passed_on(request, source, tools)}
            declared = ToolSet(passing.tools(source, tools, _declared)).as_json
        else:
            items = [item for message in request.messages for item in _items(message, {})]
            fields = self.settings(model, request) | {"input": items}
            declared = tools.encoded_by(_encode_tools)
        if cap := request.output_cap(model):
            fields["max_output_tokens"] = cap
        return with_tools({"model": model.model, **fields}, declared)

    def _completion(self, body: Json, id_stem: str, request: Request | None) -> Completion:
        if not isinstance(body.get("output"), list):
            raise no_message_in(body)
        if body.get("status") in _WITHOUT_OUTPUT:
            raise ErrorInBody(f"the response's status is {body['status']}")
        items = as_objects(body["output"])
        said = [item for item in items if item.get("type") == "message"]
        # What the model says as it works is no part of its reply, and would break a JSON one.
        asides = [item for item in said if is_commentary(item)]
        parts = [p for item in said if item not in asides for p in as_objects(item.get("content"))]
        thoughts = [item for item in items if item.get("type") == "reasoning" or item in asides]
        declarations = request.source.declarations if request and request.source else {}
        made = [as_function_call(item, declarations) for item in items if is_call(item)]
        calls = read_calls(made, "call_id", id_stem)
        why_incomplete = as_object(body.get("incomplete_details")).get("reason")
        completion = Completion(
            text=as_text(parts),
            calls=calls,
            refusal="".join(as_text(part.get("refusal")) for part in parts) or None,
            finish_reason=as_text(why_incomplete or body.get("status")) or None,
            echo={"output": [*_repaired(items, iter(calls))]},
            thinking=join_thinking(*map(_thinking, thoughts)),
        )
        return checked(completion)

    def usage(self, body: Any) -> Usage:
        items = as_objects(as_object(body).get("output"))
        billed_apart = any(as_text(item.get("type")) in _BILLED_APART for item in items)
        return replace(super().usage(body), used_hosted_tool=billed_apart)


def is_commentary(item: Json) -> bool:
    return item.get("phase") == "commentary"


def _encode_tools(tools: ToolSet) -> bytes:
    return ToolSet(map(_declared, tools.functions)).as_json


def _declared(function: Json) -> Json:
    # Left unset, `strict` is turned on, and the model must then fill in optional arguments.
    return {"type": "function", "strict": False} | function


def _passed_on(request: Request, source: Source, tools: ToolSet) -> Json:
    """The `instructions` and `input` of a request that came in this protocol."""
    fields: Json = {}
    items = list(source.preamble)
    for message in request.messages:
        first, *others = message.written.items if message.written else [{}]
        if "instructions" in first:
            fields["instructions"] = message.text
        elif verbatim := message.verbatim:
            items += verbatim
        elif first and message.role != "assistant":
            items += [_edited(first, message), *others]
        else:
            items += _items(message, source.declarations)
    if [list(item) for item in items] == [["input"]]:
        return fields | dict(items[0])
    items = [{"role": "user", "content": i["input"]} if [*i] == ["input"] else i for i in items]
    return fields | {"input": passing.with_edited_tools(items, source, tools)}


def _edited(item: Mapping[str, Any], message: Message) -> Json:
    if item.get("type") == "shell_call_output":
        ended = {"type": "exit", "exit_code": 1 if message.is_error else 0}
        return {**item, "output": [{"stdout": message.text, "stderr": "", "outcome": ended}]}
    key = "output" if message.role == "tool" else "input" if "input" in item else "content"
    content = passing.edited_content(message, item.get(key), _input_part)
    return {**item, key: content}


def _format(wanted: dict[str, Any]) -> dict[str, Any]:
    if "json_schema" in wanted:
        return {"type": "json_schema", **wanted["json_schema"]}
    return wanted if "type" in wanted else {"type": "json_schema", **wanted}


def _items(message: Message, declarations: Declarations) -> Iterator[Mapping[str, Any]]:
    content = message.content
    if "output" in message.echo:
        yield from message.echo["output"]
    elif message.role == "assistant":
        yield from _assistant_items(message, declarations)
    elif message.role == "tool":
        output = content if isinstance(content, str) else _result(content)
        yield {"type": "function_call_output", "output": output, "call_id": message.call_id}
    elif content != ():
        said = content if isinstance(content, str) else [*map(_input_part, content)]
        yield {"type": "message", "role": message.role, "content": said}


def _assistant_items(message: Message, declarations: Declarations) -> Iterator[dict[str, Any]]:
    """For a turn that the agent wrote itself, and so has no items of the provider's."""
    if isinstance(message.content, str):
        texts = [message.content] if message.content or not message.calls else []
    else:
        texts = [part.text for part in message.content if isinstance(part, TextPart)]
    for text in texts:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        yield {"type": "message", "role": "assistant", "content": content}
    for call in message.calls:
        yield call_item(call, openai_style.function_of(call), declarations)


def _result(parts: tuple[Part, ...]) -> Any:
    """A tool's result as parts, or as JSON text if the protocol has no such parts."""
    blocks = [openai_style.chat_part(part) for part in parts]
    if all(as_object(block).get("type") in _PARTS_OF_A_RESULT for block in blocks):
        return [*map(_input_part, parts)]
    return json.dumps(blocks, ensure_ascii=False)


def _input_part(part: Part) -> Mapping[str, Any]:
    block = as_object(openai_style.chat_part(part))
    marker = {name: block[name] for name in ("prompt_cache_breakpoint",) if name in block}
    if isinstance(part, TextPart):
        return {"type": "input_text", "text": part.text} | marker
    if block.get("type") == "image_url":
        image = block["image_url"]
        detail = {"detail": image["detail"]} if image.get("detail") else {}
        return {"type": "input_image", "image_url": image["url"]} | detail | marker
    if block.get("type") == "file":
        return {"type": "input_file", **block["file"]} | marker
    return block


def _thinking(item: dict[str, Any]) -> str:
    parts = as_objects(item.get("content")) or as_objects(item.get("summary"))
    return join_thinking(*(as_text(part.get("text")) for part in parts))


def _repaired(
    items: list[dict[str, Any]], calls: Iterator[RequestedCall]
) -> Iterator[dict[str, Any]]:
    """The reply's items, in a form that the provider accepts back on the next turn."""
    for item in items:
        if item.get("type") == "function_call":
            function = openai_style.repaired_function(item.get("name"), item.get("arguments"))
            item = item | function
        yield item | {"call_id": next(calls).id} if is_call(item) else item
