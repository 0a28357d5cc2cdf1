"""Reads each task's results in each cell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, split_cells
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task
from sweepbench.spec.task_identity import task_identity
from sweepbench.stats.rates import Tally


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


def read_samples(db: Database, sweep: str, cells: set[Cell]) -> dict[Cell, list[Sample]]:
    models, agents = (list({cell[axis] for cell in cells}) for axis in ("model", "agent"))
    rows = db.run(_SAMPLES, sweep=sweep, models=models, agents=agents)
    tasks = read_tasks(db, (row.fingerprint for row in rows))
    identities = {fingerprint: task_identity(task) for fingerprint, task in tasks.items()}
    samples = defaultdict(list)
    for cell, (fingerprint, *rest) in split_cells(rows):
        if cell in cells:
            samples[cell].append(Sample(identities[fingerprint], fingerprint, *rest))
    return dict(sorted(samples.items()))


def read_tasks(db: Database, fingerprints: Iterable[str]) -> dict[str, Task]:
    rows = db.run(_TASKS, fingerprints=list(set(fingerprints)))
    return {row.fingerprint: restore(Task, row.content) for row in rows}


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
