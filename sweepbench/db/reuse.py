"""`--reuse`: which job of an earlier sweep lends its replies to which job of a new one.

Each task of each cell is paired with at most one source, and no source is lent twice. A job borrows
only from the source's job with its own repeat number. So no two runs ever share a reply.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from uuid import uuid5

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.journal import HAS_OUTDATED_KEYS, Account, JournalEntry
from sweepbench.db.tool_journal import SOURCE_JOB
from sweepbench.spec.grid.cell import Cell

# The journal's key holds the model's id and every parameter, so only the server must match.
_SAME_SERVER = """(
    SELECT (a -> 'base_url', a -> 'model', a -> 'simulate')
           IS NOT DISTINCT FROM (b -> 'base_url', b -> 'model', b -> 'simulate')
    FROM store.read_task(mine.spec) AS a, store.read_task(theirs.spec) AS b
)"""


@dataclass(frozen=True)
class ReuseSource:
    """One task in one cell of the earlier sweep."""

    cell_id: int
    task_key: int
    cell: Cell
    model_id: int
    # The repeats whose run is whole.
    finished_repeats: tuple[int, ...]
    has_unjudged_run: bool
    called_distractor: bool
    has_outdated_keys: bool


def find_sweep(db: Database | Transaction, name: str) -> int | None:
    rows = db.run("SELECT id FROM store.sweeps WHERE name = %(name)s", name=name)
    return rows[0].id if rows else None


def sources_in(db: Database | Transaction, sweep_id: int) -> list[ReuseSource]:
    rows = db.run(
        f"""
        SELECT c.id, c.dataset, m.name AS model, c.agent, c.domain_count, c.axes, c.model_id,
               j.task_key,
               array_agg(j.repeat) FILTER (WHERE j.state IN ('passed', 'failed', 'unjudged'))
                   AS finished,
               bool_or(j.state = 'unjudged') AS has_unjudged_run,
               bool_or(r.distractor_calls > 0) IS TRUE AS called_distractor,
               bool_or({HAS_OUTDATED_KEYS}) AS has_outdated_keys
        FROM store.cells c
        JOIN store.models m ON m.id = c.model_id
        JOIN store.jobs j ON j.cell_id = c.id AND j.attempt > 0
        LEFT JOIN store.results r ON r.job_id = j.id
        WHERE c.sweep_id = %(sweep_id)s
        GROUP BY c.id, m.id, j.task_key ORDER BY c.id, j.task_key
        """,
        sweep_id=sweep_id,
    )
    return [
        ReuseSource(
            cell_id=row.id,
            task_key=row.task_key,
            cell=Cell.of(row._asdict()),
            model_id=row.model_id,
            finished_repeats=tuple(row.finished or ()),
            has_unjudged_run=row.has_unjudged_run,
            called_distractor=row.called_distractor,
            has_outdated_keys=row.has_outdated_keys,
        )
        for row in rows
    ]


def pair(tx: Transaction, cell_id: int, sources: Iterable[tuple[int, ReuseSource]]) -> None:
    """Give each task key its source. Pairs that an earlier submit made stay as they are."""
    pairs = list(sources)
    tx.run(
        """
        INSERT INTO store.reuse (cell_id, task_key, source_cell_id, source_task_key)
        SELECT %(cell_id)s, * FROM unnest(%(keys)b::int[], %(cells)b::int[], %(tasks)b::int[])
        ON CONFLICT DO NOTHING
        """,
        cell_id=cell_id,
        keys=[key for key, _ in pairs],
        cells=[source.cell_id for _, source in pairs],
        tasks=[source.task_key for _, source in pairs],
    )


def begin(tx: Transaction, sweep_id: int, source_id: int) -> None:
    """Name the source, and take over its probes, so that a sweep it fully answers calls nothing."""
    tx.run(
        """
        UPDATE store.sweeps SET reuses = (SELECT name FROM store.sweeps WHERE id = %(source_id)s)
        WHERE id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
        source_id=source_id,
    )
    tx.run(
        """
        UPDATE store.models mine SET state = 'ready', probe_attempt = 1,
            judge_form = theirs.judge_form
        FROM store.models theirs
        WHERE mine.sweep_id = %(sweep_id)s AND mine.state = 'unprobed' AND mine.probe_attempt = 0
          AND theirs.sweep_id = %(source_id)s AND theirs.state = 'ready'
          AND theirs.probe_attempt > 0 AND theirs.fingerprint = mine.fingerprint
          AND theirs.needs_tools >= mine.needs_tools
        """,
        sweep_id=sweep_id,
        source_id=source_id,
    )


def borrowed_entries(db: Database, account: Account, source_name: str) -> list[JournalEntry]:
    """The source job's replies from the same model in the same role, under ids of this job's."""
    columns = ", ".join(f"k.{field.name}" for field in fields(JournalEntry))
    rows = db.run_with_retry(
        f"""
        SELECT {columns} FROM {SOURCE_JOB}
        JOIN store.calls k ON k.job_id = source.id AND k.role = %(role)s
        JOIN store.models theirs ON theirs.id = k.model_id
        JOIN store.models mine ON mine.id = %(model_id)s
        WHERE job.id = %(job_id)s AND {_SAME_SERVER}
        ORDER BY k.attempt, k.received_at
        """,
        **vars(account),
    )
    entries = [JournalEntry(**row._asdict()) for row in rows]
    # A judge may have needed a second try. Its unreadable answer is then replayed as well, since
    # that is what leads to the request of the second try.
    retraces_tries = account.role == "judge" and entries and not entries[-1].rejected
    usable = {
        (e.request_hash, e.occurrence): e for e in entries if retraces_tries or not e.rejected
    }
    return [
        replace(e, id=uuid5(e.id, str(account.job_id)), rejected=False, reused_from=source_name)
        for e in usable.values()
    ]


def count_reused_runs(db: Database, sweep_id: int) -> int:
    rows = db.run(
        """
        SELECT count(DISTINCT k.job_id) FROM store.models m JOIN store.calls k ON k.model_id = m.id
        WHERE m.sweep_id = %(sweep_id)s AND k.role = 'agent' AND k.reused_from IS NOT NULL
        """,
        sweep_id=sweep_id,
    )
    return int(rows[0][0])
