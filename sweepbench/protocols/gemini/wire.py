"""Calls a provider over generateContent."""

import mimetypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from pydantic.alias_generators import to_camel

from sweepbench.protocols.common import native, passing
from sweepbench.protocols.common.lenient import as_count, as_object, as_objects, as_text, stated
from sweepbench.protocols.common.openai_style import repaired_name
from sweepbench.protocols.common.replies import checked, no_message_in, read_calls
from sweepbench.protocols.common.thinking import join_thinking
from sweepbench.protocols.common.tool_schemas import tools_for
from sweepbench.protocols.completion import Completion, RequestedCall, Usage
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import Request, ToolChoice, ToolSet, encode
from sweepbench.protocols.source import Source
from sweepbench.protocols.wire import Json, Stream, Wire, with_tools
from sweepbench.spec.model import ModelSpec

# The key in `Completion.echo` for the reply's parts.
PARTS = "parts"
SIGNATURE = "thoughtSignature"
DECLARATIONS = "functionDeclarations"

# Google's stand-in for the signature of a call that the model did not make itself.
_UNSIGNED = "skip_thought_signature_validator"
# Any other setting belongs in `generationConfig`.
_TOP_LEVEL = ("safetySettings", "toolConfig", "cachedContent", "serviceTier", "labels")
_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}


class GeminiWire(Wire):
    def path(self, model: ModelSpec) -> str:
        return f"{resource(model)}:generateContent"

    def auth_headers(self, model: ModelSpec, key: str) -> Mapping[str, str]:
        return {"x-goog-api-key": key}

    def stream(self, model: ModelSpec) -> Stream:
        return GeminiStream(f"{resource(model)}:streamGenerateContent?alt=sse")

    def settings(self, model: ModelSpec, request: Request) -> Json:
        settings = native.settings_of(model, request)
        # The model is named in the address, and a caller may not choose another.
        settings.pop("model", None)
        stop = native.take_stop(settings, request)
        choice = native.take_tool_choice(settings, request)
        wanted = native.take_response_format(settings, request)
        effort = settings.pop("reasoning_effort", None)
        config = in_camel_case(settings)
        config |= in_camel_case(as_object(config.pop("generationConfig", None)))
        fields = {name: config.pop(name) for name in _TOP_LEVEL if name in config}
        # Either would let a caller spend more than the budget has set aside.
        for name in ("candidateCount", "maxOutputTokens"):
            config.pop(name, None)
        if stop:
            config["stopSequences"] = [*config.get("stopSequences", ()), *stop]
        if effort:
            level = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort.upper()}
            config.setdefault("thinkingConfig", level)
        if wanted:
            config["responseMimeType"] = "application/json"
            if wanted.json_schema:
                config["responseJsonSchema"] = wanted.json_schema.get("schema")
        if choice and request.tools:
            fields["toolConfig"] = {"functionCallingConfig": _tool_choice(choice)}
        return fields | {"generationConfig": config} if config else fields

    def encode(self, model: ModelSpec, request: Request) -> bytes:
        offered = tools_for(model, request.tools)
        if source := request.passes_to(model):
            fields, tools = dict(request.params), _passed_tools(source, offered)
        else:
            fields, tools = self.settings(model, request), offered.encoded_by(_encode_tools)
        if cap := request.output_cap(model):
            config = as_object(fields.get("generationConfig"))
            fields["generationConfig"] = config | {"maxOutputTokens": cap}
        start = native.count_system_messages(request.messages)
        prompts = [_turn(message, {}) for message in request.messages[:start]]
        if system := [part for prompt in prompts for part in prompt["parts"]]:
            fields["systemInstruction"] = {**(prompts[0] if source else {}), "parts": system}
        fields["contents"] = _contents(request.messages[start:])
        return with_tools(fields, tools)

    def _completion(self, body: Json, id_stem: str, request: Request | None) -> Completion:
        candidate = next(iter(as_objects(body.get("candidates"))), None)
        if candidate is None:
            if blocked := as_text(as_object(body.get("promptFeedback")).get("blockReason")):
                return Completion(finish_reason=f"content_filter: {blocked}")
            raise no_message_in(body)
        parts = as_objects(as_object(candidate.get("content")).get("parts"))
        calls = [_call(part) for part in parts if "functionCall" in part]
        completion = Completion(
            text=as_text([part for part in parts if not part.get("thought")]),
            calls=read_calls(calls, "id", id_stem),
            finish_reason=as_text(candidate.get("finishReason")) or None,
            echo={PARTS: parts},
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
    signature = part.get(SIGNATURE)
    echo = {"google": {"thought_signature": signature}} if signature else None
    return call | {"arguments": call.get("args"), "extra_content": echo}


def in_camel_case(settings: Mapping[str, Any]) -> Json:
    """The protocol takes every name in either spelling."""
    return {to_camel(name) if "_" in name else name: value for name, value in settings.items()}


def _tool_choice(choice: ToolChoice) -> Json:
    named = {} if choice.name is None else {"allowedFunctionNames": [choice.name]}
    return {"mode": _MODES[choice.mode], **named}


def _encode_tools(tools: ToolSet) -> bytes:
    return encode([{DECLARATIONS: [*map(_declared, tools.functions)]}]) if tools else b""


def _declared(function: Json) -> Json:
    # The older field, `parameters`, takes only a part of JSON Schema.
    names = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
    return {theirs: function[ours] for ours, theirs in names.items() if function.get(ours)}


def _passed_tools(source: Source, wanted: ToolSet) -> bytes:
    tools = passing.tools(source, wanted, lambda function: {DECLARATIONS: [_declared(function)]})
    if len(tools) > len(source.tools):
        # Some models take only one list of functions.
        groups = [in_camel_case(tool) for tool in tools]
        declared = [each for group in groups for each in as_objects(group.pop(DECLARATIONS, None))]
        tools = [{DECLARATIONS: declared}, *filter(None, groups)]
    return ToolSet(tools).as_json


def _contents(messages: Sequence[Message]) -> list[Json]:
    turns = []
    # The latest turn's calls as they were sent, by our id. A result must repeat the call's name.
    sent: dict[str | None, Json] = {}
    for message in messages:
        turns.append((message, turn := _turn(message, sent)))
        if message.role == "assistant":
            parts = map(in_camel_case, turn["parts"])
            made = (part["functionCall"] for part in parts if "functionCall" in part)
            sent = {call.id: each for call, each in zip(message.calls, made, strict=True)}
    return passing.join_turns(turns, "parts")


def _turn(message: Message, sent: dict[str | None, Json]) -> Mapping[str, Any]:
    if verbatim := message.verbatim:
        return verbatim[0]
    if message.role == "assistant":
        return {"role": "model", "parts": _assistant_turn(message)}
    if message.role == "tool":
        call = sent.get(message.call_id, {"name": "unnamed"})
        return {"role": "user", "parts": _result(message, call)}
    return {"role": "user", "parts": _content(message)}


def _assistant_turn(message: Message) -> list[Json]:
    """A model's turn with each signature on its own part, unless the agent has edited it."""
    echoed = as_objects(message.echo.get(PARTS))
    written = as_text([part for part in echoed if not part.get("thought")])
    call_count = sum("functionCall" in part for part in echoed)
    if echoed and native.is_unedited(message, written, call_count):
        calls = iter(message.calls)
        parts = [
            part | _function_call(next(calls), as_object(part["functionCall"]).get("id"))
            if "functionCall" in part
            else part
            for part in echoed
            if part.keys() - {"text", "thought"} or part.get("text")
        ]
    else:
        parts = [*_content(message), *map(_function_call, message.calls)]
        if first := next((part for part in parts if "functionCall" in part), None):
            first.setdefault(SIGNATURE, _UNSIGNED)
    return parts


def _function_call(call: RequestedCall, given_id: Any = None) -> Json:
    """An id is sent back only if it is the provider's own."""
    function = {"name": repaired_name(call.name), "args": call.arguments or {}}
    part: Json = {"functionCall": function | ({"id": given_id} if given_id else {})}
    signature = as_object(as_object(call.echo).get("google")).get("thought_signature")
    return part | {SIGNATURE: signature} if signature else part


def _result(message: Message, call: Json) -> list[Json]:
    answer: Json = {name: call[name] for name in ("id", "name") if name in call}
    answer["response"] = {"error" if message.is_error else "output": message.text}
    attached = [part for part in _content(message) if "text" not in part]
    return [{"functionResponse": answer}, *attached]


def _content(message: Message) -> list[Json]:
    return [*map(_part, native.parts_of(message))]


def _part(part: Part) -> Json:
    if isinstance(part, TextPart):
        return {"text": part.text}
    if (attached := native.attachment_in(part.block)) is None:
        return dict(part.block)
    if not attached.url:
        return {"inlineData": {"mimeType": attached.media_type, "data": attached.data}}
    media_type, _ = mimetypes.guess_type(attached.url)
    return {
        "fileData": {"fileUri": attached.url} | ({"mimeType": media_type} if media_type else {})
    }


@dataclass
class GeminiStream(Stream):
    _candidate: Json = field(default_factory=dict)
    _parts: list[Json] = field(default_factory=list)

    def _add(self, event: Json) -> None:
        self._body |= stated(event, but="candidates")
        for candidate in as_objects(event.get("candidates"))[:1]:
            self._candidate |= stated(candidate, but="content")
            for part in as_objects(as_object(candidate.get("content")).get("parts")):
                self.has_output = True
                last = self._parts[-1] if self._parts else {}
                if _is_plain_text(last) and _is_plain_text(part) and last.keys() == part.keys():
                    last["text"] += part["text"]
                else:
                    self._parts.append(part)
        blocked = as_object(self._body.get("promptFeedback")).get("blockReason")
        self._has_ended = bool(self._candidate.get("finishReason") or blocked)

    def _whole(self) -> Json:
        candidate = self._candidate | {"content": {"role": "model", "parts": self._parts}}
        return self._body | {"candidates": [candidate]} if self._candidate else self._body


def _is_plain_text(part: Json) -> bool:
    """A part with a signature must go back as it came, so it is never joined to another."""
    return isinstance(part.get("text"), str) and part.keys() <= {"text", "thought"}
