"""Runs a domain's Python tools in the worker's own process, on a private copy of its state."""

import copy
import json
import time
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from sweepbench.environments.protocol import Environment, EnvironmentConfig, State, ToolResult
from sweepbench.environments.state import copy_of
from sweepbench.errors import ToolUnavailable
from sweepbench.llm.faults import Interrupted
from sweepbench.spec.domain import Tool
from sweepbench.system import waiting
from sweepbench.usercode.functions import tool_function
from sweepbench.usercode.hooks import bound_hook
from sweepbench.usercode.time_limit import OutOfTime, within

# Enough for a hook to start a container. A spec whose tool_timeout_seconds is longer gets that.
_LEAST_HOOK_SECONDS = 300


class InProcessEnvironment(Environment):
    """The other kinds add tools to it, and keep its state and its `setup` and `teardown`."""

    def __init__(self, config: EnvironmentConfig) -> None:
        super().__init__(config)
        self._state = copy_of(config.start_state)

    def open(self) -> None:
        if self.domain.setup and self.config.runs_setup:
            self._run_hook(self.domain.setup)

    def call(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        if not tool.in_code:
            return ToolResult(_as_text(tool.returns))
        function, state = tool_function(self.domain, tool.name), self._state
        seconds, started = self.config.tool_timeout_seconds, time.monotonic()
        failed = True
        try:
            text = within(seconds, lambda: _as_text(function(state, arguments)))
            failed = False
        except OutOfTime as error:
            text = f"Error: the tool timed out: {error}."
            # The abandoned thread may go on changing its state, so the run continues on a copy.
            with suppress(Exception):
                self._state = copy.deepcopy(state)
        except (Interrupted, ToolUnavailable):
            raise
        except Exception as error:
            # A ValueError is how a tool declines a request, so its message is meant for the model.
            text = f"Error: {error if isinstance(error, ValueError) else repr(error)}"
        return ToolResult(text, failed, latency_ms=(time.monotonic() - started) * 1e3)

    def end_state(self) -> State:
        return self._state

    def close(self) -> None:
        if self.domain.teardown:
            self._run_hook(self.domain.teardown)

    def _run_hook(self, reference: str) -> None:
        seconds = max(_LEAST_HOOK_SECONDS, self.config.tool_timeout_seconds)
        try:
            # Hooks finish even in a stopped job, which would otherwise leave behind what they made.
            with waiting.interruptible(lambda: None):
                within(seconds, bound_hook(self.domain, reference, self._state, self.folder))
        except Exception as error:
            raise ToolUnavailable(f"{reference} raised {error!r}.") from error


def _as_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    return json.dumps(
        result, ensure_ascii=False, default=lambda other: to_jsonable_python(other, fallback=str)
    )
