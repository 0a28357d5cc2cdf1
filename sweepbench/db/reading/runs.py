"""Finds the runs of a sweep that match a filter, and reads a line about each."""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS, RowOfCell, with_cells
from sweepbench.errors import SweepbenchError, nearest
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task
from sweepbench.spec.task_identity import task_identity

_OUTCOME = "CASE j.state WHEN 'queued' THEN 'pending' ELSE j.state END"
# Each is a column of the job `j` or its result `r`, whose largest values come first.
ORDERS = {
    "job": "-j.id",
    "newest": "j.finished_at",
    "slowest": "r.latency_ms",
    "costliest": "r.cost_usd",
}
_LABELS = {
    "labelled": "j.id IN (SELECT job_id FROM store.labels)",
    "overruled": "j.machine_state IS NOT NULL",
    "disputed": "j.id IN (SELECT job_id FROM store.ranked_labels WHERE disputed)",
    "unlabelled": "NOT EXISTS (SELECT FROM store.labels l WHERE l.job_id = j.id)",
}
# Whether any text within a JSON value has the phrase.
_HOLDS = """EXISTS (
    SELECT FROM jsonb_path_query({}, 'strict $.** ? (@.type() == "string")', silent => true) AS said
    WHERE said #>> ARRAY[]::text[] ILIKE %(pattern)s
)"""
_CONDITIONS = {
    "outcome": f"{_OUTCOME} = %(outcome)s",
    "reason": "j.reason = %(reason)s",
    "task_class": "t.task_class = %(task_class)s",
    "tag": "%(tag)s = ANY (t.tags)",
    "task": "t.task_id = %(task)s",
    "text": f"""(
        j.detail ILIKE %(pattern)s OR j.task_key IN (
            SELECT key FROM store.tasks, store.read_task(content) AS task
            WHERE key IN (SELECT task_key FROM store.jobs WHERE cell_id = ANY (%(cells)s))
              AND (task_id ILIKE %(pattern)s OR task ->> 'prompt' ILIKE %(pattern)s
                   OR {_HOLDS.format("task -> 'earlier_messages'")})
        )
    )""",
}
_JOBS = "store.jobs j JOIN store.tasks t ON t.key = j.task_key"
_RESULT_HOLDS = f"""
    concat_ws(' ', r.reply, r.diff, r.log, r.check_detail) ILIKE %(pattern)s OR EXISTS (
        -- The values of each step, and not its JSON, whose keys would match every run.
        SELECT FROM jsonb_array_elements(r.trajectory) AS step
        WHERE concat_ws(
            ' ', step ->> 'text', step ->> 'thinking', step ->> 'name',
            step ->> 'arguments', step ->> 'raw_arguments', step ->> 'result'
        ) ILIKE %(pattern)s
        -- Only then do the arguments' JSON and their text differ.
        OR (%(has_escapes)s AND {_HOLDS.format("step -> 'arguments'")})
    )
"""


@dataclass(frozen=True)
class RunFilter:
    """An empty value filters nothing."""

    outcome: str = ""
    reason: str = ""
    task_class: str = ""
    tag: str = ""
    task: str = ""
    text: str = ""
    labels: str = ""
    order: str = "job"
    # Each is the name of an axis and one of its values.
    axes: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class FoundRuns:
    job_ids: list[int]
    outcomes: Counter[str]
    # The values that each filter can take in this sweep.
    choices: dict[str, list[str]]


def find_runs(db: Database, wanted: RunFilter, cells: list[int], all_cells: list[int]) -> FoundRuns:
    """`cells` are the ids of those that match the filter's axes."""
    order = _one_of(ORDERS, wanted.order, "order")
    conditions = {name: sql for name, sql in _CONDITIONS.items() if getattr(wanted, name)}
    conditions["cells"] = "j.cell_id = ANY (%(cells)s::int[])"
    if wanted.labels:
        conditions["labels"] = _one_of(_LABELS, wanted.labels, "labels")
    literal = wanted.text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    has_escapes = json.dumps(wanted.text, ensure_ascii=False)[1:-1] != wanted.text
    values = vars(wanted) | {"pattern": f"%{literal}%", "has_escapes": has_escapes}
    if wanted.text:
        in_job = conditions.pop("text")
        others = " AND ".join([*conditions.values(), f"{in_job} IS NOT TRUE"])
        search = f"""
            SELECT ARRAY(SELECT job_id FROM store.results r WHERE job_id = ANY (ARRAY(
                SELECT j.id FROM {_JOBS} WHERE {others}
            )) AND ({_RESULT_HOLDS}))
        """
        # Postgres would give it only one core.
        with ThreadPoolExecutor(2) as pool:
            halves = pool.map(lambda n: db.run(search, cells=cells[n::2], **values), (0, 1))
            values["holders"] = [job for [(jobs,)] in halves for job in jobs]
        # The inner SELECT hides the list's length. The planner would not hash a very long one.
        conditions["text"] = f"({in_job} OR j.id IN (SELECT unnest((SELECT %(holders)s::int8[]))))"
    # `store.cell_runs` says why the join is written in this way.
    results = """FULL JOIN (
        SELECT * FROM store.results WHERE job_id = ANY (ARRAY(SELECT id FROM j))
    ) AS r ON r.job_id = j.id"""
    [(job_ids, outcomes)] = db.run(
        f"""
        WITH j AS (
            SELECT j.id, j.state, j.finished_at FROM {_JOBS}
            WHERE {" AND ".join(conditions.values())}
        )
        SELECT array_agg(j.id ORDER BY {order} DESC NULLS LAST, j.id), array_agg({_OUTCOME})
        FROM j {results if order.startswith("r.") else ""}
        """,
        cells=cells,
        **values,
    )
    [known] = db.run(_CHOICES, cells=all_cells)
    choices = {name: sorted(values or ()) for name, values in known._asdict().items()}
    return FoundRuns(job_ids or [], Counter(outcomes), choices | {"labels": list(_LABELS)})


def read_lines(db: Database, job_ids: Sequence[int]) -> list[RowOfCell]:
    """In the order given. `excerpt` is the start of why it did not pass, or else of its reply."""
    lines = {line.job_id: line for line in with_cells(db.run(_LINES, ids=list(job_ids)))}
    return [lines[job_id] for job_id in job_ids if job_id in lines]


def other_runs(db: Database, job_id: int, sweeps: Sequence[str], most: int) -> list[RowOfCell]:
    """Runs of the same task. First come those that ended otherwise, the most alike first."""
    versions = db.run(_VERSIONS, id=job_id)
    identities = {row.key: task_identity(restore(Task, row.content)) for row in versions}
    own = next(identities[row.key] for row in versions if row.is_own)
    keys = [key for key, identity in identities.items() if identity == own]
    rows = db.run(_OTHERS, id=job_id, sweeps=list(sweeps), task_keys=keys, most=most)
    return read_lines(db, [row.id for row in rows])


def _one_of(known: dict[str, str], name: str, what: str) -> str:
    if name not in known:
        raise SweepbenchError(f"`{what}` cannot be {name!r}.{nearest(name, known)}")
    return known[name]


_CHOICES = f"""
    WITH ending AS (
        SELECT DISTINCT state, reason FROM store.jobs WHERE cell_id = ANY (%(cells)s)
    ), task AS (
        SELECT task_class, tags FROM store.tasks
        WHERE key IN (SELECT task_key FROM store.jobs WHERE cell_id = ANY (%(cells)s))
    )
    SELECT
        (SELECT array_agg(DISTINCT {_OUTCOME}) FROM ending j) AS outcome,
        (SELECT array_agg(DISTINCT reason) FROM ending WHERE reason IS NOT NULL) AS reason,
        (SELECT array_agg(DISTINCT task_class) FROM task) AS task_class,
        (SELECT array_agg(DISTINCT tag) FROM task, unnest(tags) AS tag) AS tag
"""
_LINES = f"""
    SELECT {CELL_COLUMNS}, job_id, sweep, task_id, repeat, outcome, reason, overruled,
           cost_usd, latency_ms, left(coalesce(detail, reply), 240) AS excerpt
    FROM public.runs WHERE job_id = ANY (%(ids)s::bigint[])
"""
# The stored tasks that have the id of this job's task.
_VERSIONS = """
    SELECT t.key, t.content, t.key = own.key AS is_own
    FROM store.jobs j
    JOIN store.tasks own ON own.key = j.task_key
    JOIN store.tasks t ON t.task_id = own.task_id
    WHERE j.id = %(id)s
"""
_OTHERS = """
    SELECT j.id
    FROM store.jobs own
    JOIN store.named_cells mine ON mine.cell_id = own.cell_id
    JOIN store.named_cells c ON c.sweep = ANY (%(sweeps)s)
    CROSS JOIN LATERAL (
        SELECT id, state FROM store.jobs
        WHERE cell_id = c.cell_id AND task_key = ANY (%(task_keys)s) OFFSET 0
    ) AS j
    WHERE own.id = %(id)s AND j.id <> own.id AND j.state IN ('passed', 'failed')
    ORDER BY j.state = own.state,
             (c.sweep <> mine.sweep)::int + (c.model <> mine.model)::int
                 + (c.agent <> mine.agent)::int + (c.domain_count <> mine.domain_count)::int
                 + (c.axes <> mine.axes)::int,
             j.id DESC
    LIMIT %(most)s
"""
