"""The levels that every test uses, and the correction for making several tests."""

from collections.abc import Sequence
from typing import Literal

ALPHA = 0.05
POWER = 0.8
# What a test looks for: that B differs from A, or that B is worse.
Alternative = Literal["different", "worse"]


def holm(p_values: Sequence[float], looks: int = 1) -> list[float]:
    """The p-values, in the same order, corrected for being tested together.

    Stopping when a result looks clear makes chance gaps likelier. So where the data could have
    been cut off at any of several `looks`, each look counts as a test too.

    scipy corrects only for the false discovery rate, which does not bound a gate's false alarms.
    """
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * looks * p_values[index]))
        corrected[index] = highest
    return corrected
