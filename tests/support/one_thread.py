"""Runs a sweep's probes and jobs in the test's own thread: all but Celery and the scheduler."""

import itertools
import time
from contextlib import closing

import pytest

from sweepbench.db.queue import dispatch, jobs, rescorings
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.review import rescoring
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.settings import Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.worker.job import attempt
from sweepbench.worker.probe import probe_model
from sweepbench.worker.runtime import Runtime
from tests.support.provider import Provider, well_behaved, write_sweep

# No heartbeat runs, so a lease has to outlast a test.
TIMING = Timing(lease_seconds=600, retry_seconds=0.001)
_numbers = itertools.count(1)


class Sweep:
    """One sweep against its own provider."""

    def __init__(self, runtime, provider, folder):
        self.runtime, self.db, self.provider, self.folder = runtime, runtime.db, provider, folder
        self.name = folder.name

    def script(self, *replies, role="agent"):
        """That role's replies, in order and the last ever after, or one function of a request."""
        script = replies[0] if callable(replies[0]) else None
        numbers = itertools.count()

        def answer(request):
            if request.role != role:
                return well_behaved(request)
            if script:
                return script(request)
            return replies[min(next(numbers), len(replies) - 1)] or well_behaved(request)

        self.provider.script = answer

    def submit(self, tasks=1, model=None, **settings):
        # A group of its own, since a later provider may be given the same port.
        own = {"limits": {"group": self.name}}
        settings.setdefault("models", [self.provider.model(**own | (model or {}))])
        spec = write_sweep(self.folder, self.provider, tasks, **settings)
        self.id = submit(self.db, make_plan(load_study(str(spec), Overrides()))).sweep_id

    def probe(self):
        statement = """
            UPDATE store.models SET state = 'queued'
            WHERE sweep_id = %(id)s AND state = 'unprobed' RETURNING id
        """
        return [probe_model(self.runtime, id_) for (id_,) in self.db.run(statement, id=self.id)]

    def queue(self):
        models = self.db.run("SELECT id FROM store.models WHERE sweep_id = %(id)s", id=self.id)
        with self.db.transaction() as tx:
            return [job for (id_,) in models for job in dispatch.queue_pending(tx, id_, 1000)]

    def attempt(self, job_id):
        asking = (self.db, job_id, "test", "default", TIMING.lease_seconds)
        claim = jobs.claim_if_queued(*asking) or rescorings.claim_if_queued(*asking)
        if claim is None:
            return jobs.unqueue(self.db, job_id)
        with self.runtime.leases.holding(claim, time.monotonic()) as lease:
            return attempt(self.runtime, claim, lease)

    def run(self, *args, **settings):
        """Submit, probe, and attempt each job once. Returns each job's outcome and reason."""
        self.submit(*args, **settings)
        self.probe()
        self.attempt_each()
        return [(run.outcome, run.reason) for run in self.rows("runs", "job_id")]

    def attempt_each(self):
        tried = set()
        # The jobs of a user's own agent are queued only as its trials end.
        while queued := self.queue():
            for job_id in tried.intersection(queued):
                jobs.unqueue(self.db, job_id)
            if not (new := [job_id for job_id in queued if job_id not in tried]):
                return
            tried.update(new)
            for job_id in new:
                self.attempt(job_id)

    def rescore(self, name="other", **fields):
        """Start a rescoring and attempt each of its jobs once. Returns its progress."""
        judge = ModelSpec(**self.provider.model(name, **fields))
        with self.db.transaction() as tx:
            _, rescoring_id = rescoring.start(tx, self.id, judge, "default", 16)
            queued = rescorings.queue_pending(tx, rescoring_id, 1000)
        self.probe()
        for job_id in queued:
            self.attempt(job_id)
        return rescorings.read_progress(self.db, rescoring_id)

    def rows(self, view, order="1"):
        statement = f"SELECT * FROM {view} WHERE sweep = %(name)s ORDER BY {order}"
        return self.db.run(statement, name=self.name)

    def calls(self, role="agent"):
        return [call for call in self.rows("model_calls", "received_at") if call.role == role]

    def requests(self, role="agent"):
        return self.provider.seen(role=role)

    def pauses(self):
        """Why each paused model is paused, by its name."""
        statement = """
            SELECT name, pause_reason FROM store.models WHERE sweep_id = %(id)s AND state = 'paused'
        """
        return dict(self.db.run(statement, id=self.id))


@pytest.fixture(scope="module", name="runtime")
def runtime_fixture(session_servers):
    with session_servers.fresh_servers() as servers:
        runtime = Runtime(servers, TIMING, "test", "default", connections=8)
        with closing(runtime.db):
            yield runtime


@pytest.fixture(name="sweep")
def sweep_fixture(runtime, tmp_path):
    with Provider() as provider:
        yield Sweep(runtime, provider, tmp_path / f"sweep-{next(_numbers)}")
