"""The chat model that every agent and judge is given: ChatOpenAI, sending through a meter."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    MessageLikeRepresentation,
    convert_to_messages,
)
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import (
    BaseChatOpenAI,
    _construct_responses_api_payload,
)
from langsmith.utils import tracing_is_enabled
from openai.lib._parsing import type_to_response_format_param
from pydantic import Field, SecretStr

from sweepbench.llm import history
from sweepbench.llm.completion import parse_arguments
from sweepbench.llm.meter import Meter, Reply
from sweepbench.llm.request import Request, ToolSet

_NO_TOOLS = ToolSet()
_OUTPUT_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Caller(Protocol):
    """A meter, or something that watches the calls on their way to one."""

    def call(self, request: Request) -> Reply: ...


class MeteredModel(ChatOpenAI):
    """`invoke` takes Chat Completions fields, and `toolset=` for tools that are encoded once."""

    bound_meter: Any = Field(default=None, exclude=True, repr=False)
    caller: Any = Field(default=None, exclude=True, repr=False)

    @classmethod
    def over(cls, meter: Meter, caller: Caller | None = None) -> "MeteredModel":
        return _template().model_copy(
            update={"model_name": meter.spec.model, "bound_meter": meter, "caller": caller or meter}
        )

    @property
    def meter(self) -> Meter:
        meter: Meter = self.bound_meter
        return meter

    @classmethod
    def is_lc_serializable(cls) -> bool:
        return False

    def __repr_args__(self) -> list[tuple[str, str]]:
        # LangChain renders the model for its callbacks, which takes a millisecond with every field.
        return [("model", self.model_name)]

    def ask(self, messages: Sequence[MessageLikeRepresentation], **fields: Any) -> BaseMessage:
        """`invoke`, without the cost of callbacks unless a tracer is listening."""
        if tracing_is_enabled():
            return self.invoke(messages, **fields)
        return self._generate(convert_to_messages(messages), **fields).generations[0].message

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        given = kwargs.pop("tools", None)
        tools = kwargs.pop("toolset", None) or (ToolSet(given) if given else _NO_TOOLS)
        wants_object = "response_format" in kwargs
        if wants_object and not isinstance(kwargs["response_format"], dict):
            # A pydantic class, which LangChain leaves for OpenAI's client to convert.
            kwargs["response_format"] = type_to_response_format_param(kwargs["response_format"])
        payload = self._payload(messages, stop, kwargs)
        request = Request.build(payload, tools, [_text_of(message) for message in messages])
        return self._result(self.caller.call(request), wants_object)

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return await asyncio.to_thread(self._generate, messages, stop, None, **kwargs)

    def _payload(
        self, messages: list[BaseMessage], stop: list[str] | None, fields: dict[str, Any]
    ) -> dict[str, Any]:
        """What the spec and the caller name, and nothing else."""
        spec = self.meter.spec
        # The base class, since ChatOpenAI's own version edits requests by the model's name.
        payload = BaseChatOpenAI._get_request_payload(
            self, messages if spec.api == "chat" else [], stop=stop, **(spec.params | fields)
        )
        payload |= payload.pop("extra_body", None) or {}
        payload.pop("stream", None)
        # An agent may lower the cap but not raise it, or the budget's bound would not hold.
        caps = [payload.pop(name, None) for name in _OUTPUT_CAPS] + [spec.max_output_tokens]
        if cap := min(filter(None, caps), default=None):
            payload[spec.preset.output_cap_field] = cap
        if spec.api == "responses":
            del payload["messages"]
            if payload.get("store") is False:
                payload.setdefault("include", ["reasoning.encrypted_content"])
            named = {name: payload[name] for name in ("temperature",) if name in payload}
            converted = _construct_responses_api_payload([], payload)
            return converted | named | {"input": history.responses_input(messages)}
        history.restore_chat(payload["messages"], messages)
        if not spec.preset.accepts_message_names:
            for message in payload["messages"]:
                message.pop("name", None)
        return payload

    def _result(self, reply: Reply, wants_object: bool) -> ChatResult:
        completion, entry = reply.completion, reply.entry
        said = {"role": "assistant", "content": completion.text, "refusal": completion.refusal}
        body: dict[str, Any] = {
            "id": str(entry.id),
            "model": entry.served_model,
            "choices": [{"message": said, "finish_reason": completion.finish_reason}],
        }
        if entry.input_tokens is not None and entry.output_tokens is not None:
            body["usage"] = {
                "prompt_tokens": entry.input_tokens,
                "completion_tokens": entry.output_tokens,
            }
        result = self._create_chat_result(body)
        message = result.generations[0].message
        assert isinstance(message, AIMessage)
        # LangChain's own parser would take NaN, and would raise on arguments such as `[1]`.
        for call in completion.calls:
            if call.arguments is None:
                message.invalid_tool_calls.append(
                    {
                        "type": "invalid_tool_call",
                        "id": call.id,
                        "name": call.name,
                        "args": call.raw_arguments,
                        "error": "The arguments are not a JSON object.",
                    }
                )
            else:
                message.tool_calls.append(
                    {"type": "tool_call", "id": call.id, "name": call.name, "args": call.arguments}
                )
        history.keep(message, completion)
        if wants_object and completion.text.strip():
            message.additional_kwargs["parsed"] = parse_arguments(completion.text)
        return result


def _text_of(message: BaseMessage) -> str:
    return message.content if isinstance(message.content, str) else str(message.text)


@cache
def _template() -> MeteredModel:
    """Copied for each job. The placeholders keep LangChain from reading keys or making clients."""
    unused = object()
    return MeteredModel(
        model="unset",
        api_key=SecretStr("unused"),
        base_url="http://127.0.0.1:0",
        client=unused,
        async_client=unused,
        use_responses_api=False,
        output_version="v0",
        disable_streaming=True,
        cache=False,
    )
