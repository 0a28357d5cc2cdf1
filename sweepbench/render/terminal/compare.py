"""A comparison as tables and sentences."""

from collections.abc import Callable, Iterable
from itertools import compress

from sweepbench.analysis.comparing.compare import Flip, count_tasks
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.score_gaps import ScoreGap
from sweepbench.render.comparing.caveats import Caveat
from sweepbench.render.comparing.comparison import Comparison, score_findings, sensitivity
from sweepbench.render.formats import to_json
from sweepbench.render.gating.verdict import change_line
from sweepbench.render.numbers import (
    UNKNOWN,
    counted,
    dollars,
    milliseconds,
    p_text,
    percent,
    points,
)
from sweepbench.render.scores import score_interval, score_text
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import SIMULATED
from sweepbench.spec.grid.cell import Cell

_MOST_FLIPS = 20
SCORE_HEADERS = ("tasks", "A", "B", "B - A", "95% interval", "p (Holm)", "unknown")


class CellNames:
    """Names cells by what differs between them. What they share is printed once, above."""

    def __init__(self, gaps: list[Gap]) -> None:
        parts = [gap.cell_a.label_parts(gap.cell_b) for gap in gaps if gap.cell_a and gap.cell_b]
        self._varies = [len(set(axis)) > 1 for axis in zip(*parts, strict=True)]
        self.shared = _joined(compress(parts[0], (not varies for varies in self._varies)))
        self.header = ["cell"] if any(self._varies) else []

    def column(self, a: Cell | None, b: Cell | None) -> list[str]:
        if not self.header:
            return []
        return [_joined(compress(a.label_parts(b), self._varies)) if a and b else "all cells"]


def _joined(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))


def print_comparison(comparison: Comparison) -> None:
    names = CellNames(comparison.gaps)
    score = comparison.score
    first = score_findings(score) if score else [f"From A to B: {change_line(comparison.gaps[0])}"]
    say("\n".join(first), style="bold")
    say(f"A: {comparison.a}\nB: {comparison.b}")
    if names.shared:
        say(f"In every row: {names.shared}")
    if comparison.simulated:
        say(SIMULATED, style="yellow")
    say()
    if score:
        rows = [[*names.column(gap.cell_a, gap.cell_b), *score_figures(gap)] for gap in score.gaps]
        title = f"Mean {score.name}, on the tasks that have it on both sides"
        print_table([*names.header, *SCORE_HEADERS], rows, title=title, right=SCORE_HEADERS)
        print_caveats(comparison.caveats)
        return
    _print_rates(comparison.gaps, names)
    say()
    _print_costs(comparison.gaps, names)
    say()
    _print_flips(comparison.flips, names)
    say()
    for sentence in (*_findings(comparison.gaps), *comparison.top_causes):
        say(sentence)
    print_caveats(comparison.caveats)


def score_figures(gap: ScoreGap) -> list[str]:
    return [
        *(f"{gap.tasks:,}", score_text(gap.mean_a), score_text(gap.mean_b)),
        *(score_text(gap.difference, "+"), score_interval(gap.ci_low, gap.ci_high, "+")),
        *(p_text(gap.p_corrected), f"{gap.unknown_a} / {gap.unknown_b}"),
    ]


def comparison_json(comparison: Comparison) -> str:
    return to_json(comparison, indent=2)


def print_caveats(caveats: Iterable[Caveat]) -> None:
    for caveat in caveats:
        say(f"Note: {caveat.message}", style="yellow")


def _print_rates(gaps: list[Gap], names: CellNames) -> None:
    figures = ["A", "B", "B - A", "95% interval", "p (Holm)", "detectable", "unscored"]
    rows = [
        [
            *names.column(gap.cell_a, gap.cell_b),
            *(gap.class_label, gap.tasks),
            *(percent(gap.pass_rate_a), percent(gap.pass_rate_b), points(gap.difference)),
            f"{points(gap.ci_low)} to {points(gap.ci_high)}" if gap.tasks else None,
            p_text(gap.p_corrected),
            points(gap.detectable_difference).removeprefix("+"),
            f"{gap.unscored_a} / {gap.unscored_b}",
        ]
        for gap in gaps
    ]
    title = "Pass rates on the tasks that both sides have (gaps in points)"
    print_table([*names.header, "class", "tasks", *figures], rows, title=title, right=figures)


def _print_costs(gaps: list[Gap], names: CellNames) -> None:
    figures = ["cost A", "cost B", "change", "p95 A", "p95 B", "change"]
    rows = [
        [
            *names.column(gap.cell_a, gap.cell_b),
            gap.class_label,
            *_change(gap.cost_per_run_usd_a, gap.cost_per_run_usd_b, dollars),
            *_change(gap.latency_p95_ms_a, gap.latency_p95_ms_b, milliseconds),
        ]
        for gap in gaps
    ]
    print_table(
        [*names.header, "class", *figures], rows, title="Cost per run and latency", right=figures
    )


def _change(a: float | None, b: float | None, shown: Callable[[float | None], str]) -> list[str]:
    return [shown(a), shown(b), f"{b / a - 1:+z.0%}" if a and b is not None else UNKNOWN]


def _print_flips(flips: list[Flip], names: CellNames) -> None:
    if not flips:
        say("No task flipped.")
        return
    worse = [flip for flip in flips if flip.b.rate < flip.a.rate]
    better = [flip for flip in reversed(flips) if flip.b.rate > flip.a.rate]
    shown = worse[: _MOST_FLIPS // 2] + better[: _MOST_FLIPS // 2]
    rows = [
        [
            *names.column(flip.cell_a, flip.cell_b),
            *(flip.task_class, flip.task_id),
            *(f"{tally.passed}/{tally.scored}" for tally in (flip.a, flip.b)),
            flip.failed_job_id,
        ]
        for flip in shown
    ]
    title = f"{counted(count_tasks(flips), 'task')} flipped: {count_tasks(worse)} worse in B"
    title += f", {count_tasks(better)} better"
    if both := count_tasks(worse) + count_tasks(better) - count_tasks(flips):
        title += f" ({both} both ways, in different cells)"
    print_table([*names.header, "class", "task", "A", "B", "failed job"], rows, title=title)
    if len(shown) < len(flips):
        say(f"{len(flips) - len(shown)} more rows are not shown; --json lists them all.")
    say("`sweepbench show JOB_ID` prints a failed job's trace.")


def _findings(gaps: list[Gap]) -> list[str]:
    findings = [
        f"B is {'better' if gap.difference > 0 else 'worse'} than A by "
        f"{abs(gap.difference) * 100:.1f} points in {gap.cell_label}, {gap.class_label} "
        f"(p {p_text(gap.p_corrected)})."
        for gap in gaps
        if gap.significant and gap.difference
    ]
    return findings or [nothing_significant(gaps)]


def nothing_significant(gaps: list[Gap]) -> str:
    """Holds no name, so Markdown can show it as it is."""
    widest = max(gaps, key=lambda gap: gap.tasks)
    if not widest.tasks:
        return "No task is scored on both sides, so nothing could be compared."
    sentence = f"No difference is significant. Over all tasks, {sensitivity(widest)}."
    if (drop := -min(gap.difference or 0 for gap in gaps)) > 0:
        sentence += (
            f" The largest observed drop is {drop * 100:.1f} points, on which `check` can still "
            "fail: its `--max-drop` and `--min-pass-rate` are limits, with no test."
        )
    return sentence
