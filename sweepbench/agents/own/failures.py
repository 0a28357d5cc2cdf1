"""Decides whether the model or the user's code is to blame when an agent raises.

A crash is left out of pass rates, so calling the model's failure a crash would flatter the model.
The decision rests on the exception's type and on what the model wrote, never on any wording.
"""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from langchain.agents.structured_output import StructuredOutputError
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import OutputParserException
from langgraph.errors import GraphRecursionError
from pydantic import ValidationError

from sweepbench.agents.own.contract import agent_crashed
from sweepbench.episode.sent import AnsweredCall
from sweepbench.llm.faults import Fault
from sweepbench.llm.model import MeteredModel
from sweepbench.protocols.completion import Completion, parse_arguments
from sweepbench.records.runs import Ending
from sweepbench.usercode.code import CodeError, blame


class GraphWatch(BaseCallbackHandler):
    """Collects the exceptions of output parsers, and the chat models that are not ours."""

    run_inline = True

    def __init__(self, unseen_models: set[str]) -> None:
        self.errors: list[BaseException] = []
        self._parser_runs: set[UUID] = set()
        self._unseen_models = unseen_models

    def on_chat_model_start(self, serialized: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if (name := serialized["id"][-1]) != MeteredModel.__name__:
            self._unseen_models.add(name)

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if kwargs.get("run_type") == "parser":
            self._parser_runs.add(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._parser_runs:
            self.errors.append(error)


def model_failure(
    error: BaseException, calls: Sequence[AnsweredCall], latest: list[Completion], watch: GraphWatch
) -> Ending | None:
    """How the run ends if the model caused this error, or None if the user's code did."""
    if isinstance(error, GraphRecursionError):
        return "turn_limit"
    if isinstance(error, OutputParserException | StructuredOutputError):
        return "malformed_call"
    if isinstance(error, ValueError) and (
        error in watch.errors or any(_explains(call, error, latest) for call in calls)
    ):
        return "malformed_call"
    return None


def _explains(call: AnsweredCall, error: ValueError, latest: list[Completion]) -> bool:
    """Whether the model was asked for structured output, and what it wrote caused this error."""
    request, completion = call.request, call.completion
    asked = request.response_format
    written = parse_arguments(completion.text)
    if not isinstance(error, ValidationError):
        # A reply that the agent has moved on from, by asking again, is not the cause.
        is_latest = any(completion is each for each in latest)
        return asked is not None and written is None and is_latest and not completion.calls
    # The class that rejected a value is the one that was asked for, and the model wrote the value.
    objects = [written] if asked and asked.name in (error.title, "") else []
    if request.tool_choice and request.tool_choice.name == error.title:
        # This is structured output by function calling, where the schema is a forced tool.
        objects += [made.arguments for made in completion.calls]
    parts = [part for found in objects if found is not None for part in _parts(found)]
    return any(problem["input"] in parts for problem in error.errors())


def _parts(value: Any) -> Iterator[Any]:
    """A JSON value, and every value inside it."""
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _parts(inner)


def crash(error: BaseException, factory: str, advice: str = "") -> Fault:
    """The fault to report for an error in the user's code, with its file and line."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, CodeError):
        return agent_crashed(str(error))
    return agent_crashed(f"{blame(error, factory)}{advice}")
