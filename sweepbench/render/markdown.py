"""`compare` and `check` as Markdown for a pull request.

Names and messages can hold anything, so each goes inside a code span or block, where no link,
image, tag or @mention takes effect. The limits keep a comment under GitHub's 65,536 characters.
"""

from collections.abc import Callable, Iterable, Sequence

from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.render.comparing.comparison import (
    Comparison,
    change_line,
    nothing_significant,
    score_findings,
)
from sweepbench.render.comparing.tables import FLIP_COLUMNS, RATE_COLUMNS, SCORE_COLUMNS, Tables
from sweepbench.render.gating.checked import Checked, count_of_checks, verdict_line
from sweepbench.render.numbers import counted, dollars, milliseconds, points
from sweepbench.render.text import SIMULATED, plain, shortened

_MOST_ROWS = 30
_MOST_NOTES = 10
_LONGEST_NAME = 160
_LONGEST_NOTE = 600
_RATE_COLUMNS: dict[str, Callable[[Gap], str]] = {
    "class": lambda gap: _code(gap.class_label),
    **RATE_COLUMNS,
    "B - A": lambda g: f"**{points(g.difference)}**" if g.significant else points(g.difference),
    # In a code span, since GitHub reads the text between two dollar signs as mathematics.
    "cost per run": lambda g: _code(
        f"{dollars(g.cost_per_run_usd_a)} to {dollars(g.cost_per_run_usd_b)}"
    ),
    "p95": lambda g: f"{milliseconds(g.latency_p95_ms_a)} to {milliseconds(g.latency_p95_ms_b)}",
    "unscored": lambda gap: f"{gap.unscored_a} / {gap.unscored_b}",
}


def comparison_markdown(comparison: Comparison) -> str:
    gaps, tables = comparison.gaps, Tables(comparison.gaps, _code)
    sides = f"{_code(comparison.b)} (B) against {_code(comparison.a)} (A)"
    caveats = [caveat.message for caveat in comparison.caveats]
    if score := comparison.score:
        return _document(
            f"### {sides}, on {_code(score.name)}",
            comparison.simulated and f"_{SIMULATED}_",
            _table(*tables.fill(score.gaps, SCORE_COLUMNS)),
            _notes([*score_findings(score), *caveats]),
        )
    clear = [gap.difference for gap in gaps if gap.significant and gap.difference]
    worse = sum(difference < 0 for difference in clear)
    verdict = (
        f"**B is significantly worse in {worse} of {counted(len(gaps), 'row')}, "
        f"and better in {len(clear) - worse}.**"
    )
    # If rows must be left out, the total and the significant ones stay.
    ranked = sorted(gaps, key=lambda gap: (gap.cell_a is not None, not gap.significant))
    flips = tables.fill(comparison.flips, {"task": lambda f: _code(f.task_id), **FLIP_COLUMNS})
    return _document(
        f"### {sides}. {change_line(gaps[0], _code)}",
        verdict if clear else nothing_significant(gaps),
        comparison.simulated and f"_{SIMULATED}_",
        tables.shared and f"In every row: {_code(tables.shared)}",
        _table(*tables.fill(ranked, _RATE_COLUMNS)),
        _folded(f"{counted(comparison.flipped_tasks, 'task')} flipped", *flips),
        _notes([*caveats, *comparison.top_causes]),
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


def _document(*blocks: str | bool) -> str:
    return "\n\n".join(str(block) for block in blocks if block)


def _table(headers: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    if not rows:
        return ""
    # A p keeps its case.
    titles = [h if h.startswith("p") else h[:1].upper() + h[1:] for h in headers]
    lines = [titles, ["---"] * len(headers), *rows[:_MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return _document(table, _left_out(len(rows) - _MOST_ROWS, "more row"))


def _folded(summary: str, headers: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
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
