"""Pairs each cell of a sweep with the one that it is held against, and tests the difference."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.reporting.contrasts import Contrasts, Overload, Samples, find_series
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import Difference, Pair, paired_difference
from sweepbench.stats.significance import ALPHA, holm


@dataclass(frozen=True)
class Change:
    """A cell's pass rate (B) against that of its control or baseline (A)."""

    reference: Cell
    cell: Cell
    difference: Difference
    p_corrected: float
    is_significant_fall: bool


def against_controls(samples: Samples) -> list[Match]:
    """Each cell with distractors, beside its control or else its smallest domain count."""
    matches = []
    for series in find_series(samples):
        # Tasks with different numbers of domains have their controls in different cells.
        before = [sample for cell in series.baseline for sample in samples[cell]]
        matches += [Match(series.baseline[0], cell, before, samples[cell]) for cell in series.later]
    return [match for match in matches if match.paired]


def find_changes(matches: Sequence[Match], looks: int = 1) -> list[Change]:
    """One for each match. `looks` is at how many points a goal could have stopped a cell."""
    differences = [difference_in(match) for match in matches]
    corrected = holm([found.p_value for found in differences], looks)
    return [
        Change(match.cell_a, match.cell_b, found, p, found.value < 0 and p <= ALPHA)
        for match, found, p in zip(matches, differences, corrected, strict=True)
    ]


def difference_in(match: Match) -> Difference:
    return paired_difference(Pair(a.fingerprint, a.tally, b.tally) for a, b in match.paired)


def significant_falls(samples: Samples, contrasts: Contrasts) -> list[Match]:
    """The cells that a report's own tests find worse than their control."""
    fallen = {q.cell for q, found in contrasts.items() if isinstance(q, Overload) and found.is_fall}
    return [m for m in against_controls(samples) if m.cell_b in fallen] if fallen else []
