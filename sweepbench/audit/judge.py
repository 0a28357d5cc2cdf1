"""The spec's judge, for an audit: the fleet's limits and the budget hold, but nothing is stored."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from sweepbench.audit.study import Judge
from sweepbench.broker import redis_client
from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.llm.faults import Blocked, Interrupted
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter
from sweepbench.llm.prices import why_no_budget
from sweepbench.llm.retries import Watch
from sweepbench.records.runs import Answer, Judgement
from sweepbench.scorers.judge import FormSearch, judge
from sweepbench.settings import Servers, Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.worker.meters import SimulatorInput, open_route
from sweepbench.worker.outage_wait import OutageWait


@contextmanager
def open_judge(servers: Servers, model: ModelSpec, budget_usd: float | None) -> Iterator[Judge]:
    with (
        closing(Database(servers.database_url, connections=2)) as db,
        redis_client(servers.redis_url) as redis,
    ):
        # No heartbeat renews its places, so each is held for as long as a call may take.
        limiter = Limiter(redis, hold_seconds=model.timeout_seconds)
        limiter.fleet_limits = models.strictest_limits(db)
        retry_seconds = Timing.from_environment().retry_seconds
        budget, form_search = MemoryBudget(budget_usd), FormSearch()
        unbounded = budget_usd is not None and " ".join(why_no_budget(model))
        stop = _StopAtExit()

        @contextmanager
        def open_meter(
            spec: ModelSpec, task: Task | None = None, watch: Watch | None = None
        ) -> Iterator[Meter]:
            with open_route(spec, SimulatorInput(task.task_id if task else "", task)) as route:
                ledger = MemoryLedger(budget)
                yield Meter(
                    spec, route, ledger, limiter, stop, retry_seconds=retry_seconds, watch=watch
                )

        outages = OutageWait(model, stop, retry_seconds, open_meter)

        def ask_once(task: Task, answer: Answer, watch: Watch | None) -> Judgement:
            with open_meter(model, task, watch) as meter:
                return judge(task, answer, meter, form_search)

        def ask(task: Task, answer: Answer) -> Judgement:
            if unbounded:
                return Judgement(error=unbounded)
            try:
                return outages.see_through(partial(ask_once, task, answer))
            except Blocked as blocked:
                raise SweepbenchError(f"The judge {model.name} cannot be used: {blocked}") from None

        with closing(stop):
            yield ask


class _StopAtExit:
    """Ends the waits of the threads that are still asking, as after a Ctrl-C."""

    def __init__(self) -> None:
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def wait(self, seconds: float = 0) -> None:
        if self._closed.wait(seconds):
            raise Interrupted("the audit was stopped")
