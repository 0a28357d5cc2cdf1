"""The spec's judge, for an audit: the fleet's limits and the budget hold, but nothing is stored."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sweepbench.audit.study import Judge
from sweepbench.broker import redis_client
from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.llm.faults import Blocked
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter
from sweepbench.llm.prices import why_no_budget
from sweepbench.runs import Answer, Judgement
from sweepbench.scoring.judge import FormSearch, judge
from sweepbench.settings import Servers, Timing
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.worker.meters import SimulatorInput, open_route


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

        def ask(task: Task, answer: Answer) -> Judgement:
            if unbounded:
                return Judgement(error=unbounded)
            try:
                with open_route(model, SimulatorInput(task.task_id, task)) as route:
                    ledger = MemoryLedger(budget)
                    meter = Meter(
                        model, route, ledger, limiter, _NeverStop(), retry_seconds=retry_seconds
                    )
                    return judge(task, answer, meter, form_search)
            except Blocked as blocked:
                raise SweepbenchError(f"The judge {model.name} cannot be used: {blocked}") from None

        yield ask


class _NeverStop:
    def wait(self, seconds: float = 0) -> None:
        time.sleep(seconds)
