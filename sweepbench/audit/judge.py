"""The spec's judge, for an audit: the fleet's limits and the budget hold, but nothing is stored."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from sweepbench.broker import redis_client
from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.llm.faults import Blocked, Fault, Interrupted
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter
from sweepbench.llm.prices import why_no_budget
from sweepbench.records.runs import Run, Score, judge_error
from sweepbench.scorers.judging.judge import FormSearch, Judge
from sweepbench.scorers.scorer import Scorer
from sweepbench.settings import Servers, Timing
from sweepbench.simulator.provider import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.worker import outages
from sweepbench.worker.meters import open_route

log = logging.getLogger(__name__)


@contextmanager
def open_judge(servers: Servers, model: ModelSpec, budget_usd: float | None) -> Iterator[Scorer]:
    if budget_usd is not None and (why := " ".join(why_no_budget(model))):
        yield lambda task, run: [Score.no_verdict(why)]
        return
    with (
        closing(Database(servers.database_url, connections=2)) as db,
        redis_client(servers.redis_url) as redis,
    ):
        # No heartbeat renews its places, so each is held for as long as a call may take.
        limiter = Limiter(redis, hold_seconds=model.timeout_seconds)
        limiter.fleet_limits = models.strictest_limits(db)
        with closing(_AuditJudge(model, limiter, MemoryBudget(budget_usd))) as judge:
            yield judge


class _AuditJudge:
    """An audit has no jobs for the scheduler to start again, so it waits out an outage itself."""

    def __init__(self, model: ModelSpec, limiter: Limiter, budget: MemoryBudget) -> None:
        self._model, self._limiter, self._budget = model, limiter, budget
        self._retry_seconds = Timing.from_environment().retry_seconds
        self._judge = Judge(self._open_meter, FormSearch())
        self._closed, self._testing = threading.Event(), threading.Lock()
        self._outages_ended = 0
        self._blocked: Blocked | None = None

    def __call__(self, task: Task, run: Run) -> list[Score]:
        try:
            for _ in range(outages.MOST_OUTAGES_PER_JOB):
                outages_before = self._outages_ended
                scores = self._judge(task, run)
                if judge_error(scores) is not None and not self._model.simulated:
                    self._wait_until_up()
                if judge_error(scores) is None or self._outages_ended == outages_before:
                    break
        except Blocked as why:
            raise SweepbenchError(f"The judge {self._model.name} cannot be used: {why}") from None
        return scores

    def close(self) -> None:
        """Ends the waits of the threads that are still asking, as after a Ctrl-C."""
        self._closed.set()

    def wait(self, seconds: float = 0) -> None:
        if self._closed.wait(seconds):
            raise Interrupted("the audit was stopped")

    def _wait_until_up(self) -> None:
        with self._testing:
            if self._blocked:
                raise self._blocked
            began = time.monotonic()
            if not (down := self._why_down()):
                return
            log.warning("Waiting for %s to answer again: %s", self._model.name, down)
            while down:
                if (seconds := time.monotonic() - began) > self._model.max_outage_seconds:
                    self._blocked = Blocked(outages.too_long(self._model, down))
                    raise self._blocked
                self.wait(outages.pause_between_tests(seconds, self._retry_seconds))
                down = self._why_down()
            self._outages_ended += 1

    def _why_down(self) -> Fault | None:
        with self._open_meter(None) as meter:
            return outages.why_down(meter)

    @contextmanager
    def _open_meter(self, task: Task | None) -> Iterator[Meter]:
        """Without a task, the meter is for testing whether the judge is up."""
        model = self._model if task else outages.with_one_retry(self._model)
        simulation = partial(simulate, seed=task.task_id if task else "", task=task)
        with open_route(model, simulation) as route:
            ledger = MemoryLedger(self._budget)
            yield Meter(
                model, route, ledger, self._limiter, self, retry_seconds=self._retry_seconds
            )
