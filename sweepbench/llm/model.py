"""The chat model that a user's own agent is given: a ChatOpenAI that sends through a meter."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import Any

from langchain_core.messages import BaseMessage, UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import Field, SecretStr

from sweepbench.llm.from_langchain import ai_message, read_request
from sweepbench.llm.meter import Caller, Meter, Reply
from sweepbench.protocols.completion import parse_arguments

# ChatOpenAI's fields that are sent with each request if an agent sets them.
_SETTINGS = (
    *("presence_penalty", "frequency_penalty", "seed", "top_p", "logprobs", "top_logprobs"),
    *("logit_bias", "stop", "extra_body", "n", "temperature", "reasoning_effort", "reasoning"),
    *("verbosity", "context_management", "include", "prompt_cache_options", "service_tier"),
    *("truncation", "store"),
)


class MeteredModel(ChatOpenAI):
    """Only an adapter: it turns each call into a `Request`, and the reply into an `AIMessage`."""

    bound_meter: Any = Field(default=None, exclude=True, repr=False)
    caller: Any = Field(default=None, exclude=True, repr=False)
    find_other: Any = Field(default=None, exclude=True, repr=False)

    @classmethod
    def over(
        cls,
        meter: Meter,
        caller: Caller | None = None,
        find_other: Callable[[str], "MeteredModel"] | None = None,
    ) -> "MeteredModel":
        """`find_other` gives the model that answers if an agent changes this one's name."""
        parts = {"bound_meter": meter, "caller": caller or meter, "find_other": find_other}
        return _template().model_copy(update={"model_name": meter.spec.model, **parts})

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

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        # A name that starts with an underscore is LangChain's note to itself.
        given = {name: value for name, value in kwargs.items() if not name.startswith("_")}
        own = self._own_settings()
        model = self._named(_take_model_name(own, given) or self.model_name)
        settings = own | model.meter.spec.params | given
        if stop is not None:
            settings["stop"] = stop
        reply = model.caller.call(read_request(messages, settings))
        return _result(reply, wants_object="response_format" in given)

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return await asyncio.to_thread(self._generate, messages, stop, None, **kwargs)

    def _named(self, name: str) -> "MeteredModel":
        """A call must never reach one model and be labelled and priced as another."""
        if name == self.meter.spec.model:
            return self
        if self.find_other is None:
            raise ValueError(f"This meter is for {self.meter.spec.model}, and not for {name}.")
        other: MeteredModel = self.find_other(name)
        return other

    def _own_settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name, None) for name in _SETTINGS}
        settings |= {"stop": self.stop or None, "max_completion_tokens": self.max_tokens}
        return {name: v for name, v in settings.items() if v is not None} | self.model_kwargs


def _take_model_name(*layers: dict[str, Any]) -> str | None:
    """Remove the model's name from each layer of settings, and return the last one found."""
    name = None
    for settings in layers:
        name = settings.pop("model", name)
        if "model" in (extra := settings.get("extra_body") or {}):
            settings["extra_body"] = dict(extra)
            name = settings["extra_body"].pop("model")
    return name


def _result(reply: Reply, *, wants_object: bool) -> ChatResult:
    completion, entry = reply.completion, reply.entry
    message = ai_message(completion)
    if wants_object and completion.text.strip():
        message.additional_kwargs["parsed"] = parse_arguments(completion.text)
    token_usage = None
    if counts := reply.token_counts:
        message.usage_metadata = UsageMetadata(
            input_tokens=counts["input_tokens"],
            output_tokens=counts["output_tokens"],
            total_tokens=counts["total_tokens"],
        )
        token_usage = {
            "prompt_tokens": entry.input_tokens,
            "completion_tokens": entry.output_tokens,
        }
    info = {"finish_reason": completion.finish_reason}
    return ChatResult(
        generations=[ChatGeneration(message=message, generation_info=info)],
        llm_output={
            "token_usage": token_usage,
            "model_provider": "openai",
            "model_name": entry.served_model,
            "id": str(entry.id),
        },
    )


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
