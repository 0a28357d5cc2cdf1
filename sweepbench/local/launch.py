"""Submits a study, and sees to it that there are workers to run it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.keys import read_key
from sweepbench.local.connect import Connected, connect, would_start_workers
from sweepbench.local.kept_datasets import with_stored_datasets
from sweepbench.options import SweepOptions
from sweepbench.provenance import resume_notices
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import Submitted, submit
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS
from sweepbench.spec.study import Study

WORKERS_STAY = (
    "Workers were already running, and keep their number and concurrency. "
    "To change those, run `sweepbench down` first."
)
_DEFAULT_SLOTS = (DEFAULT_WORKERS, DEFAULT_CONCURRENCY)


@dataclass(frozen=True)
class Launched:
    connected: Connected
    submitted: Submitted
    notices: list[str]


@contextmanager
def launch(study: Study, options: SweepOptions, *, keep: bool = False) -> Iterator[Launched]:
    """With `keep`, the local stack stays up after the block, unless the sweep had nothing to do."""
    starts_workers = would_start_workers()
    plan = make_plan(study, needs_keys=starts_workers)
    with connect() as connected:
        if (resumed := with_stored_datasets(connected.db, study, options)) is not study:
            plan = make_plan(resumed, needs_keys=starts_workers)
        # Submit before starting workers, since a refused or finished sweep needs none.
        submitted = submit(connected.db, plan)
        if not submitted.has_work:
            yield Launched(connected, submitted, [*plan.notices, *submitted.notices])
            return
        differences = resume_notices(connected.db, submitted.sweep_id)
        with connect(
            workers=options.workers,
            concurrency=options.concurrency,
            key_variables=_key_variables(connected.db, submitted.sweep_id),
            keep=keep,
        ) as with_workers:
            notices = [*plan.notices, *_what_else_runs(connected.db, submitted, starts_workers)]
            notices += [*submitted.notices, *differences]
            asks_for_slots = (options.workers, options.concurrency) != _DEFAULT_SLOTS
            if asks_for_slots and with_workers.logs and not starts_workers:
                notices.append(WORKERS_STAY)
            yield Launched(with_workers, submitted, notices)


def keep_working_on(db: Database, sweep_id: int) -> str:
    """Keep the local stack, if it is in use, running with workers. Returns a note for the user."""
    variables = _key_variables(db, sweep_id)
    missing = [name for name in variables if read_key(name) is None]
    warning = ""
    if missing and would_start_workers():
        warning = f" Whatever needs {' or '.join(missing)} will stop, since that is not set."
    with connect(workers=DEFAULT_WORKERS, key_variables=variables, keep=True) as connected:
        if connected.flower_url is None:
            return ""
        kept = f"The local stack runs until `sweepbench down`. Flower: {connected.flower_url}"
        return f"{warning} {kept}"


def _what_else_runs(db: Database, submitted: Submitted, starts_workers: bool) -> Iterator[str]:
    if submitted.other_jobs:
        yield (
            f"The sweep also holds {submitted.other_jobs:,} jobs that this spec does not name. "
            "Those that are neither finished nor cancelled go on too."
        )
    if starts_workers and (others := set(sweeps.active_names(db)) - {submitted.name}):
        yield f"These unfinished sweeps go on too, unless paused: {', '.join(sorted(others))}."


def _key_variables(db: Database, sweep_id: int) -> tuple[str, ...]:
    """The variables that the sweep's workers need: keys, and those of agents and servers."""
    sweep = sweeps.load(db, sweep_id)
    keys = {model.api_key_env for model in sweep.models.values() if model.api_key_env}
    domains = snapshots.load_resources(db, sweep.manifest).domains.values()
    keys.update(name for domain in domains if domain.mcp for name in domain.mcp.variables)
    return tuple(sorted(keys.union(*(agent.env for agent in sweep.spec.agents))))
