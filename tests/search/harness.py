"""Plays a goal over the real tables and dispatch, with each job's outcome set directly."""

import random
from types import SimpleNamespace

from sweepbench.db.connection import Transaction
from sweepbench.db.queue import dispatch
from sweepbench.db.queue.progress import read_progress
from sweepbench.loading.load import load_study
from sweepbench.render.reporting.findings import find_findings
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.search.driver import advance_sweeps
from tests.support.provider import write_sweep

SIMULATED = SimpleNamespace(model=lambda name="a": {"name": name, "provider": "sim"})
SEARCH = {"goal": {"breaking_point": 0.6}, "domain_counts": [1, 2, 3, 5, 8]}


def race(*names):
    return {"goal": "best", "models": [SIMULATED.model(name) for name in names]}


def falls_at(count):
    return lambda run: "passed" if run.domain_count < count else "failed"


def by_model(**outcomes):
    return lambda run: outcomes[run.model]


class Sweep:
    def __init__(self, db, folder, name="s"):
        self.db, self.folder, self.name = db, folder, name

    def plan(self, **spec):
        spec = {"name": self.name, "tasks": 30, "repeats": 2} | spec
        return make_plan(load_study(write_sweep(self.folder, SIMULATED, **spec)))

    def submit(self, **spec):
        self.id = submit(self.db, self.plan(**spec)).sweep_id

    def step(self, outcome, most=1000):
        """One tick, after which up to `most` jobs of each model end. Returns how many did."""
        with self.db.engine.connect() as connection:
            tx = Transaction(connection)
            advance_sweeps(tx)
            queues = [q for q in dispatch.read_model_queues(tx) if q.state != "paused"]
            for queue in queues:
                dispatch.queue_pending(tx, queue.model_id, 1000)
        queued = self.db.run(
            """
            SELECT j.id, t.task_id, j.repeat, c.*
            FROM store.jobs j JOIN store.named_cells c USING (cell_id)
            JOIN store.tasks t ON t.key = j.task_key WHERE j.state = 'queued'
            """
        )
        ending = random.Random(len(queued)).sample(queued, min(most, len(queued)))
        self.db.run(
            """
            UPDATE store.jobs j SET state = new.state, reason = 'any'
            FROM unnest(%(ids)s::bigint[], %(states)s::text[]) AS new (id, state)
            WHERE j.id = new.id
            """,
            ids=[run.id for run in ending],
            states=[outcome(run) for run in ending],
        )
        return len(ending)

    def play(self, outcome, most=1000):
        while self.step(outcome, most):
            pass

    def run(self, outcome, **spec):
        self.submit(**spec)
        self.play(outcome)
        assert self.progress.state == "finished"

    @property
    def progress(self):
        return read_progress(self.db, self.id)

    def rows(self, view, columns, order="1"):
        statement = f"SELECT {columns} FROM {view} WHERE sweep = %(name)s ORDER BY {order}"
        return [tuple(row) for row in self.db.run(statement, name=self.name)]

    @property
    def point(self):
        [row] = self.rows("breaking_points", "holds_at, breaks_at, breaks_from, breaks_to")
        return row

    @property
    def standings(self):
        return dict(self.rows("standings", "model, standing"))

    @property
    def findings(self):
        [findings] = find_findings(describe_sweep(self.db, self.name)).values()
        return [str(finding) for finding in findings]
