"""Reads each task's results in each cell."""

import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import attrgetter

from sweepbench.db.connection import Database, Rows
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task
from sweepbench.spec.task_identity import task_identity
from sweepbench.stats.rates import Tally

# A large sweep has many samples, and few distinct tallies.
_tally = cache(Tally)


@dataclass(slots=True)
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
    # None if it is not known of every call whether it failed.
    failed_tool_calls: int | None
    served_models: list[str]
    failed_job_id: int | None
    passed_job_id: int | None
    # Of each run's first request.
    prompt_tokens: list[int]
    simulated: bool
    is_control: bool
    # The cell's label on the `paraphrase` axis, and the prompt that it gave this task.
    wording: tuple[Label, str] | None = None
    # Equal for the samples of one task, in any cell or sweep.
    key: str = field(init=False)
    tally: Tally = field(init=False)
    # The runs that are known to pass or not: a task that does not fit cannot pass.
    decided: int = field(init=False)
    decided_tally: Tally = field(init=False)

    def __post_init__(self) -> None:
        self.key = sys.intern(f"{self.identity} {self.task_id}")
        self.decided = self.scored + self.unsupported
        self.tally = _tally(self.passed, self.scored)
        self.decided_tally = _tally(self.passed, self.decided)

    @property
    def without_result(self) -> int:
        """The runs that should have a result, but met a fault or have not ended."""
        return self.unscored - self.unsupported - self.skipped


def read_samples(
    db: Database, cells: Mapping[Cell, int]
) -> tuple[dict[Cell, list[Sample]], dict[str, Task]]:
    """One pass over the runs of the cells with these ids. Also gives the tasks, by fingerprint."""
    ids = list(cells.values())
    rows = _read_in_halves(db, ids)
    stored = db.run(_TASKS_BY_KEY, keys=list({row[1] for row in rows}))
    tasks = {row.fingerprint: restore(Task, row.content) for row in stored}
    names = {
        key: (task_identity(tasks[fingerprint]), fingerprint, task_id, task_class)
        for key, fingerprint, task_id, task_class, _ in stored
    }
    marks = {cell_id: rest for cell_id, *rest in db.run(_MARKS, cells=ids)}
    samples: dict[int, list[Sample]] = {cell_id: [] for cell_id in ids}
    for cell_id, key, *figures in rows:
        samples[cell_id].append(Sample(*names[key], *figures, *marks[cell_id]))
    in_order = attrgetter("task_id", "fingerprint")
    return {cell: sorted(samples[cells[cell]], key=in_order) for cell in sorted(cells)}, tasks


def _read_in_halves(db: Database, ids: list[int]) -> Rows:
    """Postgres gives the query one core, and nothing else can start until it has ended."""
    revision = db.run(_REVISION, cells=ids)
    with ThreadPoolExecutor(2) as pool:
        halves = pool.map(lambda half: db.run(_SAMPLES, cells=half), (ids[::2], ids[1::2]))
        rows = list(chain(*halves))
    # Each half has its own snapshot. Jobs may end between the two, but a judge that was adopted
    # there would have scored only half of the cells.
    return rows if db.run(_REVISION, cells=ids) == revision else db.run(_SAMPLES, cells=ids)


def count_looks(db: Database, sweep_id: int) -> int:
    """At how many points the sweep's goal could have stopped a cell; 1 without a goal."""
    [(looks,)] = db.run(
        """
        SELECT max((SELECT max(look) FROM store.jobs WHERE cell_id = c.id))
        FROM store.cells c WHERE c.sweep_id = %(sweep_id)s AND c.search IS NOT NULL
        """,
        sweep_id=sweep_id,
    )
    return int(looks or 1)


def read_tasks(db: Database, fingerprints: Iterable[str]) -> dict[str, Task]:
    rows = db.run(_TASKS, fingerprints=list(set(fingerprints)))
    return {row.fingerprint: restore(Task, row.content) for row in rows}


_SAMPLES = """
    SELECT
        j.cell_id, j.task_key,
        count(*) FILTER (WHERE j.state = 'passed'),
        count(*) FILTER (WHERE is_scored),
        count(*) FILTER (WHERE NOT is_scored),
        count(*) FILTER (WHERE j.state = 'unsupported'),
        count(*) FILTER (WHERE j.state = 'skipped'),
        bool_or(j.state = 'skipped' AND j.reason IS NOT DISTINCT FROM 'goal'),
        CASE WHEN every(r.cost_usd IS NOT NULL OR NOT is_scored) THEN avg(r.cost_usd)::float8 END,
        coalesce(array_agg(r.latency_ms) FILTER (WHERE r.latency_ms IS NOT NULL), '{}'),
        coalesce(sum(r.calls_total), 0),
        CASE WHEN count(r.calls_failed) = count(r.calls_total)
            THEN coalesce(sum(r.calls_failed), 0) END,
        -- Two names show a change of model, and DISTINCT would sort the runs of every task.
        array_remove(
            ARRAY[min(r.served_model), nullif(max(r.served_model), min(r.served_model))], NULL
        ),
        min(j.id) FILTER (WHERE j.state = 'failed'),
        min(j.id) FILTER (WHERE j.state = 'passed'),
        coalesce(array_agg(r.prompt_tokens) FILTER (WHERE r.prompt_tokens IS NOT NULL), '{}')
    FROM store.jobs AS j
    CROSS JOIN LATERAL (VALUES (j.state IN ('passed', 'failed'))) AS job (is_scored)
    LEFT JOIN LATERAL (
        SELECT cost_usd, latency_ms, calls_total, calls_failed, served_model, prompt_tokens
        FROM store.results WHERE job_id = j.id AND is_scored OFFSET 0
    ) AS r ON true
    WHERE j.cell_id = ANY (%(cells)s::int[])
    GROUP BY j.cell_id, j.task_key
"""
_REVISION = """
    SELECT sum(revision) FROM store.sweeps
    WHERE id IN (SELECT sweep_id FROM store.cells WHERE id = ANY (%(cells)s::int[]))
"""
_MARKS = """
    SELECT cell_id, simulated, is_control FROM store.named_cells
    WHERE cell_id = ANY (%(cells)s::int[])
"""
_TASKS_BY_KEY = """
    SELECT key, fingerprint, task_id, task_class, content FROM store.tasks
    WHERE key = ANY (%(keys)s::int[])
"""
_TASKS = """
    SELECT fingerprint, content FROM store.tasks WHERE fingerprint = ANY (%(fingerprints)s::text[])
"""
