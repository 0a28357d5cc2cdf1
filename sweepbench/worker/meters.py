"""Opens a meter on a model, real or simulated. The meter treats both alike."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.db.journal import Account
from sweepbench.llm.faults import Blocked, StopSignal
from sweepbench.llm.ledger import PostgresLedger
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter, Reply
from sweepbench.llm.request import Request
from sweepbench.llm.transport import Route, route_to
from sweepbench.simulator.session import simulate
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class MeterServices:
    """What all the meters of one process share."""

    db: Database
    limiter: Limiter
    retry_seconds: float


@dataclass(frozen=True)
class SimulatorInput:
    """What the simulator needs to play its part. Without a task it answers a probe."""

    seed: str = ""
    task: Task | None = None
    # These two are for an agent's model, and not for a judge.
    domain_set: DomainSet | None = None
    agent: AgentSpec | None = None


@contextmanager
def open_route(model: ModelSpec, simulator_input: SimulatorInput) -> Iterator[Route]:
    if not model.simulated:
        yield route_to(model)
        return
    with simulate(
        model,
        simulator_input.seed,
        simulator_input.task,
        simulator_input.domain_set,
        simulator_input.agent,
    ) as (base_url, headers):
        yield Route(base_url, headers)


@contextmanager
def open_meter(
    services: MeterServices,
    account: Account,
    model: ModelSpec,
    stop_signal: StopSignal,
    simulator_input: SimulatorInput,
    *,
    pause_if_blocked: bool = True,
) -> Iterator[Meter]:
    """By default, a model that turns out to be blocked is paused for the whole fleet."""

    def pause(blocked: Blocked) -> None:
        if pause_if_blocked:
            models.pause(services.db, account.model_id, str(blocked))

    with ExitStack() as stack:
        try:
            route = stack.enter_context(open_route(model, simulator_input))
        except Blocked as blocked:
            pause(blocked)
            raise
        ledger = PostgresLedger(services.db, account)
        meter = _PausingMeter(
            model,
            route,
            ledger,
            services.limiter,
            stop_signal,
            retry_seconds=services.retry_seconds,
        )
        meter.pause = pause
        yield meter


class _PausingMeter(Meter):
    """A job may have several meters open, and only the one whose call was blocked must pause."""

    pause: Callable[[Blocked], None]

    def call(self, request: Request) -> Reply:
        try:
            return super().call(request)
        except Blocked as blocked:
            self.pause(blocked)
            raise
