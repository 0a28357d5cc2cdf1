"""Reads stored sweeps: lists, compares, gates, explains and reports them, and opens a trace."""

import json
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.api.calling import session
from sweepbench.api.results import Report, Sweep
from sweepbench.archive.restoring import with_archives
from sweepbench.db.connection import Database
from sweepbench.db.reading import sweeps
from sweepbench.local.connect import connect
from sweepbench.render.comparing.comparison import Comparison
from sweepbench.render.comparing.comparison import compare as compare_sides
from sweepbench.render.explanation import Explanation, read_explanation
from sweepbench.render.gating.checked import Checked
from sweepbench.render.gating.checked import check as apply_gates
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.reporting.record import as_record
from sweepbench.spec.grid.cell import Label

# A sweep, its name, or the path of its archive.
SweepRef = Sweep | sweeps.SweepSummary | str | os.PathLike[str]


def list_sweeps() -> list[sweeps.SweepSummary]:
    """Every stored sweep, the newest first."""
    with _database() as db:
        return sweeps.list_sweeps(db)


def compare(
    a: SweepRef,
    b: SweepRef | None = None,
    *,
    where_a: Mapping[str, Label] | None = None,
    where_b: Mapping[str, Label] | None = None,
    score: str | None = None,
) -> Comparison:
    """Test B against A, task by task. `where_a={"model": "small"}` narrows a side."""
    sides = _side(a, where_a or {}), _side(a if b is None else b, where_b or {})
    with _database(*(side.sweep for side in sides)) as db:
        return compare_sides(db, *sides, score)


def check(
    sweep: SweepRef,
    *,
    min_pass_rate: float | None = None,
    max_p95_ms: float | None = None,
    max_tool_failure_rate: float | None = None,
    max_cost_usd: float | None = None,
    min_scores: Mapping[str, float] | None = None,
    baseline: SweepRef | None = None,
    max_drop: float | None = None,
    max_cost_rise: float | None = None,
    task_classes: str | Sequence[str] = (),
) -> Checked:
    """Hold a sweep to gates. The result is true only if every gate is shown to hold."""
    name = _name(sweep)
    wanted = Gates(
        min_pass_rate=min_pass_rate,
        max_p95_ms=max_p95_ms,
        max_tool_failure_rate=max_tool_failure_rate,
        max_cost_usd=max_cost_usd,
        min_scores=min_scores or {},
        baseline=None if baseline is None else _name(baseline),
        max_drop=max_drop,
        max_cost_rise=max_cost_rise,
        task_classes=(task_classes,) if isinstance(task_classes, str) else tuple(task_classes),
    )
    with _database(name, wanted.baseline or name) as db:
        return apply_gates(db, name, wanted)


def explain(
    sweep: SweepRef, *, baseline: SweepRef | None = None, where: Mapping[str, Label] | None = None
) -> Explanation:
    """Why runs fail, and what newly fails against the control or a baseline. Calls no model."""
    side, against = _side(sweep, where or {}), None if baseline is None else _name(baseline)
    with _database(side.sweep, against or side.sweep) as db:
        return read_explanation(db, side, against)


def report(sweep: SweepRef, *, html: str | os.PathLike[str] | None = None) -> Report:
    """A sweep's findings. With `html`, also write the offline page to that file."""
    name = _name(sweep)
    with _database(name) as db:
        overview = describe_sweep(db, name)
        if html is not None:
            from sweepbench.render.html.page import write_html  # Plotly is slow to import.

            write_html(db, name, Path(html))
    record = as_record(overview)
    return Report(
        sweep=name,
        simulated=overview.sweep.simulated,
        headline=" ".join(record["summary"]),
        findings={name: tuple(found) for name, found in record["findings"].items()},
        warnings=tuple(overview.warnings),
        scores=tuple(overview.scores),
        choice=record["choice"],
        cells=tuple(record["cells"]),
    )


def trace(job_id: int) -> Trace:
    """All that is stored about one run, as `sweepbench show --json` gives it."""
    with _database() as db:
        # A data frame's integers are NumPy's own.
        return read_trace(db, operator.index(job_id))


@contextmanager
def _database(*names: str) -> Iterator[Database]:
    with session(), connect() as connected, with_archives(connected.db, names) as db:
        yield db


def _name(sweep: SweepRef) -> str:
    if isinstance(sweep, Sweep):
        return sweep.name
    return sweep.sweep if isinstance(sweep, sweeps.SweepSummary) else os.fspath(sweep)


def _side(sweep: SweepRef, where: Mapping[str, Label]) -> Side:
    labels = {
        axis: label if isinstance(label, str) else json.dumps(label)
        for axis, label in where.items()
    }
    model, agent = labels.pop("model", None), labels.pop("agent", None)
    return Side(_name(sweep), model, agent, tuple(labels.items()))
