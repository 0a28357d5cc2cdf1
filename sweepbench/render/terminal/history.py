"""`list` and `history`, for people."""

from collections.abc import Iterable
from datetime import UTC

from sweepbench.analysis.cells import grouped
from sweepbench.db.reading.sweeps import SweepSummary
from sweepbench.render.comparing.history import Rerun
from sweepbench.render.names import Names
from sweepbench.render.numbers import dollars, interval, p_text, percent, points
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.spec.grid.cell import Cell


def print_sweeps(summaries: list[SweepSummary]) -> None:
    if not summaries:
        say("There is no sweep yet. Start one with `sweepbench run SPEC`.")
        return
    print_table(
        ["sweep", "state", "started (UTC)", "models", "jobs", "scored", "passed", "spent"],
        [
            [
                *(_name(s), s.state, _date(s), ", ".join(s.models)),
                *(s.jobs, s.scored, s.passed, dollars(s.spent_usd)),
            ]
            for s in summaries
        ],
        right=["spent"],
    )
    _explain_mark(summaries)


def print_history(history: list[Rerun]) -> None:
    by_cell = grouped(((r, rate) for r in history for rate in r.rates), lambda one: one[1].cell)
    names = Names([rate for rerun in history for rate in rerun.rates])
    rows: list[list[object]] = []
    for cell, rates in sorted(by_cell.items(), key=lambda item: item[0]):
        rows.append([names.whole(cell), *[""] * 6])
        rows += [
            [
                f"  {_date(r.summary)}" + ", stopped early" * x.stopped_early,
                percent(x.rate),
                interval(x.low, x.high),
                x.scored,
                x.unscored,
                *_cell_change(r, cell),
            ]
            for r, x in rates
        ]
    headers = ["pass rate", "95% CI", "scored", "left out", "change"]
    print_table(["started (UTC)", *headers, ""], rows, right=headers)
    say()
    headers = ["spent", "change", "p (Holm)"]
    print_table(
        ["sweep", "state", *headers, ""],
        [
            [_name(r.summary), r.summary.state, dollars(r.summary.spent_usd), *_change(r)]
            for r in history
        ],
        title="Each against the one before, in points, on the tasks that they share",
        right=headers,
    )
    for rerun in history:
        for caveat in rerun.caveats:
            say(f"Note: {caveat}", style="yellow")
    _explain_mark(rerun.summary for rerun in history)


def _change(rerun: Rerun) -> list[object]:
    if (gap := rerun.change) is None or gap.difference is None:
        return [None, None, ""]
    return [points(gap.difference), p_text(gap.p_corrected), rerun.verdict]


def _cell_change(rerun: Rerun, cell: Cell) -> list[object]:
    changes = ([points(c.gap.difference), c.verdict] for c in rerun.cells if c.cell == cell)
    return [*next(changes, ["", ""])]


def _name(summary: SweepSummary) -> str:
    return f"{summary.sweep} *" if summary.simulated else summary.sweep


def _date(summary: SweepSummary) -> str:
    return f"{summary.created_at.astimezone(UTC):%Y-%m-%d %H:%M}"


def _explain_mark(summaries: Iterable[SweepSummary]) -> None:
    if any(summary.simulated for summary in summaries):
        say("* Simulated: it says nothing about a real model.", style="yellow")
