"""Opens a meter on a model, real or simulated. Nothing after this point can tell which."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from sweepbench.db import budget, models
from sweepbench.db.journal import Account
from sweepbench.llm.faults import Blocked, Control, Interrupted
from sweepbench.llm.limiter import Permit
from sweepbench.llm.meter import Meter, Reply, Services
from sweepbench.llm.transport import Route, route_to
from sweepbench.simulator.session import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.scene import Scene
from sweepbench.spec.sweep import AgentSpec
from sweepbench.spec.task import Task


class _LeasedMeter(Meter):
    """Asks once more before it sends: the limiter or the budget may have outwaited the lease."""

    def _exchange(self, call: Any, call_id: UUID, permit: Permit, *, reserved: bool) -> Reply:
        try:
            self._control.wait()
        except Interrupted:
            permit.used_tokens = 0
            if reserved:
                budget.refund(self._db, call_id)
            raise
        return super()._exchange(call, call_id, permit, reserved=reserved)


@contextmanager
def open_meter(
    services: Services,
    account: Account,
    model: ModelSpec,
    control: Control,
    *,
    seed: str = "",
    task: Task | None = None,
    scene: Scene | None = None,
    agent: AgentSpec | None = None,
) -> Iterator[Meter]:
    """The keyword arguments are for the simulator alone. A model that is blocked gets paused."""
    try:
        if model.simulated:
            with simulate(model, seed, task, scene, agent) as (base_url, headers):
                yield _LeasedMeter(services, account, model, Route(base_url, headers), control)
        else:
            yield _LeasedMeter(services, account, model, route_to(model), control)
    except Blocked as blocked:
        models.pause(services.db, account.model_id, str(blocked))
        raise
