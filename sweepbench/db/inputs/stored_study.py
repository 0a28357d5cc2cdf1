"""A stored sweep, with the fields of the `Study` that it was submitted from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments, snapshots
from sweepbench.spec.study import Dataset, Resources
from sweepbench.spec.sweep import SweepSpec


@dataclass(frozen=True, eq=False)
class StoredStudy:
    """Its tasks and domains are read only when asked for, since most policies need neither."""

    db: Database | Transaction
    sweep: sweeps.StoredSweep

    @classmethod
    def load(cls, db: Database | Transaction, sweep_id: int) -> "StoredStudy":
        return cls(db, sweeps.load(db, sweep_id))

    @property
    def id(self) -> int:
        return self.sweep.id

    @property
    def spec(self) -> SweepSpec:
        return self.sweep.spec

    @cached_property
    def resources(self) -> Resources:
        return snapshots.load_resources(self.db, self.sweep.manifest)

    @cached_property
    def datasets(self) -> tuple[Dataset, ...]:
        """In the order of their names, and each one's tasks in the order of their ids."""
        rows = self.db.run(
            """
            SELECT used.dataset, t.content
            FROM (
                SELECT DISTINCT c.dataset, j.task_key
                FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
                WHERE c.sweep_id = %(sweep_id)s AND j.repeat = 1
            ) AS used JOIN store.tasks t ON t.key = used.task_key
            ORDER BY used.dataset COLLATE "C", t.task_id COLLATE "C"
            """,
            sweep_id=self.id,
        )
        return tuple(
            Dataset(
                name, tuple(attachments.restore_task(self.db, row.content) for row in of_dataset)
            )
            for name, of_dataset in groupby(rows, lambda row: row.dataset)
        )
