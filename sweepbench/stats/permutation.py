"""Permutation tests whose statistic is a sum of independent terms, by exact convolution.

`scipy.stats.permutation_test` draws at random beyond about 13 tasks. Its p-value then cannot fall
below one over the number of draws, so that no row of a large comparison could be significant.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from sweepbench.stats.rates import Tally
from sweepbench.stats.significance import Alternative

# By Hoeffding's inequality, a sum strays this many root-sum-squares of its terms' ranges from zero
# with a chance under 1e-13. Sums further out are not tracked.
_TRACKED_RANGES = 4
# If exact sums need more grid points than this on each side of zero, terms are rounded to the grid.
# The test stays valid, since the observed terms are rounded in the same way.
_GRID_POINTS = 10_000


@dataclass(frozen=True)
class Term:
    observed: Fraction
    # Each value that it could have taken by chance, with its probability. Their mean is zero.
    chances: Mapping[Fraction, float]
    # How often the sum has a term like this one.
    times: int


def sign_flip(difference: Fraction, times: int) -> Term:
    return Term(difference, {difference: 0.5, -difference: 0.5}, times)


def shuffled_runs(a: Tally, b: Tally, weight: Fraction, times: int) -> Term:
    """B's rate less A's, times the weight, if their runs were shuffled between the two."""
    passes = a.passed + b.passed
    ways = math.comb(a.scored + b.scored, passes)
    chances = {
        (Fraction(in_b, b.scored) - Fraction(passes - in_b, a.scored)) * weight: (
            math.comb(b.scored, in_b) * math.comb(a.scored, passes - in_b) / ways
        )
        for in_b in range(max(0, passes - a.scored), min(b.scored, passes) + 1)
    }
    return Term((b.rate - a.rate) * weight, chances, times)


def p_value(terms: Iterable[Term], alternative: Alternative) -> float:
    """The chance of a sum that is as low as the observed one, or as far from zero."""
    import numpy

    if not (varying := [term for term in terms if len(term.chances) > 1]):
        return 1.0
    ranges = [r for t in varying for r in [float(max(t.chances) - min(t.chances))] * t.times]
    width = min(math.fsum(ranges), _TRACKED_RANGES * math.hypot(*sorted(ranges)))
    exact_scale = math.lcm(*{value.denominator for term in varying for value in term.chances})
    scale = min(exact_scale, math.ceil(_GRID_POINTS / width))
    # Rounding moves each term by up to half a grid point.
    reach = math.ceil(width * scale) + (0 if scale == exact_scale else len(ranges))
    sums = numpy.arange(-reach, reach + 1)
    # The chances are kept twice over, so that any rotation of them is a slice, and quick to copy.
    twice = numpy.array([sums == 0] * 2, float)
    rotations = numpy.lib.stride_tricks.sliding_window_view(twice.ravel(), len(sums))
    # Sorted, so that the order of the tasks cannot change even the last digit.
    for term in sorted(varying, key=lambda term: (sorted(term.chances.items()), term.times)):
        weights = numpy.array(list(term.chances.values()))
        starts = numpy.array([-round(value * scale) % len(sums) for value in term.chances])
        for _ in range(term.times):
            twice[:] = weights @ rotations[starts]
    observed = sum(round(term.observed * scale) * term.times for term in varying)
    is_as_extreme = sums <= observed if alternative == "worse" else abs(sums) >= abs(observed)
    return min(1.0, float(twice[0, is_as_extreme].sum()))


def sign_flip_z(differences: Iterable[float]) -> float:
    """The sign-flip test's normal approximation. With one run a task, it is McNemar's test."""
    values = list(differences)
    spread = math.sqrt(math.fsum(value * value for value in values))
    return math.fsum(values) / spread if spread else 0.0
