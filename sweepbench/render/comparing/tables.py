"""The tables of a comparison, as the terminal and Markdown both fill them."""

from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import TypeVar

from sweepbench.analysis.comparing.compare import Flip
from sweepbench.analysis.comparing.gaps import Gap, TestedGap
from sweepbench.analysis.comparing.score_gaps import ScoreGap
from sweepbench.render.numbers import UNKNOWN, p_text, percent, points, score_interval, score_text

RATE_COLUMNS: dict[str, Callable[[Gap], str]] = {
    "tasks": lambda gap: str(gap.tasks),
    "A": lambda gap: percent(gap.pass_rate_a),
    "B": lambda gap: percent(gap.pass_rate_b),
    "B - A": lambda gap: points(gap.difference),
    "95% interval": lambda g: f"{points(g.ci_low)} to {points(g.ci_high)}" if g.tasks else UNKNOWN,
    "p (Holm)": lambda gap: p_text(gap.p_corrected),
}
SCORE_COLUMNS: dict[str, Callable[[ScoreGap], str]] = {
    "tasks": lambda gap: f"{gap.tasks:,}",
    "A": lambda gap: score_text(gap.mean_a),
    "B": lambda gap: score_text(gap.mean_b),
    "B - A": lambda gap: score_text(gap.difference, "+"),
    "95% interval": lambda gap: score_interval(gap.ci_low, gap.ci_high, "+"),
    "p (Holm)": lambda gap: p_text(gap.p_corrected),
    "unknown": lambda gap: f"{gap.unknown_a} / {gap.unknown_b}",
}
FLIP_COLUMNS: dict[str, Callable[[Flip], str]] = {
    "A": lambda flip: f"{flip.a.passed}/{flip.a.scored}",
    "B": lambda flip: f"{flip.b.passed}/{flip.b.scored}",
}
R = TypeVar("R", bound=TestedGap | Flip)


class Tables:
    """Names cells by what differs between them. What they share is printed once, above."""

    def __init__(self, gaps: list[Gap], quote: Callable[[str], str] = str) -> None:
        parts = [gap.cell_a.label_parts(gap.cell_b) for gap in gaps if gap.cell_a and gap.cell_b]
        self._varies = [len(set(axis)) > 1 for axis in zip(*parts, strict=True)]
        self._quote = quote
        self.shared = _joined(compress(parts[0], (not varies for varies in self._varies)))

    def fill(
        self, rows: Iterable[R], columns: Mapping[str, Callable[[R], object]]
    ) -> tuple[list[str], list[list[object]]]:
        """The headers and the rows. The cell comes first, unless there is only one."""
        if any(self._varies):
            columns = {"cell": lambda row: self._quote(self._cell(row)), **columns}
        return list(columns), [[value(row) for value in columns.values()] for row in rows]

    def _cell(self, row: TestedGap | Flip) -> str:
        a, b = row.cell_a, row.cell_b
        return _joined(compress(a.label_parts(b), self._varies)) if a and b else "all cells"


def _joined(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))
