"""The domains' tools as LangChain tools, each of which passes its calls to the relay."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import Field

from sweepbench.agents.own.relay import Relay
from sweepbench.protocols.request import ToolSet

# LangChain gives `_run` neither the call's id nor an input that is not a mapping. The relay needs
# both, so `run` leaves them here.
_current_call: ContextVar[tuple[Any, str | None]] = ContextVar("current_call")


def relayed_tools(toolset: ToolSet, relay: Relay) -> list[BaseTool]:
    # The definitions are shared between runs, and the agent may change what it is given.
    functions = json.loads(json.dumps(toolset.functions))
    relay.tools_taken = False
    return [
        _RelayedTool(
            name=function["name"],
            description=function["description"],
            args_schema=function["parameters"],
            relay=relay,
        )
        for function in functions
    ]


class _RelayedTool(BaseTool):
    relay: Any = Field(exclude=True, repr=False)

    @property
    def tool_call_schema(self) -> Any:
        # LangChain reads this to offer the tool to a model.
        self.relay.tools_taken = True
        return super().tool_call_schema

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        with _calling(tool_input, kwargs.get("tool_call_id")) as arguments:
            return super().run(arguments, *args, **kwargs)

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        with _calling(tool_input, kwargs.get("tool_call_id")) as arguments:
            return await super().arun(arguments, *args, **kwargs)

    # `self` is positional only, since a tool may have an argument of that name.
    def _run(self, /, *_args: Any, **_arguments: Any) -> str:
        relay: Relay = self.relay
        return relay.act(self.name, *_current_call.get()).result

    async def _arun(self, /, *_args: Any, **_arguments: Any) -> str:
        return await asyncio.to_thread(self._run)


@contextmanager
def _calling(tool_input: Any, call_id: str | None) -> Iterator[dict[str, Any]]:
    """Make this the current call, and give the arguments that LangChain's traces will show."""
    token = _current_call.set((tool_input, call_id))
    try:
        yield tool_input if isinstance(tool_input, dict) else {"input": tool_input}
    finally:
        _current_call.reset(token)
