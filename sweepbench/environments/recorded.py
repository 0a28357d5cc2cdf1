"""Answers a domain's tools from the task's `recorded_calls`, so that nothing real is called."""

import json
from difflib import SequenceMatcher
from typing import Any

from sweepbench.environments.in_process import InProcessEnvironment
from sweepbench.environments.protocol import EnvironmentConfig, ToolResult
from sweepbench.scorers.matching.matchers import arguments_match
from sweepbench.spec.domain import Tool

_COMPARED_CHARACTERS = 1000


class RecordedEnvironment(InProcessEnvironment):
    def __init__(self, config: EnvironmentConfig) -> None:
        super().__init__(config)
        self._recorded = config.recorded_calls
        self._used: set[int] = set()

    def call(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        """Calls that were repeated get their results in order, and then the last one again."""
        fitting = [
            place
            for place, recorded in enumerate(self._recorded)
            if recorded.name == tool.name and arguments_match(recorded.args, arguments)
        ]
        if not fitting:
            if tool.in_code or tool.returns is not None:
                return super().call(tool, arguments)
            what = f"this call to {tool.name} was never recorded, so there is no result for it."
            return ToolResult(f"Error: {what}", failed=True)

        if len(fitting) > 1:
            fitting.sort(key=lambda place: self._rank(place, arguments), reverse=True)
        self._used.add(fitting[0])
        return ToolResult(self._recorded[fitting[0]].result, self._recorded[fitting[0]].failed)

    def _rank(self, place: int, arguments: dict[str, Any]) -> tuple[bool, bool, float, int]:
        made = self._recorded[place].as_recorded or self._recorded[place].args
        is_new = place not in self._used
        likeness = SequenceMatcher(None, _as_text(made), _as_text(arguments)).ratio()
        return made == arguments, is_new, likeness, -place if is_new else place


def _as_text(arguments: dict[str, Any]) -> str:
    return json.dumps(arguments, sort_keys=True)[:_COMPARED_CHARACTERS]
