"""Opens a meter on a model, real or simulated. Nothing after this point can tell which."""

from collections.abc import Iterator
from contextlib import contextmanager

from sweepbench.db import models
from sweepbench.db.journal import Account
from sweepbench.llm.faults import Blocked, Control
from sweepbench.llm.meter import Meter, Services
from sweepbench.llm.transport import Route, route_to
from sweepbench.simulator.session import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.scene import Scene
from sweepbench.spec.sweep import AgentSpec
from sweepbench.spec.task import Task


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
                yield Meter(services, account, model, Route(base_url, headers), control)
        else:
            yield Meter(services, account, model, route_to(model), control)
    except Blocked as blocked:
        models.pause(services.db, account.model_id, str(blocked))
        raise
