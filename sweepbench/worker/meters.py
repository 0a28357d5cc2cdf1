"""Opens a meter on a model, real or simulated. The meter treats both alike."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from sweepbench.db import models
from sweepbench.db.connection import Database
from sweepbench.db.journal import Account
from sweepbench.db.queue.jobs import Claim
from sweepbench.llm.faults import Blocked
from sweepbench.llm.ledger import PostgresLedger
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.meter import Meter, Reply
from sweepbench.llm.transport import Route, route_to
from sweepbench.protocols.request import Request
from sweepbench.scorers.judging.judge import FormSearch, JudgeForm
from sweepbench.simulator.provider import simulate
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.faults import FaultPlan
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from sweepbench.worker.leases import Lease
from sweepbench.worker.outages import Health, OutageWatch, with_one_retry


@dataclass(frozen=True)
class MeterServices:
    """What all the meters of one process share."""

    db: Database
    limiter: Limiter
    retry_seconds: float
    pool: str
    # Both are by the model's id. A judge's form never changes once it is stored.
    health: dict[int, Health] = field(default_factory=dict)
    judge_forms: dict[int, JudgeForm | None] = field(default_factory=dict)


@dataclass(frozen=True)
class SimulatorInput:
    """What the simulator needs to play its part. Without a task it answers a probe."""

    seed: str = ""
    task: Task | None = None
    # These two are for an agent's model, and not for a judge.
    domain_set: DomainSet | None = None
    agent: AgentSpec | None = None
    plays_user: bool = False
    # For a proposer: the model that is being improved.
    proposes_for: ModelSpec | None = None
    faults: FaultPlan | None = None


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
        plays_user=simulator_input.plays_user,
        proposes_for=simulator_input.proposes_for,
        faults=simulator_input.faults,
    ) as (base_url, headers):
        yield Route(base_url, headers)


@contextmanager
def open_meter(
    services: MeterServices,
    account: Account,
    model: ModelSpec,
    lease: Lease,
    simulator_input: SimulatorInput,
) -> Iterator[Meter]:
    """A model that turns out to be blocked is paused for the whole pool."""

    def pause(blocked: Blocked) -> None:
        models.pause(services.db, account.model_id, services.pool, str(blocked))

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
            lease,
            retry_seconds=services.retry_seconds,
            watch=_watch(services, account, model, lease),
            replays_failures=account.role == "agent",
            is_probe=account.role == "probe",
        )
        meter.pause = pause
        yield meter


def judge_form_search(services: MeterServices, model_id: int) -> FormSearch:
    """Begins with the form that is stored for this judge, and stores the one that it finds."""
    db, forms = services.db, services.judge_forms
    forms[model_id] = forms.get(model_id) or models.judge_form(db, model_id)
    return FormSearch(forms[model_id], partial(models.store_judge_form, db, model_id))


def _watch(
    services: MeterServices, account: Account, model: ModelSpec, lease: Lease
) -> OutageWatch | None:
    """A job leaves its worker during an outage, since the scheduler will start it again."""
    if account.role == "probe" or model.simulated or not isinstance(lease.claim, Claim):
        return None

    def open_test_meter() -> AbstractContextManager[Meter]:
        probe = Account(sweep_id=account.sweep_id, model_id=account.model_id, role="probe")
        return open_meter(services, probe, with_one_retry(model), lease, SimulatorInput())

    health = services.health.setdefault(account.model_id, Health())
    return OutageWatch(
        services.db,
        lease.claim,
        account.model_id,
        model,
        health,
        lease,
        services.retry_seconds,
        open_test_meter,
    )


class _PausingMeter(Meter):
    """A job may have several meters open, and only the one whose call was blocked must pause."""

    pause: Callable[[Blocked], None]

    def call(self, request: Request) -> Reply:
        if request.embeds and isinstance(self._watch, OutageWatch):
            self._watch.may_embed = True
        try:
            return super().call(request)
        except Blocked as blocked:
            # Whoever sends a test decides what its refusal means.
            if not self._is_probe:
                self.pause(blocked)
            raise
