"""Compares two sides' mean scores on the same tasks."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from sweepbench.stats.distributions import t_cdf, t_quantile
from sweepbench.stats.paired import Difference


def paired_means(pairs: Sequence[tuple[float, float]]) -> Difference:
    """Student's paired test on each task's mean in A and in B. One task gives no interval."""
    mean_a, mean_b = map(fmean, zip(*pairs, strict=True))
    differences = [0.0 if math.isclose(a, b, rel_tol=1e-12) else b - a for a, b in pairs]
    tasks, value = len(pairs), fmean(differences)
    if tasks == 1:
        return Difference(tasks, mean_a, mean_b, value, -math.inf, math.inf, 1.0)
    error = stdev(differences) / math.sqrt(tasks)
    margin = t_quantile(tasks - 1) * error
    p_value = 2 * t_cdf(tasks - 1, -abs(value) / error) if error else 0.0
    # On a short scale a few tasks easily move by one and the same step, which the t-test would
    # take for certainty. No sign-flip test could give less than this.
    least = min(1.0, 2.0 ** (1 - sum(map(bool, differences))))
    return Difference(
        tasks, mean_a, mean_b, value, value - margin, value + margin, max(p_value, least)
    )
