"""A cell: one point of a sweep's grid. Pass rates are given for each cell."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, total_ordering
from typing import Any

# An axis's value as results show it.
Label = bool | int | float | str | None
# What a cell has on an axis that was added to its sweep later.
UNSET = ""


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

    def describe(self, value: Label) -> str:
        if value == self.default and self.default_label:
            return self.default_label
        return self.label.format(value if isinstance(value, str) else json.dumps(value))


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
# The built-in axes, besides the dataset, model, agent and domain count. Each has its own column.
AXES = (POSITION, DISTRACTOR_PARTS)
_BUILT_IN = {axis.name: axis for axis in AXES}
_FIELDS = ("dataset", "model", "agent", "domain_count")
_PLURALS = {"tool_faults": "faults", "paraphrase": "wordings"}
# The columns that name a cell in every view. `axes` holds the axes that the spec defines.
COLUMNS = (*_FIELDS, *_BUILT_IN, "axes")


@cache
def axis_named(name: str) -> Axis:
    """A built-in axis, or one that a spec defines, such as `params.temperature`."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    short = name.partition(".")[2] or name.replace("_", " ")
    return Axis(
        name=name,
        spec_key="axes",
        default=UNSET,
        heading=short,
        plural=_PLURALS.get(name, f"values of {name}"),
        label=short.replace("{", "{{").replace("}", "}}") + " {}",
        default_label=f"{short} not varied",
    )


@total_ordering
@dataclass(frozen=True)
class Cell:
    dataset: str
    model: str
    agent: str
    domain_count: int
    # The name and value of each built-in axis, and then of the spec's axes in the order of names.
    axes: tuple[tuple[str, Label], ...] = tuple((axis.name, axis.default) for axis in AXES)

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> "Cell":
        """The cell with these columns. `axes` may hold built-in axes too, as it does in storage."""
        chosen = {name: columns[name] for name in _BUILT_IN if name in columns}
        chosen |= columns.get("axes") or {}
        built_in = [(axis.name, chosen.pop(axis.name, axis.default)) for axis in AXES]
        others = sorted((name, value) for name, value in chosen.items() if value != UNSET)
        dataset, model, agent, domain_count = (columns[name] for name in _FIELDS)
        return cls(dataset, model, agent, domain_count, (*built_in, *others))

    @property
    def columns(self) -> dict[str, Any]:
        """Its values by column name, as the views and all JSON output give them."""
        own_columns = {name: self[name] for name in (*_FIELDS, *_BUILT_IN)}
        return own_columns | {"axes": self.spec_axes}

    @property
    def spec_axes(self) -> dict[str, Label]:
        return dict(self.axes[len(AXES) :])

    def __getitem__(self, name: str) -> Any:
        """Its value on any axis."""
        return getattr(self, name) if name in _FIELDS else dict(self.axes).get(name, UNSET)

    def replace(self, **values: Any) -> "Cell":
        """The cell that differs from this one on the given axes."""
        fields = {name: values.pop(name, getattr(self, name)) for name in _FIELDS}
        return Cell.of(fields | {"axes": dict(self.axes) | values})

    def without(self, axis: str) -> "Cell":
        """This cell with no value on one of the spec's axes."""
        return self.replace(**{axis: UNSET}) if axis in self.spec_axes else self

    def as_control(self) -> "Cell":
        """This cell with the default of every axis that applies only with distractors."""
        return self.replace(**{axis.name: axis.default for axis in AXES if axis.needs_distractors})

    @property
    def axes_key(self) -> str:
        """The axes as canonical JSON. Defaults are left out, so a new axis changes no old key."""
        chosen = {name: value for name, value in self.axes if value != axis_named(name).default}
        return json.dumps(chosen, sort_keys=True)

    def __lt__(self, other: "Cell") -> bool:
        return self._order < other._order

    @property
    def _order(self) -> tuple[Any, ...]:
        """Numbers sort as numbers, and before any text on the same axis."""
        axes = [
            (name, 0, value) if isinstance(value, int | float) else (name, 1, value or "")
            for name, value in self.axes
        ]
        return self.dataset, self.model, self.agent, self.domain_count, axes

    def __str__(self) -> str:
        return self.label(self)

    def label(self, other: "Cell") -> str:
        return ", ".join(filter(None, self.label_parts(other)))

    def label_parts(self, other: "Cell") -> list[str]:
        """Describes this cell and the one it is compared with. A default value is left blank."""

        def both(mine: str, theirs: str) -> str:
            return mine if mine == theirs else f"{mine} vs {theirs}"

        varied = map(axis_named, sorted(self.spec_axes | other.spec_axes))
        return [
            *(both(self[name], other[name]) for name in ("dataset", "model", "agent")),
            f"{self.domain_count} domain{'' if self.domain_count == 1 else 's'}",
            *("" if self[a.name] == a.default else a.describe(self[a.name]) for a in AXES),
            ", ".join(both(a.describe(self[a.name]), a.describe(other[a.name])) for a in varied),
        ]
