"""What a policy reads, and the changes that carry out its decisions.

Whoever calls these holds the sweep's lock. A search is a set of cells that are decided together.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.sweeps import reopen_jobs
from sweepbench.spec.grid.cell import Cell


@dataclass(frozen=True)
class StoredCell:
    id: int
    cell: Cell
    is_control: bool


class EndedJob(NamedTuple):
    task_id: str
    outcome: str
    repeat: int = 1
    id: int = 0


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


def cells_of(
    db: Database | Transaction, sweep_id: int, search: int | None = None
) -> list[StoredCell]:
    """All of a sweep's cells, or those that one of its searches has yet to decide."""
    which = "" if search is None else "AND c.search = %(search)s AND c.searching"
    rows = db.run(
        f"""
        SELECT c.id, c.dataset, m.name AS model, c.agent, c.domain_count, c.axes, c.is_control
        FROM store.cells c JOIN store.models m ON m.id = c.model_id
        WHERE c.sweep_id = %(sweep_id)s {which} ORDER BY c.id
        """,
        sweep_id=sweep_id,
        search=search,
    )
    return [StoredCell(row.id, Cell.of(row._asdict()), row.is_control) for row in rows]


def begin(tx: Transaction, searches: Mapping[int, int]) -> None:
    """`searches` gives each cell's id the number of its search. No look is open at first."""
    tx.run(
        """
        UPDATE store.cells c SET search = new.search, searching = true, open_look = 0, answer = NULL
        FROM unnest(%(ids)b::int[], %(searches)b::int[]) AS new (id, search) WHERE c.id = new.id
        """,
        ids=list(searches),
        searches=list(searches.values()),
    )


def has_any(tx: Transaction, sweep_id: int) -> bool:
    statement = "SELECT FROM store.cells WHERE sweep_id = %(id)s AND search IS NOT NULL LIMIT 1"
    return bool(tx.run(statement, id=sweep_id))


def is_undecided(db: Database, sweep_id: int) -> bool:
    statement = "SELECT FROM store.cells WHERE sweep_id = %(id)s AND searching LIMIT 1"
    return bool(db.run(statement, id=sweep_id))


def reopen_answered(tx: Transaction, job_id: int) -> list[tuple[int, int, bool]]:
    """Mark the job's search as undecided, if it has given an answer.

    Returns its sweep's id, its number, and whether none of its jobs is under way or about to be.
    """
    rows = tx.run(
        """
        WITH reopened AS (
            UPDATE store.cells c SET searching = true
            FROM store.jobs j JOIN store.cells own ON own.id = j.cell_id
            WHERE j.id = %(job_id)s AND (c.sweep_id, c.search) = (own.sweep_id, own.search)
              AND EXISTS (
                  SELECT FROM store.cells
                  WHERE sweep_id = own.sweep_id AND search = own.search AND answer IS NOT NULL
              )
            RETURNING c.id, c.sweep_id, c.search
        )
        SELECT sweep_id, search, every(s.state <> 'active' AND NOT EXISTS (
            SELECT FROM store.jobs WHERE cell_id = c.id AND state IN ('queued', 'running')
        ))
        FROM reopened c JOIN store.sweeps s ON s.id = c.sweep_id GROUP BY sweep_id, search
        """,
        job_id=job_id,
    )
    return [(sweep_id, search, is_at_rest) for sweep_id, search, is_at_rest in rows]


def end_if_finished(tx: Transaction, sweep_id: int) -> None:
    tx.run(
        """
        UPDATE store.cells SET searching = false
        WHERE sweep_id = (SELECT id FROM store.sweeps WHERE id = %(id)s AND state = 'finished')
        """,
        id=sweep_id,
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
    """The sweep no longer has a policy, so all of its jobs may run."""
    tx.run(
        """
        WITH searched AS (
            UPDATE store.cells SET search = NULL, searching = false, open_look = 0, answer = NULL
            WHERE sweep_id = %(sweep_id)s AND search IS NOT NULL RETURNING id
        )
        UPDATE store.jobs SET look = 0 WHERE cell_id = ANY (ARRAY (TABLE searched))
        """,
        sweep_id=sweep_id,
    )


def due(tx: Transaction, sweep_ids: list[int]) -> list[tuple[int, int]]:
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


def complete_looks(
    db: Database | Transaction, cell_ids: list[int]
) -> dict[int, tuple[list[list[EndedJob]], int, int]]:
    """Each cell's looks up to the first with a job to run, its last look, and its count of jobs."""
    # Most jobs are pending, and are counted in their index without reading their rows.
    rows = db.run(
        """
        SELECT c.id, part.* FROM unnest(%(cell_ids)b::int[]) AS c (id), LATERAL (
            SELECT look, count(*), array_agg(t.task_id), array_agg(state), array_agg(repeat),
                   array_agg(j.id)
            FROM store.jobs j JOIN store.tasks t ON t.key = j.task_key
            WHERE cell_id = c.id AND state NOT IN ('pending', 'queued', 'running')
              AND state <> 'skipped'
            GROUP BY look
            UNION ALL
            SELECT look, count(*), NULL, NULL, NULL, NULL FROM store.jobs
            WHERE cell_id = c.id AND state = 'pending' GROUP BY look
            UNION ALL
            SELECT look, count(*), NULL, NULL, NULL, NULL FROM store.jobs
            WHERE cell_id = c.id AND state = 'skipped' GROUP BY look
        ) AS part ORDER BY c.id
        """,
        cell_ids=cell_ids,
    )
    found = {}
    for cell_id, parts in groupby(rows, lambda row: row.id):
        ended, incomplete, jobs = {}, [], 0
        for _, look, count, *columns in parts:
            jobs += count
            if columns[0] is None:
                incomplete.append(look)
            else:
                ended[look] = list(map(EndedJob, *columns))
        last_look = max([*ended, *incomplete])
        # A cell that lacks some of its dataset's tasks may have a look with no job.
        looks = [ended.get(look, []) for look in range(1, min(incomplete, default=last_look + 1))]
        found[cell_id] = looks, last_look, jobs
    return found


def copy_cell(tx: Transaction, like_id: int, cell: Cell) -> int:
    """Add a cell that differs from another only in its axes, with that one's jobs still to run."""
    [(cell_id,)] = tx.run(
        """
        WITH cell AS (
            INSERT INTO store.cells
                (sweep_id, model_id, dataset, agent, domain_count, axes, is_control, search)
            SELECT sweep_id, model_id, dataset, agent, domain_count, %(axes)s, is_control, search
            FROM store.cells WHERE id = %(like_id)s RETURNING id
        ), jobs AS (
            INSERT INTO store.jobs (cell_id, task_key, repeat, look)
            SELECT cell.id, task_key, repeat, look FROM cell, store.jobs j
            WHERE j.cell_id = %(like_id)s ORDER BY j.id
        )
        TABLE cell
        """,
        like_id=like_id,
        axes=cell.axes_key,
    )
    return int(cell_id)


def update_cells(
    tx: Transaction,
    cell_ids: list[int],
    *,
    open_looks: list[int],
    searching: list[bool],
    answers: list[Mapping[str, Any] | None],
) -> None:
    tx.run(
        """
        UPDATE store.cells c
        SET open_look = greatest(c.open_look, new.open_look), searching = new.searching,
            answer = new.answer::jsonb
        FROM unnest(
            %(cell_ids)b::int[], %(open_looks)b::int[], %(searching)b::bool[], %(answers)s::text[]
        ) AS new (id, open_look, searching, answer)
        WHERE c.id = new.id
        """,
        cell_ids=cell_ids,
        open_looks=open_looks,
        searching=searching,
        answers=[None if answer is None else json.dumps(answer) for answer in answers],
    )


def reopen_skipped(tx: Transaction, sweep_id: int, cell_ids: list[int]) -> None:
    reopen_jobs(tx, sweep_id, "state = 'skipped' AND cell_id = ANY (%(ids)s)", ids=cell_ids)


def skip_pending(tx: Transaction, cell_ids: list[int], reason: str, detail: str) -> None:
    tx.run(
        """
        UPDATE store.jobs
        SET state = 'skipped', reason = %(reason)s, detail = %(detail)s, finished_at = now()
        WHERE state = 'pending' AND cell_id = ANY (%(cell_ids)s)
        """,
        cell_ids=cell_ids,
        reason=reason,
        detail=detail,
    )
