"""A cell: one point of a sweep's grid. Pass rates are given for each cell."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Axis:
    """A setting that a sweep varies, with all that a report needs in order to speak of it."""

    # Its column in the views.
    name: str
    # The spec's key that lists its values.
    spec_key: str
    default: str
    # True if it only arranges the distractors. A control has none, so it has the default value,
    # and is the baseline for the cells of every value.
    needs_distractors: bool = False
    # Its name at the top of a table's column, and in a finding: "Of the positions, ...".
    heading: str
    plural: str
    # How a value reads, and how the default reads if that pattern does not suit it.
    label: str = "{}"
    default_label: str | None = None
    # How that label reads where no heading names the axis: "middle position".
    phrase: str = "{}"

    def describe(self, value: str) -> str:
        if value == self.default and self.default_label:
            return self.default_label
        return self.label.format(value)


POSITION = Axis(
    name="position",
    spec_key="positions",
    default="first",
    needs_distractors=True,
    heading="position",
    plural="positions",
    phrase="{} position",
)
DISTRACTOR_PARTS = Axis(
    name="distractor_parts",
    spec_key="distractor_parts",
    default="both",
    needs_distractors=True,
    heading="parts",
    plural="distractor parts",
    label="{} only",
    default_label="both parts",
)
# The axes besides the dataset, model, agent and domain count, which every cell has as fields.
AXES = (POSITION, DISTRACTOR_PARTS)
# The columns with which every view of cells begins, after the sweep's name.
COLUMNS = ("dataset", "model", "agent", "domain_count", *(axis.name for axis in AXES))


@dataclass(frozen=True, order=True)
class Cell:
    dataset: str
    model: str
    agent: str
    domain_count: int
    # The name and value of each axis, in the order of AXES.
    axes: tuple[tuple[str, str], ...] = tuple((axis.name, axis.default) for axis in AXES)

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> "Cell":
        """The cell with these values, by column name. An axis that is left out has its default."""
        axes = tuple((axis.name, columns.get(axis.name, axis.default)) for axis in AXES)
        dataset, model, agent = columns["dataset"], columns["model"], columns["agent"]
        return cls(dataset, model, agent, columns["domain_count"], axes)

    @property
    def columns(self) -> dict[str, Any]:
        """Its values by column name, as the views and all JSON output give them."""
        named = {"dataset": self.dataset, "model": self.model, "agent": self.agent}
        return named | {"domain_count": self.domain_count} | dict(self.axes)

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]

    def replace(self, **columns: Any) -> "Cell":
        """The cell that differs from this one in the given columns."""
        return Cell.of(self.columns | columns)

    def as_control(self) -> "Cell":
        """This cell with the default of every axis that applies only with distractors."""
        return self.replace(**{axis.name: axis.default for axis in AXES if axis.needs_distractors})

    @property
    def axes_key(self) -> str:
        """The axes as canonical JSON. Defaults are left out, so a new axis changes no old key."""
        defaults = {axis.name: axis.default for axis in AXES}
        chosen = {name: value for name, value in self.axes if value != defaults[name]}
        return json.dumps(chosen, sort_keys=True)

    def __str__(self) -> str:
        return self.label(self)

    def label(self, other: "Cell") -> str:
        return ", ".join(filter(None, self.label_parts(other)))

    def label_parts(self, other: "Cell") -> list[str]:
        """Describes this cell and the one it is compared with. A default value is left blank."""
        names = [
            self[name] if self[name] == other[name] else f"{self[name]} vs {other[name]}"
            for name in ("dataset", "model", "agent")
        ]
        return [
            *names,
            f"{self.domain_count} domain{'' if self.domain_count == 1 else 's'}",
            *("" if self[a.name] == a.default else a.describe(self[a.name]) for a in AXES),
        ]
