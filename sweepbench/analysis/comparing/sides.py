"""Reads one side of a comparison: each task's results in each cell."""

import json
from collections import defaultdict
from dataclasses import dataclass

from sweepbench.analysis.cells import CELL_COLUMNS, split_cells
from sweepbench.analysis.comparing.identity import task_identity
from sweepbench.analysis.lookup import FoundSweep, nearest, require_sweep
from sweepbench.analysis.reporting.goals import count_looks
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.spec.grid.cell import UNSET, Cell, Label
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task
from sweepbench.stats.rates import Tally


@dataclass(frozen=True)
class Side:
    """A sweep, or the part of it with one model, one agent or given values of the spec's axes."""

    sweep: str
    model: str | None = None
    agent: str | None = None
    # Each is an axis's name and one of its labels, as text.
    axes: tuple[tuple[str, str], ...] = ()

    @property
    def choices(self) -> list[tuple[str, str]]:
        named = (("model", self.model), ("agent", self.agent), *self.axes)
        return [(axis, name) for axis, name in named if name is not None]

    def __str__(self) -> str:
        narrowed = [f"{axis} {name}" for axis, name in self.choices]
        return f"{self.sweep} ({', '.join(narrowed)})" if narrowed else self.sweep


@dataclass(frozen=True)
class Sample:
    """One task's jobs in one cell. Cost, latency and calls are those of the scored runs."""

    # Equal for tasks that ask and check the same. The fingerprint also covers their labels.
    identity: str
    fingerprint: str
    task_id: str
    task_class: str
    passed: int
    scored: int
    unscored: int
    # These two are among the unscored.
    unsupported: int
    skipped: int
    skipped_by_goal: bool
    cost_per_run_usd: float | None
    latencies_ms: list[float]
    tool_calls: int
    failed_tool_calls: int
    served_models: list[str]
    failed_job_id: int | None
    passed_job_id: int | None
    simulated: bool
    is_control: bool

    @property
    def tally(self) -> Tally:
        return Tally(self.passed, self.scored)

    @property
    def decided(self) -> int:
        """The runs that are known to pass or not: a task that does not fit cannot pass."""
        return self.scored + self.unsupported

    @property
    def decided_tally(self) -> Tally:
        return Tally(self.passed, self.decided)

    @property
    def without_result(self) -> int:
        """The runs that should have a result, but met a fault or have not ended."""
        return self.unscored - self.unsupported - self.skipped


@dataclass(frozen=True)
class Results:
    side: Side
    sweep: FoundSweep
    cells: dict[Cell, list[Sample]]
    # At how many points a goal could have stopped a cell.
    looks: int = 1

    @property
    def was_stopped_early(self) -> bool:
        return any(sample.skipped_by_goal for samples in self.cells.values() for sample in samples)


def read_side(db: Database, side: Side) -> Results:
    sweep = require_sweep(db, side.sweep)
    chosen = _choose_cells(db, side)
    models, agents = (list({cell[axis] for cell in chosen}) for axis in ("model", "agent"))
    rows = db.run(_SAMPLES, sweep=sweep.name, models=models, agents=agents)
    tasks = db.run(_TASKS, fingerprints=list({row.fingerprint for row in rows}))
    identities = {row.fingerprint: task_identity(restore(Task, row.content)) for row in tasks}
    cells = defaultdict(list)
    for cell, (fingerprint, *rest) in split_cells(rows):
        if cell in chosen:
            cells[cell].append(Sample(identities[fingerprint], fingerprint, *rest))
    return Results(side, sweep, dict(sorted(cells.items())), count_looks(db, sweep.id))


def _choose_cells(db: Database, side: Side) -> set[Cell]:
    cells = [cell for cell, _ in split_cells(db.run(_CELLS, sweep=side.sweep))]
    for axis, name in side.choices:
        known = sorted({_as_typed(cell[axis]) for cell in cells} - {UNSET})
        if name not in known:
            raise SweepbenchError(
                f"The sweep {side.sweep!r} has no {axis} named {name!r}.{nearest(name, known)}"
            )
        cells = [cell for cell in cells if _as_typed(cell[axis]) == name]
    return set(cells)


def _as_typed(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)


_CELLS = f"""
    SELECT {CELL_COLUMNS} FROM store.named_cells AS c
    WHERE sweep = %(sweep)s AND EXISTS (SELECT FROM store.jobs WHERE cell_id = c.cell_id)
"""
_SAMPLES = f"""
    SELECT
        {CELL_COLUMNS}, t.fingerprint, t.task_id, t.task_class,
        count(*) FILTER (WHERE j.state = 'passed'),
        count(*) FILTER (WHERE is_scored),
        count(*) FILTER (WHERE NOT is_scored),
        count(*) FILTER (WHERE j.state = 'unsupported'),
        count(*) FILTER (WHERE j.state = 'skipped'),
        bool_or(j.state = 'skipped' AND j.reason IS NOT DISTINCT FROM 'goal'),
        CASE WHEN every(r.cost_usd IS NOT NULL OR NOT is_scored) THEN avg(r.cost_usd)::float8 END,
        coalesce(array_agg(r.latency_ms) FILTER (WHERE r.latency_ms IS NOT NULL), '{{}}'),
        coalesce(sum(r.calls_total), 0), coalesce(sum(r.calls_failed), 0),
        coalesce(
            array_agg(DISTINCT r.served_model) FILTER (WHERE r.served_model IS NOT NULL), '{{}}'
        ),
        min(j.id) FILTER (WHERE j.state = 'failed'),
        min(j.id) FILTER (WHERE j.state = 'passed'),
        simulated, is_control
    FROM store.named_cells AS c
    JOIN store.jobs AS j ON j.cell_id = c.cell_id
    JOIN store.tasks AS t ON t.key = j.task_key
    CROSS JOIN LATERAL (VALUES (j.state IN ('passed', 'failed'))) AS job (is_scored)
    LEFT JOIN LATERAL (
        SELECT cost_usd, latency_ms, calls_total, calls_failed, served_model
        FROM store.results WHERE job_id = j.id AND is_scored OFFSET 0
    ) AS r ON true
    WHERE sweep = %(sweep)s AND model = ANY (%(models)s) AND agent = ANY (%(agents)s)
    GROUP BY {CELL_COLUMNS}, t.task_id, t.fingerprint, t.task_class, simulated, is_control
    ORDER BY t.task_id, t.fingerprint
"""
_TASKS = """
    SELECT fingerprint, content FROM store.tasks WHERE fingerprint = ANY (%(fingerprints)s::text[])
"""
