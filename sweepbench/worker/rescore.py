"""Asks another judge about a sweep's stored runs. No agent is called."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing
from functools import lru_cache, partial

from sweepbench.db import locks, models, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import snapshots
from sweepbench.db.journal import Account
from sweepbench.db.outcomes import labels, rescoring, results
from sweepbench.db.outcomes.rescoring import JudgedRun
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError
from sweepbench.llm.faults import Blocked, Interrupted
from sweepbench.llm.meter import Meter
from sweepbench.llm.prices import why_no_budget
from sweepbench.llm.retries import Watch
from sweepbench.llm.transport import route_to
from sweepbench.review.labels import apply, outcome_with
from sweepbench.scorers.judge import judge
from sweepbench.settings import DEFAULT_POOL, Servers, Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.worker.meters import SimulatorInput, judge_form_search, open_meter
from sweepbench.worker.outage_wait import OutageWait
from sweepbench.worker.runtime import Runtime

log = logging.getLogger(__name__)


def enrol_judge(db: Database, sweep: StoredSweep, model: ModelSpec) -> int:
    """The judge's id in the sweep. Refuses one that could not be called or kept to the budget."""
    if sweep.spec.budget_usd is not None and (why := " ".join(why_no_budget(model))):
        raise SweepbenchError(why)
    try:
        if not model.simulated:
            route_to(model)
    except Blocked:
        raise SweepbenchError(
            f"{model.name} needs an API key, but {model.api_key_env} is not set. `rescore` calls "
            "the judge from this machine, so export it here or put it in a .env file."
        ) from None
    for model_id, known in sweep.models.items():
        if known.name != model.name:
            continue
        if models.identity(known) != models.identity(model):
            raise SweepbenchError(
                f"The sweep already has a different model named {model.name!r}, and their verdicts "
                "could not be told apart. Give this judge another `name`."
            )
        # The spec governs the models that workers call. Any other takes the settings given here.
        if model_id == sweep.judge_id or any(m.name == known.name for m in sweep.spec.models):
            return model_id
    return db.atomically(partial(_add_judge, sweep.id, model))


def _add_judge(sweep_id: int, model: ModelSpec, tx: Transaction) -> int:
    return models.upsert(tx, sweep_id, model, needs_tools=False, called=False)


class Rescoring:
    """Each verdict is stored as it comes and each reply is journalled, so a rerun pays nothing."""

    def __init__(self, servers: Servers, sweep_id: int, judge_id: int, model: ModelSpec) -> None:
        timing = Timing.from_environment()
        self._runtime = Runtime(servers, timing, "rescore", DEFAULT_POOL, connections=4)
        self._sweep_id, self._judge_id, self._model = sweep_id, judge_id, model
        self._task = lru_cache(maxsize=2048)(partial(snapshots.load_task, self._runtime.db))
        self._stopped = threading.Event()
        self._form_search = judge_form_search(self._runtime.services, judge_id)
        retry_seconds = self._runtime.timing.retry_seconds
        self._outages = OutageWait(model, self, retry_seconds, self._open_test_meter)

    def judge_all(self, concurrency: int, on_progress: Callable[[int, int], None]) -> None:
        """Raises `Interrupted` if the judge is blocked or the budget is used up."""
        self._runtime.start_heartbeat()
        db = self._runtime.db
        with (
            closing(self._runtime),
            locks.lock(db, locks.rescoring_by(self._judge_id)) as turn,
            ThreadPoolExecutor(concurrency) as pool,
        ):
            # A second command with this judge waits, and then finds nothing left to pay for.
            if not turn.try_to_take():
                log.warning("Another rescore is asking this judge. Waiting for it to finish.")
                while not turn.try_to_take():
                    self.wait(0.5)
            runs = rescoring.judged_runs(db, self._sweep_id)
            asked = [
                pool.submit(self._outages.see_through, partial(self._judge, run))
                for run in runs
                if not self._has_verdicts(run)
            ]
            try:
                for done, future in enumerate(as_completed(asked), start=1):
                    future.result()
                    on_progress(done, len(asked))
            finally:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)

    def wait(self, seconds: float = 0) -> None:
        if self._stopped.wait(seconds):
            raise Interrupted("rescoring was stopped")

    def _has_verdicts(self, run: JudgedRun) -> bool:
        return self._judge_id in run.judgements and run.judgements[self._judge_id].error is None

    def _open_test_meter(self, model: ModelSpec) -> AbstractContextManager[Meter]:
        probe = Account(sweep_id=self._sweep_id, model_id=self._judge_id, role="probe")
        services = self._runtime.services
        return open_meter(services, probe, model, self, SimulatorInput(), pause_if_blocked=False)

    def _judge(self, run: JudgedRun, watch: Watch | None) -> None:
        db, task = self._runtime.db, self._task(run.task_key)
        saved = results.load_checked_run(db, run.job_id)
        assert saved is not None
        account = Account(
            sweep_id=self._sweep_id, model_id=self._judge_id, role="judge", job_id=run.job_id
        )
        simulator_input = SimulatorInput(f"{self._model.name} {run.job_id}", task)
        # A bad key on this machine must not pause the model for the fleet.
        with open_meter(
            self._runtime.services,
            account,
            self._model,
            self,
            simulator_input,
            pause_if_blocked=False,
            watch=watch,
        ) as meter:
            judgement = judge(task, saved.answer, meter, self._form_search)
        results.save_judgement(
            db, run.job_id, self._judge_id, judgement, self._runtime.provenance_id
        )


def require_rest(db: Database | Transaction, sweep: StoredSweep) -> None:
    if not rescoring.is_at_rest(db, sweep.id):
        raise SweepbenchError(
            f"{sweep.spec.name} is still running under its present judge. Let it finish, or pause "
            "it, before adopting another."
        )


def adopt(tx: Transaction, sweep: StoredSweep, judge_id: int) -> None:
    sweeps.lock(tx, sweep.id)
    require_rest(tx, sweep)
    runs = rescoring.judged_runs(tx, sweep.id)
    if not all(judge_id in run.judgements for run in runs):
        raise SweepbenchError("More runs have finished meanwhile. Run the same command again.")
    given = {job_id: labels.of_job(tx, job_id) for job_id in labels.labelled_jobs(tx, sweep.id)}
    outcomes = {
        run.job_id: outcome_with(given.get(run.job_id, {}), run.checks, run.judgements[judge_id])
        for run in runs
    }
    rescoring.adopt(tx, sweep.id, judge_id, outcomes)
    # This also records what the new judge alone would have made of each labelled run.
    for job_id in given:
        apply(tx, job_id)
