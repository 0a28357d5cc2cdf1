"""Fits a client's request to the model that is to answer it, and notes what that leaves out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from sweepbench.episode.prefix import split_system
from sweepbench.protocols.common import strict
from sweepbench.protocols.common.lenient import as_object
from sweepbench.protocols.common.tool_schemas import can_be_strict
from sweepbench.protocols.endpoint import Body, Incoming, unsupported
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import ENDPOINTS, wire_for
from sweepbench.protocols.request import Request, ToolSet, encode
from sweepbench.spec.model import ModelSpec

# Objects that only group settings, so that the spec may set one and leave the agent the others.
_GROUPS = ("output_config", "generationConfig", "text", "reasoning", "chat_template_kwargs")
_NEUTRAL_PARTS = ("image_url", "file", "input_audio")
_NEUTRAL_TOOL_FIELDS = ("type", "name", "description", "strict", "format", "execution")
_BLOCK_FIELDS = ("cache_control", "prompt_cache_breakpoint", "citations", "output_config")


def request_for(model: ModelSpec, incoming: Incoming) -> Request:
    """The spec's `params` outrank the agent's, or a sweep over one of them would vary nothing."""
    is_same = incoming.source.api == model.api
    request = _passed_on(model, incoming) if is_same else _translated(model, incoming)
    params = dict(request.params)
    own = model.params.keys()
    if own & {"reasoning", "thinking", "output_config"} and "reasoning_effort" not in own:
        params.pop("reasoning_effort", None)
    if not (model.preset.accepts_stop or is_asked_for(model, incoming)):
        # This model may refuse the request, and the reply is cut at the sequences in any case.
        params = {name: value for name, value in params.items() if name != "stop" or name in own}
        request = replace(request, stop=None)
    return replace(request, params=params)


def is_asked_for(model: ModelSpec, incoming: Incoming) -> bool:
    return incoming.model in (model.model, model.name)


def _passed_on(model: ModelSpec, incoming: Incoming) -> Request:
    strict.section(incoming.settings, "extra_body")
    own = wire_for(model).settings(model, Request((), incoming.request.tools))
    return replace(incoming.request, params=_merged(incoming.settings, own), source=incoming.source)


def _merged(agents: Body, specs: Mapping[str, Any]) -> Body:
    """A null in the spec takes the agent's setting out."""
    merged = dict(agents)
    for name, value in specs.items():
        if value is None:
            merged.pop(name, None)
        elif name in _GROUPS and isinstance(value, dict):
            merged[name] = _merged(as_object(agents.get(name)), value)
        else:
            merged[name] = value
    return merged


def _translated(model: ModelSpec, incoming: Incoming) -> Request:
    request, source = incoming.request, incoming.source
    if what := next(_untranslatable(incoming), None):
        raise unsupported(
            f"{what} to {model.name}",
            f"Only a model with `api: {source.api}` can take it. Sweep such models, or have the "
            "agent use text, inline files and function tools.",
        )
    params = {**request.params, **(incoming.tuning if is_asked_for(model, incoming) else {})}
    if model.api == "chat":
        # Other servers may refuse a field that they do not know.
        known = {"top_k": model.is_local, "store": model.preset.is_openais}
        params = {name: value for name, value in params.items() if known.get(name, True)}
    left_out = {*request.params, *incoming.tuning} - params.keys()
    left_out |= {*_unread(incoming.settings, ENDPOINTS[source.api].translated)}
    left_out |= {*_lost_in_translation(model, incoming)}
    messages = [replace(message, written=None) for message in request.messages]
    tools = request.tools
    if model.api in ("chat", "responses"):
        messages = messages if model.preset.is_openais else _with_one_system_message(messages)
        tools = _strict_where_possible(tools) if source.api == "messages" else tools
        left_out |= {"tools.strict"} if tools.definitions != request.tools.definitions else set()
    # Gemini's settings may be written either way, as `top_p` or `topP`.
    kept = {k: v for k, v in params.items() if not model.params.keys() & {k, to_camel(k)}}
    source = replace(source, left_out=source.left_out | left_out)
    return replace(request, messages=messages, tools=tools, params=kept, source=source)


def _untranslatable(incoming: Incoming) -> Iterator[str]:
    yield from (f"the hosted tool {name!r}" for name in incoming.source.hosted_tools)
    yield from incoming.untranslatable
    if any(declared.kind == "computer" for declared in incoming.source.declarations.values()):
        yield "the tool for computer use"
    for message in incoming.request.messages:
        kinds = (part.block["type"] for part in message.other_parts)
        yield from (f"this content of type {k!r}" for k in kinds if k not in _NEUTRAL_PARTS)


def _unread(settings: Body, translated: frozenset[str], within: str = "") -> Iterator[str]:
    for key, value in settings.items():
        name = within + key
        if value is None or value == [] or name in translated:
            continue
        if isinstance(value, dict) and any(each.startswith(f"{name}.") for each in translated):
            yield from _unread(value, translated, f"{name}.")
        else:
            yield name


def _lost_in_translation(model: ModelSpec, incoming: Incoming) -> Iterator[str]:
    """Of the messages, the tools and the headers."""
    source, messages = incoming.source, incoming.request.messages
    yield from (name for name in source.headers if name.endswith("-beta"))
    for declared in source.declarations.values():
        known = (*_NEUTRAL_TOOL_FIELDS, declared.schema_field)
        yield from (
            f"tools.{k}" for k, value in declared.written.items() if value and k not in known
        )
        is_unset = declared.kind == "function" and "strict" not in declared.written
        if source.api == "responses" and is_unset and "strict" not in declared.function:
            yield "tools.strict"
    written = encode([message.verbatim for message in messages])
    yield from (name for name in _BLOCK_FIELDS if f'"{name}":{{'.encode() in written)
    if model.api in ("chat", "responses") and any(message.is_error for message in messages):
        yield "is_error"
    if any(message.name for message in messages):
        yield "messages.name"


def _with_one_system_message(messages: Sequence[Message]) -> list[Message]:
    """Some chat templates, such as Qwen's, refuse a system message anywhere but first."""
    opening, later = split_system(messages)
    rest = [replace(m, role="user") if m.role == "system" else m for m in later]
    if len(opening) > 1:
        opening = [Message("system", "\n\n".join(message.text for message in opening))]
    return [*opening, *rest]


def _strict_where_possible(tools: ToolSet) -> ToolSet:
    """Anthropic's strict tools may have optional arguments, and OpenAI's may not."""
    return ToolSet.of(
        {k: v for k, v in each.items() if k != "strict" or can_be_strict(each["parameters"])}
        for each in tools.functions
    )
