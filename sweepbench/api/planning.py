"""Reads a spec and estimates it, for the API and for `sweepbench plan`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from sweepbench.agents.provenance import replay_notices
from sweepbench.api.calling import Spec, session, with_keywords_of
from sweepbench.db.models import seconds_per_call
from sweepbench.db.reuse import find_sweep
from sweepbench.errors import SweepbenchError
from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.local.connect import connect, has_database
from sweepbench.options import Overrides, SweepOptions
from sweepbench.scheduler.planning.contexts import with_served_contexts
from sweepbench.scheduler.planning.estimate import Estimate, Latencies, estimate
from sweepbench.scheduler.planning.plan import Plan, make_plan, missing_keys
from sweepbench.scheduler.planning.reuse import find_reuse
from sweepbench.scheduler.planning.sizes import Sizes, measured_sizes
from sweepbench.spec.study import Study
from sweepbench.spec.sweep import SweepSpec


@dataclass(frozen=True)
class Preview:
    spec: SweepSpec
    estimate: Estimate
    # The estimate's notices, and any API keys that are not set here.
    warnings: list[str]


@with_keywords_of(SweepOptions)
def plan(spec: Spec, options: SweepOptions) -> Estimate:
    """Validate a spec and estimate its jobs, cost and time. Calls no model, needs no server."""
    with session():
        preview = plan_sweep(spec, options)
    return replace(preview.estimate, notices=preview.warnings)


def plan_sweep(spec: Spec, options: SweepOptions) -> Preview:
    planned = make_plan(with_served_contexts(read_study(spec, options)))
    reused = None
    if options.reuse is not None:
        with connect() as connected:
            reused = find_reuse(connected.db, planned)
    latencies, sizes, notices = _measured_before(planned)
    notices = [*planned.notices, *notices, *(reused.notices if reused else ())]
    estimated = replace(estimate(planned, options.slots, reused, latencies, sizes), notices=notices)
    warnings = [*notices, *map(str, missing_keys(planned))]
    return Preview(planned.study.spec, estimated, warnings)


def read_study(spec: Spec, overrides: Overrides) -> Study:
    if isinstance(spec, Mapping):
        return study_from_mapping(spec, Path.cwd(), overrides)
    return load_study(os.fspath(spec), overrides)


def _measured_before(plan: Plan) -> tuple[Latencies, Sizes, list[str]]:
    """The models' speed, the agents' size, and notices of what would be paid for again.

    All are empty without a database.
    """
    spec = plan.study.spec
    real = [m for m in (*spec.models, *plan.roles.values()) if not m.simulated]
    try:
        if not ((real or any(agent.is_own for agent in spec.agents)) and has_database()):
            return {}, {}, []
        with connect() as connected:
            db = connected.db
            found = {model.name: seconds_per_call(db, model) for model in real}
            sizes = measured_sizes(db, plan)
            sweep_id = find_sweep(db, spec.name)
            notices = replay_notices(db, sweep_id) if sweep_id else []
    except (DBAPIError, SweepbenchError):
        return {}, {}, []
    return {name: each for name, each in found.items() if each is not None}, sizes, notices
