"""Reads each task's results in each cell."""

import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter

from sweepbench.db.connection import Database
from sweepbench.db.reading.snapshot import in_one_snapshot
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task
from sweepbench.spec.task_identity import task_identity
from sweepbench.stats.rates import Tally

# A large sweep has many samples, and few distinct tallies.
_tally = cache(Tally)
_PARTS = 4


@dataclass(slots=True)
class Sample:
    """One task's jobs in one cell. Cost, latency and calls are those of the scored runs."""

    # Equal for tasks that ask and check the same. The fingerprint also covers their labels.
    identity: str
    fingerprint: str
    task_id: str
    task_class: str
    task_key: int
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


@in_one_snapshot
def read_samples(
    db: Database, cells: Mapping[Cell, int]
) -> tuple[dict[Cell, list[Sample]], dict[str, Task]]:
    """One pass over the runs of the cells with these ids. Also gives the tasks, by fingerprint."""
    ids = list(cells.values())
    stored = db.run(_TASKS_OF_CELLS, cells=ids)
    marks = {cell_id: rest for cell_id, *rest in db.run(_MARKS, cells=ids)}
    samples: dict[int, list[Sample]] = {cell_id: [] for cell_id in ids}
    tasks, names = {}, {}
    # Postgres works on the next part while Python takes in the tasks and the parts before it.
    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(lambda n: db.run(_SAMPLES, cells=ids[n::_PARTS]), range(_PARTS))
        for key, fingerprint, task_id, task_class, content in stored:
            tasks[fingerprint], identity = _task_and_identity(content)
            names[key] = identity, fingerprint, task_id, task_class, key
        for cell_id, key, *figures in chain.from_iterable(parts):
            samples[cell_id].append(Sample(*names[key], *figures, *marks[cell_id]))
    in_order = attrgetter("task_id", "fingerprint")
    return {cell: sorted(samples[cells[cell]], key=in_order) for cell in sorted(cells)}, tasks


@lru_cache(maxsize=2_000)
def _task_and_identity(content: str) -> tuple[Task, str]:
    """The two sides of a comparison mostly have the same tasks."""
    task = restore(Task, content)
    return task, task_identity(task)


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
    SELECT cell.id, task.* FROM unnest(%(cells)s::int[]) AS cell (id), LATERAL (
        SELECT
            task_key,
            count(*) FILTER (WHERE state = 'passed'),
            count(*) FILTER (WHERE is_scored),
            count(*) FILTER (WHERE NOT is_scored),
            count(*) FILTER (WHERE state = 'unsupported'),
            count(*) FILTER (WHERE state = 'skipped'),
            bool_or(state = 'skipped' AND reason IS NOT DISTINCT FROM 'goal'),
            CASE WHEN every(cost_usd IS NOT NULL OR NOT is_scored) THEN avg(cost_usd)::float8 END,
            coalesce(array_agg(latency_ms) FILTER (WHERE latency_ms IS NOT NULL), '{}'),
            coalesce(sum(calls_total), 0),
            CASE WHEN count(calls_failed) = count(calls_total)
                THEN coalesce(sum(calls_failed), 0) END,
            -- Two names show a change of model, and DISTINCT would sort the runs of every task.
            array_remove(
                ARRAY[min(served_model), nullif(max(served_model), min(served_model))], NULL
            ),
            min(id) FILTER (WHERE state = 'failed'),
            min(id) FILTER (WHERE state = 'passed'),
            coalesce(array_agg(prompt_tokens) FILTER (WHERE prompt_tokens IS NOT NULL), '{}')
        FROM store.cell_runs WHERE cell_id = cell.id GROUP BY task_key
    ) AS task
"""
_MARKS = """
    SELECT cell_id, simulated, is_control FROM store.named_cells
    WHERE cell_id = ANY (%(cells)s::int[])
"""
_TASKS_OF_CELLS = """
    SELECT key, fingerprint, task_id, task_class, content FROM store.tasks
    WHERE key IN (SELECT task_key FROM store.jobs WHERE cell_id = ANY (%(cells)s::int[]))
"""
_TASKS = """
    SELECT fingerprint, content FROM store.tasks WHERE fingerprint = ANY (%(fingerprints)s::text[])
"""
