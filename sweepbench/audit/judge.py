"""The spec's judge, for an audit: the fleet's limits and the budget hold, but nothing is stored."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal

from sweepbench.audit.study import Judge
from sweepbench.broker import redis_client
from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.db.journal import Account, Entry
from sweepbench.errors import SweepbenchError
from sweepbench.llm import prices
from sweepbench.llm.completion import Usage
from sweepbench.llm.faults import Blocked, Fault
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter, Reply, Services
from sweepbench.llm.model import MeteredModel
from sweepbench.llm.request import Request
from sweepbench.runs import Answer, Judgement
from sweepbench.scoring.judge import judge
from sweepbench.settings import Servers, Timing
from sweepbench.spec.model import ModelSpec, Price
from sweepbench.spec.task import Task
from sweepbench.worker.meters import SimulatorInput, open_route

# An audit is no sweep, and no row has these ids.
_NO_ACCOUNT = Account(sweep_id=0, model_id=0, role="judge")


@contextmanager
def open_judge(servers: Servers, model: ModelSpec, budget_usd: float | None) -> Iterator[Judge]:
    with (
        closing(Database(servers.database_url, connections=2)) as db,
        redis_client(servers.redis_url) as redis,
    ):
        # No heartbeat renews its places, so each is held for as long as a call may take.
        limiter = Limiter(redis, hold_seconds=model.timeout_seconds)
        limiter.fleet_limits = models.strictest_limits(db)
        services = Services(db, limiter, Timing.from_environment().retry_seconds)
        budget = None if budget_usd is None else _Budget(model, budget_usd)
        # As the meter sees it the model is free, or it would look for a sweep to charge.
        uncharged = model.model_copy(update={"price": Price(input=0, output=0)})

        def ask(task: Task, answer: Answer) -> Judgement:
            try:
                with open_route(model, SimulatorInput(task.task_id, task)) as route:
                    meter = _UnjournalledMeter(
                        services, _NO_ACCOUNT, uncharged, route, _NeverStop()
                    )
                    caller = _Charging(meter, budget) if budget else None
                    return judge(task, answer, MeteredModel.over(meter, caller))
            except Blocked as blocked:
                raise SweepbenchError(f"The judge {model.name} cannot be used: {blocked}") from None

        yield ask


class _UnjournalledMeter(Meter):
    def record(self, entry: Entry) -> None:
        pass


class _NeverStop:
    def wait(self, seconds: float = 0) -> None:
        time.sleep(seconds)


class _Budget:
    """Calls take turns, so that each knows what those before it cost."""

    def __init__(self, model: ModelSpec, limit_usd: float) -> None:
        self._model = model
        self._left = Decimal(repr(limit_usd))
        self._turn = threading.Lock()

    def spend_on(self, meter: Meter, request: Request) -> Reply:
        with self._turn:
            bound = prices.upper_bound(self._model, request.most_tokens)
            if bound is None or bound > self._left:
                raise Fault("The next call might go over budget_usd. Raise it in the spec.")
            # A call that fails, or whose cost is not known, stays charged at its bound.
            self._left -= bound
            reply = meter.call(request)
            entry = reply.entry
            usage = Usage(entry.input_tokens, entry.output_tokens, entry.cached_tokens)
            if (cost := prices.cost_of(self._model, usage)) is not None:
                self._left += bound - cost
            return reply


@dataclass(frozen=True)
class _Charging:
    meter: Meter
    budget: _Budget

    def call(self, request: Request) -> Reply:
        return self.budget.spend_on(self.meter, request)
