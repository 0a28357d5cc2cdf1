"""Scores in words, for the terminal and for pages."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from sweepbench.db.reading.scores import MeanScore
from sweepbench.render.numbers import UNKNOWN, counted
from sweepbench.render.text import shortened

_LONGEST_REASON = 300


def score_text(value: float | None, sign: str = "") -> str:
    """Four significant digits, and every digit of a whole number."""
    if value is None:
        return UNKNOWN
    return f"{value:{sign}z,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:{sign}z.4g}"


def score_interval(low: float | None, high: float | None, sign: str = "") -> str:
    return UNKNOWN if low is None else f"{score_text(low, sign)} to {score_text(high, sign)}"


def unknown_scores(means: Sequence[MeanScore]) -> Iterator[str]:
    """A sentence for each score that some runs lack."""
    for name, of_name in groupby(means, lambda mean: mean.name):
        cells = list(of_name)
        if example := next((mean for mean in cells if mean.unknown), None):
            unknown = sum(mean.unknown for mean in cells)
            runs = counted(unknown + sum(mean.scored for mean in cells), "run")
            yield (
                f"The score {name} is unknown for {unknown:,} of {runs}, which its means leave "
                f"out. Job {example.unknown_job_id}: "
                f"{shortened(example.unknown_reason or '', _LONGEST_REASON)}"
            )
