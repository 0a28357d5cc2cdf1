"""`compare` and `check` as Markdown for a pull request.

Names and messages can hold anything, so each goes inside a code span or block, where no link,
image, tag or @mention takes effect. The limits keep a comment under GitHub's 65,536 characters.
"""

from collections.abc import Iterable, Sequence

from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.render.comparing.comparison import Comparison, score_findings
from sweepbench.render.gating.checked import Checked
from sweepbench.render.gating.verdict import change_line, count_of_checks, verdict_line
from sweepbench.render.numbers import counted, dollars, milliseconds, p_text, percent, points
from sweepbench.render.terminal.compare import (
    SCORE_HEADERS,
    CellNames,
    nothing_significant,
    score_figures,
)
from sweepbench.render.text import SIMULATED, plain, shortened

_MOST_ROWS = 30
_MOST_NOTES = 10
_LONGEST_NAME = 160
_LONGEST_NOTE = 600


def comparison_markdown(comparison: Comparison) -> str:
    names, gaps = CellNames(comparison.gaps), comparison.gaps
    sides = f"{_code(comparison.b)} (B) against {_code(comparison.a)} (A)"
    if score := comparison.score:
        rows = [
            [*map(_code, names.column(g.cell_a, g.cell_b)), *score_figures(g)] for g in score.gaps
        ]
        return _document(
            f"### {sides}, on {_code(score.name)}",
            comparison.simulated and f"_{SIMULATED}_",
            _table([*names.header, *SCORE_HEADERS], rows),
            _notes([*score_findings(score), *(caveat.message for caveat in comparison.caveats)]),
        )
    clear = [gap.difference for gap in gaps if gap.significant and gap.difference]
    worse = sum(difference < 0 for difference in clear)
    verdict = (
        f"**B is significantly worse in {worse} of {counted(len(gaps), 'row')}, "
        f"and better in {len(clear) - worse}.**"
    )
    # If rows must be left out, the total and the significant ones stay.
    ranked = sorted(gaps, key=lambda gap: (gap.cell_a is not None, not gap.significant))
    figures = ["Tasks", "A", "B", "B - A", "95% interval", "p (Holm)", "Cost per run", "p95"]
    rates = [
        [*map(_code, (*names.column(gap.cell_a, gap.cell_b), gap.class_label)), *_figures(gap)]
        for gap in ranked
    ]
    flips = [
        [
            *map(_code, (*names.column(flip.cell_a, flip.cell_b), flip.task_id)),
            *(f"{tally.passed}/{tally.scored}" for tally in (flip.a, flip.b)),
        ]
        for flip in comparison.flips
    ]
    cell = [header.title() for header in names.header]
    flipped = f"{counted(comparison.flipped_tasks, 'task')} flipped"
    return _document(
        f"### {sides}. {change_line(gaps[0], _code)}",
        verdict if clear else nothing_significant(gaps),
        comparison.simulated and f"_{SIMULATED}_",
        names.shared and f"In every row: {_code(names.shared)}",
        _table([*cell, "Class", *figures, "Unscored"], rates),
        _folded(flipped, [*cell, "Task", "A", "B"], flips),
        _notes([*(caveat.message for caveat in comparison.caveats), *comparison.top_causes]),
    )


def checked_markdown(checked: Checked) -> str:
    headers = ["Gate", "Cell", "Class", "Finding", "Unscored"]
    failed, unknown, held = (
        [
            [*map(_code, (found.gate_label, *found.where)), found.message, str(found.unscored)]
            for found in checked.findings
            if found.status == status
        ]
        for status in ("failed", "unknown", "passed")
    )
    notes = [checked.incomplete, *(caveat.message for caveat in checked.caveats)]
    return _document(
        f"### {verdict_line(checked, _code)}",
        count_of_checks(checked),
        checked.simulated and f"_{SIMULATED}_",
        _table(headers, failed),
        bool(unknown) and "The evidence is missing here:",
        _table(headers, unknown),
        _folded(f"{counted(len(held), 'check')} held", headers, held),
        _notes(list(filter(None, notes))),
    )


def _figures(gap: Gap) -> list[str]:
    change = points(gap.difference)
    return [
        *(str(gap.tasks), percent(gap.pass_rate_a), percent(gap.pass_rate_b)),
        f"**{change}**" if gap.significant else change,
        f"{points(gap.ci_low)} to {points(gap.ci_high)}",
        p_text(gap.p_corrected),
        # In a code span, since GitHub reads the text between two dollar signs as mathematics.
        _code(f"{dollars(gap.cost_per_run_usd_a)} to {dollars(gap.cost_per_run_usd_b)}"),
        f"{milliseconds(gap.latency_p95_ms_a)} to {milliseconds(gap.latency_p95_ms_b)}",
        f"{gap.unscored_a} / {gap.unscored_b}",
    ]


def _document(*blocks: str | bool) -> str:
    return "\n\n".join(str(block) for block in blocks if block)


def _table(headers: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    if not rows:
        return ""
    lines = [headers, ["---"] * len(headers), *rows[:_MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return _document(table, _left_out(len(rows) - _MOST_ROWS, "more row"))


def _folded(summary: str, headers: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    table = _table(headers, rows)
    return table and f"<details><summary>{summary}</summary>\n\n{table}\n\n</details>"


def _notes(notes: Sequence[str]) -> str:
    # No line can close the block, since each starts with a word.
    lines = [f"Note: {_one_line(note, _LONGEST_NOTE)}" for note in notes[:_MOST_NOTES]]
    block = "\n".join(["```text", *lines, "```"])
    return _document(bool(notes) and block, _left_out(len(notes) - _MOST_NOTES, "more note"))


def _left_out(count: int, noun: str) -> str:
    return f"{counted(count, noun)} not shown; `--json` has them all." if count > 0 else ""


def _code(text: object) -> str:
    """A backtick would end the span and a bar the table's cell, so look-alikes stand in."""
    line = _one_line(str(text), _LONGEST_NAME).replace("`", "'").replace("|", "¦")
    return line and f"`{line}`"


def _one_line(text: str, longest: int) -> str:
    return shortened(" ".join(plain(text).split()), longest)
