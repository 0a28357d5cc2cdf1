"""What a goal's policy reads, and the changes that carry out its decisions.

Whoever calls these holds the sweep's lock. A search is a set of cells that are decided together.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweepbench.db.connection import Transaction
from sweepbench.db.sweeps import OF_SWEEP, reopen_jobs
from sweepbench.spec.grid.cell import Cell

_CELLS = """
    SELECT c.id, c.dataset, m.name AS model, c.agent, c.domain_count, c.axes, c.is_control
    FROM store.cells c JOIN store.models m ON m.id = c.model_id
    WHERE c.sweep_id = %(sweep_id)s
"""


@dataclass(frozen=True)
class StoredCell:
    id: int
    cell: Cell
    is_control: bool


@dataclass(frozen=True)
class StoredLook:
    """The jobs of one look, as a list for each column."""

    task_keys: list[int]
    states: list[str]


@dataclass(frozen=True)
class JobOrder:
    """How a dataset's jobs fall into looks. The default puts every job in look 0."""

    # Each task's place in the seed's order, from 0, by its key.
    ranks: Mapping[int, int] = field(default_factory=dict)
    # How many of a cell's jobs come before each look, from look 1 on.
    starts: Sequence[int] = ()

    def values_for(self, task_keys: Sequence[int]) -> dict[str, Any]:
        """The parameters of `look_of`, and the ranks of these tasks."""
        ranks = [self.ranks.get(key, 0) for key in task_keys]
        return {"ranks": ranks, "ranked_tasks": len(self.ranks), "starts": list(self.starts)}


def look_of(repeat: str, rank: str) -> str:
    """The SQL for a job's look. Jobs are numbered task by task within each repeat."""
    return f"width_bucket(({repeat} - 1) * %(ranked_tasks)s::int + {rank}, %(starts)s::int[])"


def cells_of(tx: Transaction, sweep_id: int, search: int | None = None) -> list[StoredCell]:
    which = "" if search is None else "AND c.search = %(search)s"
    rows = tx.run(f"{_CELLS} {which} ORDER BY c.id", sweep_id=sweep_id, search=search)
    return [StoredCell(row.id, Cell.of(row._asdict()), row.is_control) for row in rows]


def begin_searches(tx: Transaction, searches: Mapping[int, int]) -> None:
    """`searches` gives each cell's id the number of its search. No look is open at first."""
    tx.run(
        """
        UPDATE store.cells c SET search = new.search, searching = true, open_look = 0, answer = NULL
        FROM unnest(%(ids)b::int[], %(searches)b::int[]) AS new (id, search) WHERE c.id = new.id
        """,
        ids=list(searches),
        searches=list(searches.values()),
    )


def count_repeats(tx: Transaction, sweep_id: int, dataset: str) -> int:
    [(repeats,)] = tx.run(
        """
        SELECT max(j.repeat) FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
        WHERE c.sweep_id = %(sweep_id)s AND c.dataset = %(dataset)s
        """,
        sweep_id=sweep_id,
        dataset=dataset,
    )
    return int(repeats)


def assign_looks(tx: Transaction, sweep_id: int, dataset: str, order: JobOrder) -> None:
    """Only the jobs whose look has changed are written."""
    tx.run(
        f"""
        UPDATE store.jobs j SET look = {look_of("j.repeat", "task.rank")}
        FROM store.cells c, unnest(%(task_keys)b::int[], %(ranks)b::int[]) AS task (key, rank)
        WHERE c.sweep_id = %(sweep_id)s AND c.dataset = %(dataset)s AND j.cell_id = c.id
          AND j.task_key = task.key AND j.look <> {look_of("j.repeat", "task.rank")}
        """,
        sweep_id=sweep_id,
        dataset=dataset,
        **order.values_for(list(order.ranks)),
        task_keys=list(order.ranks),
    )


def forget(tx: Transaction, sweep_id: int) -> None:
    """The sweep no longer has a goal, so all of its jobs may run."""
    tx.run(f"UPDATE store.jobs SET look = 0 WHERE {OF_SWEEP} AND look > 0", sweep_id=sweep_id)
    tx.run(
        """
        UPDATE store.cells SET search = NULL, searching = false, open_look = 0, answer = NULL
        WHERE sweep_id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
    )


def due_searches(tx: Transaction, sweep_ids: list[int]) -> list[tuple[int, int]]:
    """The sweep and number of each search whose open jobs have all ended.

    This runs on every tick. It costs two index look-ups for each cell that is being searched.
    """
    rows = tx.run(
        """
        SELECT c.sweep_id, c.search FROM store.cells c
        WHERE c.sweep_id = ANY (%(sweep_ids)s) AND c.searching
        GROUP BY c.sweep_id, c.search
        HAVING every(
            NOT EXISTS (
                SELECT FROM store.jobs j
                WHERE j.cell_id = c.id AND j.state IN ('queued', 'running') OFFSET 0
            ) AND coalesce(c.open_look < (
                SELECT min(j.look) FROM store.jobs j WHERE j.cell_id = c.id AND j.state = 'pending'
            ), true)
        )
        ORDER BY 1, 2
        """,
        sweep_ids=sweep_ids,
    )
    return [(row.sweep_id, row.search) for row in rows]


def complete_looks(tx: Transaction, cell_id: int) -> tuple[list[StoredLook], int, int]:
    """The cell's looks up to the first with a job to run, its last look, and its count of jobs."""
    # Most jobs are pending, and are counted in their index without reading their rows.
    waiting = tx.run(
        """
        SELECT look, count(*) AS jobs FROM store.jobs
        WHERE cell_id = %(cell_id)s AND state = 'pending' GROUP BY look
        UNION ALL
        SELECT look, count(*) FROM store.jobs
        WHERE cell_id = %(cell_id)s AND state = 'skipped' GROUP BY look
        """,
        cell_id=cell_id,
    )
    rows = tx.run(
        """
        SELECT look, array_agg(task_key), array_agg(state) FROM store.jobs
        WHERE cell_id = %(cell_id)s AND state NOT IN ('pending', 'queued', 'running')
          AND state <> 'skipped'
        GROUP BY look
        """,
        cell_id=cell_id,
    )
    ended = {look: StoredLook(task_keys, states) for look, task_keys, states in rows}
    last_look = max([*ended, *(row.look for row in waiting)])
    first_incomplete = min((row.look for row in waiting), default=last_look + 1)
    # A cell that lacks some of its dataset's tasks may have a look with no job.
    looks = [ended.get(look, StoredLook([], [])) for look in range(1, first_incomplete)]
    jobs = sum(row.jobs for row in waiting) + sum(len(look.states) for look in ended.values())
    return looks, last_look, jobs


def update_cell(
    tx: Transaction,
    cell_id: int,
    *,
    open_look: int,
    searching: bool,
    answer: Mapping[str, Any] | None,
) -> None:
    tx.run(
        """
        UPDATE store.cells
        SET open_look = greatest(open_look, %(open_look)s), searching = %(searching)s,
            answer = %(answer)s
        WHERE id = %(cell_id)s
        """,
        cell_id=cell_id,
        open_look=open_look,
        searching=searching,
        answer=None if answer is None else json.dumps(answer),
    )


def reopen_skipped(tx: Transaction, sweep_id: int, cell_ids: list[int]) -> None:
    reopen_jobs(tx, sweep_id, "state = 'skipped' AND cell_id = ANY (%(ids)s)", ids=cell_ids)


def skip_pending(tx: Transaction, cell_ids: list[int]) -> None:
    tx.run(
        """
        UPDATE store.jobs
        SET state = 'skipped', reason = 'goal', finished_at = now(),
            detail = 'the goal was answered without it; the same spec without goal runs it'
        WHERE state = 'pending' AND cell_id = ANY (%(cell_ids)s)
        """,
        cell_ids=cell_ids,
    )
