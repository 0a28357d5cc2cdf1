"""The scores that users' scorers gave: by run, by task and by cell."""

from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import COLUMNS, Cell


@dataclass(frozen=True)
class TaskScore:
    """One score of one task's runs in one cell."""

    mean: float | None
    scored: int
    unknown: int
    # Every known value is 0 or 1.
    is_binary: bool


@dataclass(frozen=True)
class MeanScore:
    """A row of the view `mean_scores`."""

    cell: Cell
    name: str
    mean: float | None
    low: float | None
    high: float | None
    tasks: int
    scored: int
    unknown: int
    # One of the runs whose score is unknown, and why it is.
    unknown_job_id: int | None
    unknown_reason: str | None


def read_task_scores(db: Database, sweep: str, name: str) -> dict[tuple[Cell, str], TaskScore]:
    """By cell and task fingerprint."""
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, t.fingerprint, avg(value::numeric)::float8, count(value),
               count(*) - count(value), every(value IN (0, 1)) IS NOT FALSE
        FROM store.named_cells JOIN store.run_scores s USING (cell_id)
        JOIN store.tasks t ON t.key = s.task_key
        WHERE sweep = %(sweep)s AND s.name = %(name)s
        GROUP BY {CELL_COLUMNS}, t.fingerprint
        """,
        sweep=sweep,
        name=name,
    )
    return {(cell, task): TaskScore(*rest) for cell, (task, *rest) in split_cells(rows)}


def read_mean_scores(db: Database, sweep: str) -> list[MeanScore]:
    """In the order of their names, and then of their cells."""
    rows = db.run(
        f"""
        SELECT {CELL_COLUMNS}, name, mean, ci_low, ci_high, tasks, scored, unknown, example.*
        FROM public.mean_scores m LEFT JOIN LATERAL (
            SELECT job_id, reason FROM public.scores
            WHERE m.unknown > 0 AND sweep = %(sweep)s AND name = m.name AND value IS NULL
              AND ({CELL_COLUMNS}) = ({", ".join(f"m.{column}" for column in COLUMNS)})
            ORDER BY job_id LIMIT 1
        ) AS example ON true
        WHERE sweep = %(sweep)s
        """,
        sweep=sweep,
    )
    means = (MeanScore(cell, *rest) for cell, rest in split_cells(rows))
    return sorted(means, key=lambda mean: (mean.name, mean.cell))


def read_score_names(db: Database, sweep: str) -> dict[str, str]:
    """Each score's name, with the name of the scorer that gives it."""
    rows = db.run(
        """
        SELECT n.name, s.name AS scorer
        FROM store.score_names n JOIN store.scorers s ON s.id = n.scorer_id
        WHERE n.sweep_id = (SELECT id FROM store.sweeps WHERE name = %(sweep)s) ORDER BY 1, 2
        """,
        sweep=sweep,
    )
    return {row.name: row.scorer for row in rows}
