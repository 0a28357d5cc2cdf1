"""The axes that a spec defines under `axes`, and what their values change in a job."""

import re
from collections.abc import Mapping
from typing import Any

from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.arm import ARM, Arm
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.spec.grid.faults import ToolFault
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import Record
from sweepbench.spec.task import Task

PARAMS = "params."
INPUTS = "inputs."
SYSTEM_PROMPT = "system_prompt"
TOOL_DESCRIPTIONS = "tool_descriptions"
TOOL_FAULTS = "tool_faults"
PARAPHRASE = "paraphrase"
_DESCRIPTION = re.compile(r"tools\.(.+)\.description")


class AxisValue(Record):
    # What results show. A value from a list is its own label.
    label: Label
    value: Any


class Variant:
    """What one cell's values of the spec's axes make of a model, an agent and a task."""

    def __init__(self, axes: Mapping[str, tuple[AxisValue, ...]], cell: Cell) -> None:
        self._values = {
            name: next(each.value for each in axes[name] if each.label == label)
            for name, label in cell.spec_axes.items()
        }

    @property
    def arm(self) -> Arm | None:
        return Arm.of(self._values[ARM]) if ARM in self._values else None

    @property
    def params(self) -> dict[str, Any]:
        """By name, without the axis's prefix."""
        values = self._values.items()
        return {name.removeprefix(PARAMS): v for name, v in values if name.startswith(PARAMS)}

    @property
    def fault(self) -> ToolFault | None:
        value = self._values.get(TOOL_FAULTS)
        return None if value is None else ToolFault.model_validate(value)

    @property
    def wording(self) -> int:
        """0 is the task's prompt, and the others are its `paraphrases`."""
        return self._values.get(PARAPHRASE) or 0

    def model(self, model: ModelSpec) -> ModelSpec:
        params = self._set_under(PARAMS, model.params)
        return model if params is model.params else model.model_copy(update={"params": params})

    def agent(self, agent: AgentSpec) -> AgentSpec:
        """None leaves the agent as it is."""
        if (prompt := self._values.get(SYSTEM_PROMPT)) is not None:
            agent = agent.model_copy(update={"system_prompt": prompt})
        for name, value in self._values.items():
            if texts := descriptions_in(name, value):
                agent = agent.model_copy(
                    update={TOOL_DESCRIPTIONS: agent.tool_descriptions | texts}
                )
        return agent

    def task(self, task: Task) -> Task:
        task = task.reworded(self.wording)
        inputs = self._set_under(INPUTS, task.agent_inputs)
        return (
            task
            if inputs is task.agent_inputs
            else task.model_copy(update={"agent_inputs": inputs})
        )

    def _set_under(self, prefix: str, settings: dict[str, Any]) -> dict[str, Any]:
        for name, value in self._values.items():
            if name.startswith(prefix):
                settings = with_value(settings, name.removeprefix(prefix).split("."), value)
        return settings


def paraphrases_needed(axes: Mapping[str, tuple[AxisValue, ...]]) -> int:
    return max((each.value for each in axes.get(PARAPHRASE, ())), default=0)


def description_key(axis: str) -> str | None:
    """For an axis `tools.KEY.description`, its key in an agent's `tool_descriptions`."""
    found = _DESCRIPTION.fullmatch(axis)
    return found[1] if found else None


def descriptions_in(axis: str, value: Any) -> dict[str, str]:
    """The descriptions that a value of any axis gives."""
    if value is not None and (key := description_key(axis)):
        return {key: value}
    return (value or {}) if axis == TOOL_DESCRIPTIONS else {}


def with_value(settings: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    """A copy with the value at this path of keys. None leaves the key out."""
    key, *rest = path
    if rest:
        inner = settings.get(key)
        value = with_value(inner if isinstance(inner, dict) else {}, rest, value) or None
    if value is None:
        return {name: kept for name, kept in settings.items() if name != key}
    return settings | {key: value}
