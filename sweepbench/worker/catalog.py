"""What a worker has read of sweeps, cells and tasks, so that a job costs no query for them."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache, partial

from sweepbench.db import models, sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.inputs.attachments import restore_task
from sweepbench.db.outcomes import scores
from sweepbench.db.outcomes.scores import StoredScorer
from sweepbench.db.queue.jobs import Claim
from sweepbench.db.sweeps import StoredSweep
from sweepbench.environments.registry import require_ready
from sweepbench.episode.assignment import Assignment
from sweepbench.llm.limits.groups import limit_group
from sweepbench.spec.domain_set import domains_of_cell
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.study import Resources
from sweepbench.spec.task import Task
from sweepbench.system import waiting


@dataclass(frozen=True)
class Job:
    claim: Claim
    sweep: StoredSweep
    cell: Cell
    model_id: int
    # The cell's model, with the parameters that its axes give it.
    model: ModelSpec
    assignment: Assignment

    @property
    def seed(self) -> str:
        """The same for this job in any database, whatever its id there."""
        spec, task = self.sweep.spec, self.assignment.task
        # Empty axes are left out, since the seeds of stored sweeps must not change.
        cell = [value for value in self.cell.columns.values() if value != {}]
        return json.dumps([spec.name, spec.seed, *cell, task.task_id, self.claim.repeat])


class Catalog:
    """Nothing here goes stale: cells and tasks never change, and sweeps are cached by revision."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # So that a hundred threads that start one sweep together read it once.
        self._lock = threading.Lock()
        self._cell = lru_cache(maxsize=4096)(partial(sweeps.load_cell, db))
        self._task = lru_cache(maxsize=2048)(self._load_task)
        self._scorers = lru_cache(maxsize=32)(lambda id_, _revision: scores.scorers_of(db, id_))
        self._sweep = lru_cache(maxsize=32)(self._load_sweep)

    def look_up(self, claim: Claim) -> Job:
        (cell, model_id), task = self._cell(claim.cell_id), self._task(claim.task_key, claim.task)
        with waiting.locked(self._lock):
            sweep, resources = self._sweep(claim.sweep_id, claim.sweep_revision)
            domain_set = domains_of_cell(resources, sweep.spec, task, cell, claim.repeat)
        agent = next(agent for agent in sweep.spec.agents if agent.name == cell.agent)
        variant = Variant(sweep.spec.axes, cell)
        task, agent = variant.task(task), variant.agent(agent)
        name = json.dumps([cell.columns, task.task_id, claim.repeat], sort_keys=True)
        assignment = Assignment(
            task,
            domain_set,
            agent,
            sweep.spec,
            resources,
            variant,
            job_name=name,
            repeat=claim.repeat,
        )
        return Job(claim, sweep, cell, model_id, variant.model(sweep.models[model_id]), assignment)

    def scorer(self, claim: Claim, scorer_id: int) -> StoredScorer:
        stored = self._scorers(claim.sweep_id, claim.sweep_revision)
        return next(scorer for scorer in stored.values() if scorer.id == scorer_id)

    def require_ready(self, sweep_id: int) -> None:
        """Raises if this worker lacks a sandbox or an extra that the sweep needs."""
        sweep, resources = self._load_sweep(sweep_id, 0)
        tasks = snapshots.tasks_with_check_command(self._db, sweep_id, most=1)
        require_ready(resources.domains.values(), tasks, sweep.spec.agents, resources.distractors)

    def _load_task(self, key: int, stored: str | None) -> Task:
        return restore_task(self._db, stored) if stored else snapshots.load_task(self._db, key)

    def _load_sweep(self, sweep_id: int, _revision: int) -> tuple[StoredSweep, Resources]:
        sweep = sweeps.load(self._db, sweep_id)
        for model_id, model in sweep.models.items():
            models.set_limit_group(self._db, model_id, limit_group(model))
        return sweep, snapshots.load_resources(self._db, sweep.manifest)
