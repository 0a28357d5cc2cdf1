"""`stop_below`: a domain count runs only if the next smaller one passed often enough."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from sweepbench.search.policy import CellResults, Decision, Policy
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class StopBelow(Policy):
    threshold: float

    noun = skip_reason = "stop_below"
    skip_detail = "a smaller domain count passed less often than stop_below"

    def search_of(self, cell: Cell) -> Hashable:
        """Every position and choice of parts is in one search, since they share a control."""
        return cell.as_control().replace(domain_count=0)

    def decide(self, cells: Sequence[CellResults]) -> Decision:
        next_looks, held, stopped = {}, set[Cell](), set[Cell]()
        for one in sorted(cells, key=lambda one: one.cell.domain_count):
            previous = _previous(one, cells)
            if previous in stopped:
                stopped.add(one.cell)
            elif previous is None or previous in held:
                if one.is_complete:
                    (stopped if self._is_under(one) else held).add(one.cell)
                else:
                    next_looks[one.cell] = 1
        # A cell with no smaller one may run, so the smallest that have held can be left out.
        least_left = min((c.cell.domain_count for c in cells if c.cell not in held), default=0)
        retired = {cell for cell in held if cell.domain_count < least_left}
        return Decision(next_looks, stopped=stopped, retired=retired)

    def _is_under(self, one: CellResults) -> bool:
        """Faults count as passes, so they never trigger the rule."""
        return bool(one.evidence.runs) and one.evidence.at_best.rate < self.threshold


def _previous(one: CellResults, cells: Sequence[CellResults]) -> Cell | None:
    """The next smaller cell with the same axes, or else the control."""
    smaller = [
        other
        for other in cells
        if other.cell.domain_count < one.cell.domain_count
        and (other.is_control or other.cell.axes == one.cell.axes)
    ]
    nearest = max(smaller, key=lambda c: (c.cell.domain_count, not c.is_control), default=None)
    return nearest.cell if nearest else None
