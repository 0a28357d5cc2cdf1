"""The results of a job's tool calls, kept so that a new attempt can show the model the same."""

import json
import threading
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from sweepbench.db.connection import Database

# Of `Database.store_paid_work`'s rows, those that hold what `take_unwritten` returned.
INSERT = """
    INSERT INTO store.tool_journal (id, job_id, attempt, entries)
    SELECT * FROM json_to_recordset(%(rows)s::json)
        AS given (batch_id uuid, job_id bigint, attempt int, entries text)
    WHERE entries IS NOT NULL
    ON CONFLICT (id) DO NOTHING
"""
_READ = "SELECT entries FROM store.tool_journal WHERE job_id = ({}) ORDER BY attempt, written_at"
# Each `job`, with the `source` that lends it replies and results under `--reuse`.
SOURCE_JOB = """
    store.jobs job
    JOIN store.reuse pair ON (pair.cell_id, pair.task_key) = (job.cell_id, job.task_key)
    JOIN store.jobs source ON (source.cell_id, source.task_key, source.repeat)
                            = (pair.source_cell_id, pair.source_task_key, job.repeat)
"""


@dataclass(frozen=True)
class ToolEntry:
    domain: str
    # A hash of the call, and of all that its result may depend on.
    key: str
    text: str = ""
    failed: bool = False
    latency_ms: float = 0.0
    # What the call changed in the domain's state, as JSON. None if that is not known.
    changes: str | None = None


class ToolJournalStore:
    """One attempt's access. Rows are only added, so an attempt that lost its job does no harm."""

    def __init__(self, db: Database, job_id: int, attempt: int, *, reuses: bool) -> None:
        self._db, self._job_id, self._attempt, self._reuses = db, job_id, attempt, reuses
        self._unwritten: list[ToolEntry] = []
        self._has_added = False
        self._lock = threading.Lock()

    def earlier_entries(self) -> list[ToolEntry]:
        """Oldest first."""
        return self._read("%(job_id)s") if self._attempt > 1 or self._has_added else []

    def borrowed_entries(self) -> list[ToolEntry]:
        """Those of the job that lends this one its replies."""
        source = f"SELECT source.id FROM {SOURCE_JOB} WHERE job.id = %(job_id)s"
        return self._read(source) if self._reuses else []

    def add(self, entry: ToolEntry, *, at_once: bool) -> None:
        """An entry that can wait is written with the next reply, which is the first to need it."""
        with self._lock:
            self._unwritten.append(entry)
            self._has_added = True
        if at_once and (row := self.take_unwritten()):
            self._db.store_paid_work(INSERT, row)

    def take_unwritten(self) -> dict[str, Any]:
        """A row for `INSERT`, which the caller must now run. Empty if all is written."""
        with self._lock:
            entries, self._unwritten = self._unwritten, []
        if not entries:
            return {}
        # As ASCII, so that any character survives.
        text = json.dumps([vars(entry) for entry in entries])
        return {
            "batch_id": uuid4(),
            "job_id": self._job_id,
            "attempt": self._attempt,
            "entries": text,
        }

    def _read(self, job: str) -> list[ToolEntry]:
        rows = self._db.run_with_retry(_READ.format(job), job_id=self._job_id)
        return [ToolEntry(**entry) for row in rows for entry in json.loads(row.entries)]
