"""Sets `improve` up and runs it, for the API and for the command."""

import os
import shlex
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sweepbench.api.calling import Spec, log, session, with_keywords_of
from sweepbench.api.planning import read_study
from sweepbench.db import improvements
from sweepbench.db.queue import pools
from sweepbench.errors import SweepbenchError
from sweepbench.loading.from_options import read_model_option
from sweepbench.loading.load import read_model, read_spec, with_models_given
from sweepbench.local.connect import Connected, connect
from sweepbench.local.project import local_project, pool_request
from sweepbench.options import DEFAULT_MAX_RUNS, SweepOptions
from sweepbench.records.improvement import Improvement
from sweepbench.render.improving.files import write_files
from sweepbench.render.improving.sentences import describe_candidate, describe_plan
from sweepbench.render.status import needs_attention, watch
from sweepbench.scheduler.improving.experiment import Experiment, derived_study, is_under_load
from sweepbench.scheduler.improving.fleet import FleetRunner
from sweepbench.scheduler.improving.texts import texts_in_spec
from sweepbench.scheduler.planning.contexts import with_served_contexts
from sweepbench.scheduler.planning.plan import Plan, make_plan
from sweepbench.scheduler.planning.simulated_roles import refuse_simulated_roles
from sweepbench.search.improve.design import design_of
from sweepbench.search.improve.proposing import editable
from sweepbench.spec.roles import roles_of
from sweepbench.system.extras import GEPA

Tell = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class ImproveOptions(SweepOptions):
    proposer: str | Mapping[str, Any]
    edit: str | Sequence[str] = "system_prompt"
    max_runs: int = DEFAULT_MAX_RUNS
    budget_usd: float | None = None
    out: str | os.PathLike[str] | None = None


@with_keywords_of(ImproveOptions)
def improve(spec: Spec, options: ImproveOptions) -> Improvement:
    """Search for better texts, and test the best on other tasks. Files go only to `out`."""
    with session():
        found = run_improvement(spec, options, log.info)
        if options.out is not None and found.test:
            write_improvement(found, spec, options)
        return found


def run_improvement(
    spec: Spec,
    options: ImproveOptions,
    tell: Tell,
    before_spending: Callable[[Experiment, Connected], None] = lambda *_: None,
) -> Improvement:
    GEPA.require()
    from sweepbench.search.improve import procedure

    project, tell = local_project(), cache(tell)
    experiment, plan = _experiment(spec, options, tell, needs_keys=project is not None)
    study, design, name = experiment.study, experiment.design, experiment.study.spec.name
    with connect() as connected:
        db, record = connected.db, Improvement(sweep=name)
        refuse_simulated_roles(db, plan, options)
        if (sweep_id := improvements.id_of(db, name)) is not None:
            record = improvements.load(db, sweep_id) or record
            if project:
                pools.require_same_project(db, sweep_id, project)
        earlier = record.earlier_tests
        if record.finalist is None:
            wordings = experiment.test_wordings
            earlier = db.atomically(lambda tx: improvements.earlier_tests(tx, name, wordings))
            design_of(
                study.datasets, design.seed, options.max_runs, design.has_control, len(earlier)
            )
        if record.verdict == "incomplete":
            for line in describe_plan(experiment, earlier):
                tell(line)
            if options.fresh and study.parent:
                resume = f"--name {shlex.quote(study.parent.name)}"
                tell(f"If it is stopped, go on with `{resume}` in place of --fresh.")
            before_spending(experiment, connected)
        else:
            tell(f"These are the stored results of {name}. Use --fresh to search again.")
        with connect(pool_request(options.workers, options.concurrency)) as fleet:

            def wait(sweep_id: int) -> list[str]:
                return needs_attention(deque(watch(db, sweep_id, fleet.logs, tell), 1)[0])

            runner = FleetRunner(
                db, experiment, record, project, wait, lambda r: _progress(r, tell), tell
            )
            try:
                return procedure.improve(runner, design, record, experiment.edit)
            except KeyboardInterrupt:
                if (sweep_id := runner.sweep_id) is not None:
                    improvements.pause(db, sweep_id)
                tell(f"Interrupted: {name} is paused. The same command goes on from here.")
                raise


def write_improvement(found: Improvement, spec: Spec, options: ImproveOptions) -> Path:
    written, folder = read_spec(spec)
    out = Path(options.out) if options.out else None
    return write_files(found, with_models_given(written, options), folder, out)


def _experiment(
    spec: Spec, options: ImproveOptions, tell: Tell, *, needs_keys: bool
) -> tuple[Experiment, Plan]:
    if options.budget_usd is not None and not 0 <= options.budget_usd < float("inf"):
        raise SweepbenchError(f"--budget-usd is {options.budget_usd}. Give an amount from 0 up.")
    if options.out is not None and Path(options.out).is_file():
        raise SweepbenchError(f"--out: {options.out} is a file. Name a folder.")
    study = with_served_contexts(read_study(spec, options))
    given = {"budget_usd": options.budget_usd, "pool": options.pool}
    settings = {key: value for key, value in given.items() if value is not None}
    study = replace(study, spec=study.spec.model_copy(update=settings))
    if isinstance(options.proposer, str):
        known = (*study.spec.models, *study.spec.other_models, *roles_of(study.spec).values())
        proposer = read_model_option("--proposer", options.proposer, known)
    else:
        proposer = read_model(options.proposer, "proposer")
    edit = [options.edit] if isinstance(options.edit, str) else list(options.edit)
    study = derived_study(study, proposer, edit, options.max_runs)
    plan = make_plan(study, needs_keys=needs_keys)
    for notice in plan.notices:
        tell(f"Warning: {notice}")
    # Which tools a user's own agent has is known only once it has run.
    is_own = study.spec.agents[0].is_own
    if known_now := [each for each in edit if not (is_own and each.partition(".")[0] == "tools")]:
        editable(texts_in_spec(study), known_now)
    design = design_of(study.datasets, study.spec.seed, options.max_runs, is_under_load(plan))
    return Experiment(study, design, edit), plan


def _progress(record: Improvement, tell: Tell) -> None:
    for each in record.candidates:
        tell(f"Candidate {each.number}, {each.edited}: {describe_candidate(each)}.")
    if record.finalist:
        tell(f"The finalist is candidate {record.finalist}. It goes to the test.")
