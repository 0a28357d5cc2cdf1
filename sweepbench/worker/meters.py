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
from sweepbench.llm.meter import Meter
from sweepbench.llm.transport import Route, route_to
from sweepbench.scorers.judging.judge import FormSearch, JudgeForm
from sweepbench.simulator.provider import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.worker.leases import Lease
from sweepbench.worker.outages import Health, OutageWatch, with_one_retry

# `simulate`, with the part that it is to play if the model is a simulated one.
Simulation = Callable[[ModelSpec], AbstractContextManager[tuple[str, dict[str, str]]]]


@contextmanager
def open_route(model: ModelSpec, simulation: Simulation) -> Iterator[Route]:
    if model.simulated:
        with simulation(model) as address:
            yield Route(*address)
    else:
        yield route_to(model)


@dataclass(frozen=True)
class Meters:
    """What all the meters of one process share."""

    db: Database
    limiter: Limiter
    retry_seconds: float
    pool: str
    # Both are by the model's id. A judge's form never changes once it is stored.
    _health: dict[int, Health] = field(default_factory=dict)
    _judge_forms: dict[int, JudgeForm | None] = field(default_factory=dict)

    @contextmanager
    def open(
        self, account: Account, model: ModelSpec, lease: Lease, simulation: Simulation = simulate
    ) -> Iterator[Meter]:
        """A model that turns out to be blocked is paused for the whole pool."""
        is_probe = account.role == "probe"

        def pause(blocked: Blocked) -> None:
            models.pause(self.db, account.model_id, self.pool, str(blocked))

        with ExitStack() as stack:
            try:
                route = stack.enter_context(open_route(model, simulation))
            except Blocked as blocked:
                pause(blocked)
                raise
            yield Meter(
                model,
                route,
                PostgresLedger(self.db, account),
                self.limiter,
                lease,
                retry_seconds=self.retry_seconds,
                watch=None if is_probe or model.simulated else self._watch(account, model, lease),
                # Whoever sends a test decides what its refusal means.
                on_blocked=None if is_probe else pause,
                replays_failures=account.role == "agent",
                is_probe=is_probe,
            )

    def form_search(self, judge_id: int) -> FormSearch:
        """Begins with the form that is stored for this judge, and stores the one that it finds."""
        forms = self._judge_forms
        forms[judge_id] = forms.get(judge_id) or models.judge_form(self.db, judge_id)
        return FormSearch(forms[judge_id], partial(models.store_judge_form, self.db, judge_id))

    def _watch(self, account: Account, model: ModelSpec, lease: Lease) -> OutageWatch:
        """A job leaves its worker during an outage, since the scheduler will start it again."""
        assert isinstance(lease.claim, Claim)
        probe = Account(sweep_id=account.sweep_id, model_id=account.model_id, role="probe")
        return OutageWatch(
            self.db,
            lease.claim,
            account.model_id,
            model,
            self._health.setdefault(account.model_id, Health()),
            lease,
            self.retry_seconds,
            open_test_meter=lambda: self.open(probe, with_one_retry(model), lease),
        )
