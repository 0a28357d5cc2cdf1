"""The axes along which cells are compared, and the grouping of results along them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.grid.cell import AXES, UNSET, Axis, Cell, axis_named

T = TypeVar("T")
K = TypeVar("K")

# A report compares models and agents just as it compares the values of any other axis.
MODEL = Axis(name="model", spec_key="models", default="", heading="model", plural="models")
AGENT = Axis(
    name="agent", spec_key="agents", default="", heading="agent", plural="agents", phrase="{} agent"
)
# What a set-up is put through. Nobody chooses among their values.
CONDITIONS = (*(axis.name for axis in AXES), "tool_faults", "paraphrase", ARM)


def set_up_of(cell: Cell) -> Cell:
    """What can be chosen: the model, the agent and the value of each axis that is no condition."""
    return cell.replace(dataset="", domain_count=0, **dict.fromkeys(CONDITIONS, UNSET)).as_control()


def compared_axes(cells: Iterable[Cell]) -> list[Axis]:
    """Everything that may differ between two of these cells with one dataset and domain count."""
    defined = sorted({name for cell in cells for name in cell.spec_axes})
    return [MODEL, AGENT, *map(axis_named, defined), *AXES]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Both the groups and their items keep their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
