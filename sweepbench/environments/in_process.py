"""Runs a domain's Python tools in the worker's own process, on a private copy of its state."""

import copy
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from sweepbench.environments.hooks import Hooks
from sweepbench.environments.protocol import EnvironmentConfig, State, ToolResult
from sweepbench.environments.state import copy_of
from sweepbench.errors import ToolUnavailable
from sweepbench.llm.faults import Interrupted
from sweepbench.spec.domain import Tool
from sweepbench.usercode.functions import tool_function
from sweepbench.usercode.time_limit import OutOfTime, within


class InProcessEnvironment:
    def __init__(self, config: EnvironmentConfig, folder: Path | None = None) -> None:
        self._config = config
        self._hooks = Hooks(config)
        self._folder = folder
        self._state: State = {}

    def open(self) -> None:
        self._state = copy_of(self._config.start_state)
        self._hooks.set_up(self._state, self._folder)

    def call(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        if not tool.in_code:
            return ToolResult(_as_text(tool.returns))
        function, state = tool_function(self._config.domain, tool.name), self._state
        seconds, started = self._config.tool_timeout_seconds, time.monotonic()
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
        self._hooks.tear_down(self._state, self._folder)


def _as_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    return json.dumps(
        result, ensure_ascii=False, default=lambda other: to_jsonable_python(other, fallback=str)
    )
