"""A domain with the key `tau2`: tau2's own tools, for the agent and for the user."""

import json
import time
from dataclasses import replace
from typing import Any

from sweepbench.environments.protocol import Environment, State, ToolResult
from sweepbench.integrations.tau2.world import INITIAL_STATE, World, load_domain
from sweepbench.spec.domain import Tool
from sweepbench.spec.tau2 import Tau2Side
from sweepbench.usercode.time_limit import OutOfTime, within


class Tau2Environment(Environment):
    def open(self) -> None:
        assert self.domain.code is not None
        domain = load_domain(self.domain.code)
        self._world = World(domain, self.config.start_state.get(INITIAL_STATE))
        self._at_start = self._world.changes()

    def call(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        is_users = any(other.name == tool.name for other in self.domain.user_tools)
        side: Tau2Side = "user" if is_users else "assistant"
        seconds, started = self.config.tool_timeout_seconds, time.monotonic()
        try:
            result = within(seconds, lambda: self._world.call(tool.name, arguments, side))
        except OutOfTime as error:
            result = ToolResult(f"Error: the tool timed out: {error}.", failed=True)
        return replace(result, latency_ms=(time.monotonic() - started) * 1e3)

    def end_state(self) -> State:
        """The start state, and under `changed` each record that the run has changed."""
        changed = {
            path: text and json.loads(text)
            for path, text in sorted(self._world.changes().items())
            if (path, text) not in self._at_start.items()
        }
        return self.config.start_state | ({"changed": changed} if changed else {})

    def close(self) -> None:
        """There is nothing to release."""
