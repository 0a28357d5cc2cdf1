"""The axes that a spec defines under `axes`, and what their values change in a job."""

from collections.abc import Mapping
from typing import Any

from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.arm import ARM, Arm
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import Record
from sweepbench.spec.task import Task

PARAMS = "params."
INPUTS = "inputs."
SYSTEM_PROMPT = "system_prompt"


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

    def model(self, model: ModelSpec) -> ModelSpec:
        params = self._set_under(PARAMS, model.params)
        return model if params is model.params else model.model_copy(update={"params": params})

    def agent(self, agent: AgentSpec) -> AgentSpec:
        if SYSTEM_PROMPT not in self._values:
            return agent
        return agent.model_copy(update={"system_prompt": self._values[SYSTEM_PROMPT]})

    def task(self, task: Task) -> Task:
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


def with_value(settings: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    """A copy with the value at this path of keys. None leaves the key out."""
    key, *rest = path
    if rest:
        inner = settings.get(key)
        value = with_value(inner if isinstance(inner, dict) else {}, rest, value) or None
    if value is None:
        return {name: kept for name, kept in settings.items() if name != key}
    return settings | {key: value}
