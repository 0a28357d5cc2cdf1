"""The statements of a submit. All run in one transaction, under the sweep's row lock."""

import json
from dataclasses import dataclass, field

from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.inputs.snapshots import Manifest
from sweepbench.db.searches import JobOrder, look_of
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.sweep import SweepSpec


@dataclass
class PlannedJobs:
    """A cell's tasks, as one list for each column. A task with a reason is unsupported."""

    task_keys: list[int] = field(default_factory=list)
    batches: list[int] = field(default_factory=list)
    reasons: list[str | None] = field(default_factory=list)
    details: list[str | None] = field(default_factory=list)


def create_or_lock(tx: Transaction, spec: SweepSpec) -> tuple[int, bool]:
    """The sweep's id and whether it is new. A second submit of the name waits here."""
    created = tx.run(
        """
        INSERT INTO store.sweeps (name, spec, manifest) VALUES (%(name)s, %(spec)s, %(manifest)s)
        ON CONFLICT (name) DO NOTHING RETURNING id
        """,
        name=spec.name,
        spec=spec.stored(),
        manifest=json.dumps(Manifest(domains={}, code={}, distractors=[])),
    )
    rows = created or tx.run(
        "SELECT id FROM store.sweeps WHERE name = %(name)s FOR NO KEY UPDATE", name=spec.name
    )
    return rows[0].id, bool(created)


def update(tx: Transaction, sweep_id: int, spec: SweepSpec, manifest: Manifest) -> None:
    tx.run(
        "UPDATE store.sweeps SET spec = %(spec)s, manifest = %(manifest)s WHERE id = %(sweep_id)s",
        sweep_id=sweep_id,
        spec=spec.stored(),
        manifest=json.dumps(manifest),
    )


def freeze(tx: Transaction, name: str, fingerprint: str, sweep: str) -> tuple[str, str]:
    """The fingerprint that the name is bound to, and the sweep that bound it."""
    tx.run(
        """
        INSERT INTO store.frozen_datasets (name, fingerprint, first_sweep)
        VALUES (%(name)s, %(fingerprint)s, %(sweep)s) ON CONFLICT DO NOTHING
        """,
        name=name,
        fingerprint=fingerprint,
        sweep=sweep,
    )
    row = tx.run("SELECT * FROM store.frozen_datasets WHERE name = %(name)s", name=name)[0]
    return row.fingerprint, row.first_sweep


def has_distractor_cells(tx: Transaction, sweep_id: int) -> bool:
    statement = "SELECT FROM store.cells WHERE sweep_id = %(sweep_id)s AND NOT is_control LIMIT 1"
    return bool(tx.run(statement, sweep_id=sweep_id))


def tasks_of(tx: Transaction, sweep_id: int) -> list[tuple[str, str, int]]:
    rows = tx.run(
        """
        SELECT used.dataset, t.task_id, t.key
        FROM (
            SELECT DISTINCT c.dataset, j.task_key
            FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
            WHERE c.sweep_id = %(sweep_id)s AND j.repeat = 1
        ) AS used JOIN store.tasks t ON t.key = used.task_key
        ORDER BY 1, 2
        """,
        sweep_id=sweep_id,
    )
    return [(row.dataset, row.task_id, row.key) for row in rows]


def reopen_unsupported(tx: Transaction, sweep_id: int, model_id: int) -> int:
    """Give a model's unsupported jobs another chance, because its limits have changed."""
    return sweeps.reopen_jobs(
        tx,
        sweep_id,
        """state = 'unsupported'
           AND cell_id IN (SELECT id FROM store.cells WHERE model_id = %(model_id)s)""",
        model_id=model_id,
    )


def reopen_cancelled(
    tx: Transaction, sweep_id: int, cell_id: int, planned: PlannedJobs, repeats: int
) -> int:
    """Reopen only the jobs that this submit names. Others may have been cancelled to save money."""
    return sweeps.reopen_jobs(
        tx,
        sweep_id,
        """state = 'cancelled' AND cell_id = %(cell_id)s AND repeat <= %(repeats)s
           AND task_key IN (SELECT unnest(%(task_keys)b::int[]))""",
        cell_id=cell_id,
        task_keys=planned.task_keys,
        repeats=repeats,
    )


def count_jobs(tx: Transaction, sweep_id: int) -> int:
    rows = tx.run(f"SELECT count(*) FROM store.jobs WHERE {sweeps.OF_SWEEP}", sweep_id=sweep_id)
    return int(rows[0][0])


def add_cell(
    tx: Transaction, sweep_id: int, model_id: int, cell: Cell, *, is_control: bool
) -> tuple[int, bool]:
    """The cell's id, and whether it has no jobs yet."""
    [(cell_id, is_new)] = tx.run(
        """
        INSERT INTO store.cells AS c
            (sweep_id, model_id, dataset, agent, domain_count, axes, is_control)
        VALUES (%(sweep_id)s, %(model_id)s, %(dataset)s, %(agent)s, %(domain_count)s, %(axes)s,
                %(is_control)s)
        ON CONFLICT (model_id, dataset, agent, domain_count, axes)
        DO UPDATE SET is_control = c.is_control AND excluded.is_control
        RETURNING id, NOT EXISTS (SELECT FROM store.jobs WHERE cell_id = c.id)
        """,
        **cell.columns | {"axes": cell.axes_key},
        sweep_id=sweep_id,
        model_id=model_id,
        is_control=is_control,
    )
    return cell_id, is_new


def add_missing_jobs(
    tx: Transaction,
    cell_id: int,
    planned: PlannedJobs,
    repeats: int,
    order: JobOrder,
    *,
    is_new: bool,
) -> int:
    tasks = """
        unnest(
            %(task_keys)b::int[], %(batches)b::int[], %(reasons)b::text[], %(details)b::text[],
            %(ranks)b::int[]
        ) WITH ORDINALITY AS task (key, batch, reason, detail, rank, place)
    """
    values = vars(planned) | order.values_for(planned.task_keys)
    if not is_new and any(planned.reasons):
        tx.run(
            f"""
            UPDATE store.jobs j
            SET state = 'unsupported', reason = task.reason, detail = task.detail,
                finished_at = now()
            FROM {tasks}
            WHERE j.cell_id = %(cell_id)s AND j.task_key = task.key AND task.reason IS NOT NULL
              AND j.state = 'pending' AND j.attempt = 0
            """,
            **values,
            cell_id=cell_id,
        )
    # Not ON CONFLICT, which is slower and would use up an id for each old job.
    rows = tx.run(
        f"""
        WITH added AS (
            INSERT INTO store.jobs
                (cell_id, task_key, repeat, look, state, reason, detail, finished_at)
            SELECT %(cell_id)s, task.key, r.repeat, {look_of("r.repeat", "task.rank")},
                   CASE WHEN task.reason IS NULL THEN 'pending' ELSE 'unsupported' END,
                   task.reason, task.detail, CASE WHEN task.reason IS NOT NULL THEN now() END
            FROM {tasks}, generate_series(1, %(repeats)s::int) AS r (repeat)
            WHERE %(is_new)s OR NOT EXISTS (
                SELECT FROM store.jobs j
                WHERE (j.cell_id, j.task_key, j.repeat) = (%(cell_id)s, task.key, r.repeat)
            )
            -- Ids give the order of dispatch: one prompt at a time, and every task before a repeat.
            ORDER BY task.batch, r.repeat, task.place
            RETURNING 1
        )
        SELECT count(*) FROM added
        """,
        **values,
        cell_id=cell_id,
        repeats=repeats,
        is_new=is_new,
    )
    return int(rows[0][0])
