"""Submits a study, and sees to it that there are workers to run it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.local.connect import Connected, connect, would_start_workers
from sweepbench.scheduler.plan import called_models, make_plan
from sweepbench.scheduler.submit import Submitted, submit
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.study import Study


@dataclass(frozen=True)
class Launched:
    connected: Connected
    submitted: Submitted
    notices: list[str]


@contextmanager
def launch(
    study: Study,
    *,
    workers: int | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    keep: bool = False,
) -> Iterator[Launched]:
    """With `keep`, a local stack that has work runs on afterwards."""
    plan = make_plan(study, needs_keys=would_start_workers())
    with connect() as connected:
        # Before any worker starts: a refused or finished sweep needs none.
        submitted = submit(connected.db, plan)
        if not submitted.has_work:
            yield Launched(connected, submitted, plan.notices)
            return
        with connect(
            workers=workers or DEFAULT_WORKERS,
            concurrency=concurrency,
            key_variables=_key_variables(called_models(plan).values()),
            keep=keep,
        ) as with_workers:
            yield Launched(with_workers, submitted, plan.notices)


def keep_working_on(db: Database, sweep_id: int) -> str:
    """Have the local stack, if it is in use, run on with workers. Returns a sentence on that."""
    variables = _key_variables(sweeps.load(db, sweep_id).models.values())
    with connect(workers=DEFAULT_WORKERS, key_variables=variables, keep=True) as connected:
        if connected.flower_url is None:
            return ""
        return f" The local stack runs until `sweepbench down`. Flower: {connected.flower_url}"


def _key_variables(models: Iterable[ModelSpec]) -> tuple[str, ...]:
    return tuple({model.api_key_env for model in models if model.api_key_env})
