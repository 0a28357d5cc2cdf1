"""Gives a sweep work, and sees to it that its pool has workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sweepbench.agents.provenance import resume_notices
from sweepbench.credentials.keys import read_key
from sweepbench.db import sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.queue import pools
from sweepbench.local.connect import Connected, connect
from sweepbench.local.project import local_project, pool_request
from sweepbench.options import SweepOptions
from sweepbench.scheduler.planning.contexts import with_served_contexts
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.simulated_roles import refuse_simulated_roles
from sweepbench.scheduler.planning.submit import Submitted, submit
from sweepbench.spec.study import Study

_NO_NAMED_POOLS = "On the local stack a sweep runs on its own project's workers, not in {!r}."


@dataclass(frozen=True)
class Launched:
    connected: Connected
    submitted: Submitted
    notices: list[str]


@contextmanager
def launch(study: Study, options: SweepOptions, *, keep: bool = False) -> Iterator[Launched]:
    """With `keep`, the local stack stays up after the block, unless the sweep had nothing to do."""
    if options.pool:
        study = replace(study, spec=study.spec.model_copy(update={"pool": options.pool}))
    project, request = local_project(), pool_request(options.workers, options.concurrency)
    plan = make_plan(with_served_contexts(study), needs_keys=project is not None)
    with connect() as connected:
        if not study.parent:
            refuse_simulated_roles(connected.db, plan, options)
        # Submit before starting workers, since a refused or finished sweep needs none.
        submitted = submit(connected.db, plan, project)
        notices = [*plan.notices, *submitted.notices]
        if not submitted.has_work:
            yield Launched(connected, submitted, notices)
            return
        notices += resume_notices(connected.db, submitted.sweep_id)
        if project and study.spec.pool:
            notices.append(_NO_NAMED_POOLS.format(study.spec.pool))
        with connect(request, keep=keep) as with_workers:
            yield Launched(with_workers, submitted, notices)


def continue_sweep(
    db: Database, sweep_id: int, reopen: Callable[[Transaction], bool], pool: str | None = None
) -> list[str]:
    """Reopen a stored sweep's work, and return notes. `reopen` says whether there was any.

    The local stack then keeps this project's workers on it. On a shared fleet it stays in its
    pool, unless `pool` names another.
    """
    project = local_project()

    def reopen_and_move(tx: Transaction) -> bool:
        if (has_work := reopen(tx)) and project:
            pools.move_to_project(tx, sweep_id, project)
        elif has_work and pool:
            pools.move(tx, sweep_id, pool)
        return has_work

    if not db.atomically(reopen_and_move) or project is None:
        return []
    notes = [_NO_NAMED_POOLS.format(pool)] if pool else []
    variables = {name for m in sweeps.load(db, sweep_id).models.values() for name in m.variables}
    if missing := sorted(name for name in variables if read_key(name) is None):
        notes.append(f"Whatever needs {' or '.join(missing)} will stop, since that is not set.")
    with connect(pool_request(), keep=True) as connected:
        kept = f"The local stack runs until `sweepbench down`. Flower: {connected.flower_url}"
    return [*notes, kept]


def pool_for_more_work(db: Database, sweep_id: int) -> str | None:
    """The shared fleet's pool for calls to this sweep's models. None on the local stack.

    There they are made with this command's keys, so it must be of the sweep's own project.
    """
    if (project := local_project()) is None:
        return pools.pool_of(db, sweep_id)
    pools.require_same_project(db, sweep_id, project)
    return None
