"""What a worker has read of sweeps, cells and tasks, so that a job costs no query for them."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache, partial

from sweepbench.db import snapshots, sweeps
from sweepbench.db.connection import Database
from sweepbench.db.queue.jobs import Claim
from sweepbench.db.sweeps import Cell, StoredSweep
from sweepbench.episode.episode import Assignment
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.study import Resources


@dataclass(frozen=True)
class Job:
    claim: Claim
    sweep: StoredSweep
    cell: Cell
    assignment: Assignment

    @property
    def seed(self) -> str:
        """The same for this job in any database, whatever its id there."""
        cell, spec = self.cell, self.sweep.spec
        model = self.sweep.models[cell.model_id].name
        axes = (cell.dataset, model, cell.agent, cell.domain_count, cell.position)
        which = (cell.distractor_parts, self.assignment.task.task_id, self.claim.repeat)
        return json.dumps([spec.name, spec.seed, *axes, *which])


class Catalog:
    """Cells and tasks never change, and a sweep's revision is part of its key."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # So that a hundred threads that start one sweep together read it once.
        self._lock = threading.Lock()
        self._cell = lru_cache(maxsize=4096)(partial(sweeps.load_cell, db))
        self._task = lru_cache(maxsize=2048)(partial(snapshots.load_task, db))
        self._sweep = lru_cache(maxsize=32)(self._load_sweep)

    def look_up(self, claim: Claim) -> Job:
        cell, task = self._cell(claim.cell_id), self._task(claim.task_key)
        with self._lock:
            sweep, resources = self._sweep(claim.sweep_id, claim.sweep_revision)
            domain_set = choose_domains(
                resources, task.domains, cell.domain_count, cell.position, cell.distractor_parts
            )
        agent = next(agent for agent in sweep.spec.agents if agent.name == cell.agent)
        return Job(claim, sweep, cell, Assignment(task, domain_set, agent, sweep.spec, resources))

    def _load_sweep(self, sweep_id: int, _revision: int) -> tuple[StoredSweep, Resources]:
        sweep = sweeps.load(self._db, sweep_id)
        return sweep, snapshots.load_resources(self._db, sweep.manifest)
