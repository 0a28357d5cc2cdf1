"""Stores a plan as a sweep, in one transaction. Submitting a name again adds what is missing."""

from dataclasses import dataclass

from sweepbench.agents.first_request import uses_native_tools
from sweepbench.db import budget, models, parents, reuse, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments, snapshots, submission
from sweepbench.db.inputs.snapshots import Manifest
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.db.inputs.submission import PlannedJobs
from sweepbench.db.outcomes import scores
from sweepbench.db.queue import pools
from sweepbench.db.queue.trials import agents_without_trial
from sweepbench.db.reuse import ReuseSource
from sweepbench.db.searches import JobOrder
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import InputError, Problem
from sweepbench.llm.limits.limiter import strictest
from sweepbench.llm.prices import why_no_budget
from sweepbench.scheduler.planning import trials
from sweepbench.scheduler.planning.changes import (
    forbidden_changes,
    frozen_mistakes,
    keep_stored_schemas,
    scorer_definitions,
)
from sweepbench.scheduler.planning.plan import Batch, Mistake, Plan, problems_in
from sweepbench.scheduler.planning.reuse import Reuse, find_reuse
from sweepbench.scheduler.planning.trials import TaskKeys
from sweepbench.search.driver import job_order, restart_searches
from sweepbench.search.registry import policy_of
from sweepbench.settings import Project
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.model import OWN_MODEL, ModelSpec
from sweepbench.spec.roles import ROLES, roles_of
from sweepbench.spec.study import Dataset, Study
from sweepbench.spec.sweep import SweepSpec

# Enough new rows that the planner's statistics no longer describe the table.
_ANALYZE_AFTER_JOBS = 5000


@dataclass(frozen=True)
class Submitted:
    sweep_id: int
    name: str
    added_jobs: int
    is_new: bool
    has_work: bool
    notices: list[str]


def submit(db: Database, plan: Plan, project: Project | None = None) -> Submitted:
    """`project` is the one whose workers will run it, on the local stack."""
    submitted = db.atomically(lambda tx: submit_in(tx, plan, project))
    if submitted.added_jobs > _ANALYZE_AFTER_JOBS:
        # The vacuum lets `status` count the new jobs without reading their rows.
        db.run("VACUUM (ANALYZE, INDEX_CLEANUP OFF) store.cells, store.tasks, store.jobs")
    return submitted


def submit_in(tx: Transaction, plan: Plan, project: Project | None) -> Submitted:
    sweep_id, is_new = submission.create_or_lock(tx, plan.study.spec)
    stored = sweeps.load(tx, sweep_id)
    study, spec = plan.study, plan.study.spec
    manifest = snapshots.store_resources(tx, study.resources)
    tasks = {(dataset.name, t.task_id): t for dataset in study.datasets for t in dataset.tasks}
    task_keys = dict(zip(tasks, snapshots.store_tasks(tx, tasks.values()), strict=True))
    attachments.store_missing(tx, tasks.values())

    notices = list(keep_stored_schemas(tx, stored, plan, manifest))
    mistakes = list(frozen_mistakes(tx, plan))
    # An earlier release began these without a trial, and all their runs must be scored alike.
    exempt = agents_without_trial(tx, sweep_id)
    restarted = None
    if not is_new:
        changes = list(forbidden_changes(tx, stored, plan, manifest, task_keys))
        restarted = trials.restart(tx, stored, plan, task_keys, exempt, has_changed=bool(changes))
        if restarted:
            stored = restarted
            changes = list(forbidden_changes(tx, stored, plan, manifest, task_keys))
        mistakes += changes + _left_out_of_budget(stored, plan)
    problems, reused = problems_in(study, mistakes), find_reuse(tx, plan)
    if reused and stored.reuses not in (None, plan.study.reuse):
        what = f"the sweep already reuses {stored.reuses!r}. Start another with --fresh or --name."
        problems.append(Problem("--reuse", what))
    if problems:
        raise InputError(problems)

    if definitions := scorer_definitions(study):
        scores.declare(tx, sweep_id, definitions)
    for role, model in plan.roles.items():
        model_id = models.upsert(tx, sweep_id, model, needs_tools=False)
        # A judge that `rescore --adopt` has put in the role keeps it.
        sweeps.assign_role(tx, sweep_id, role.name, stored.roles.get(role.name, model_id))
    added, reopened = _store_jobs(tx, stored, plan, task_keys, reused)
    if reused:
        reuse.begin(tx, sweep_id, reused.source.id)
        notices.append(
            f"Up to {reused.runs:,} of {plan.jobs:,} runs will reuse the replies of "
            f"{plan.study.reuse}. Those are no fresh sample."
        )
        notices += reused.notices

    submission.update(tx, sweep_id, *_merged(stored, plan, manifest))
    if study.parent:
        parents.link(tx, sweep_id, study.parent)
    has_new_work = added or reopened or restarted or study.parent
    if has_new_work or policy_of(study) != policy_of(StoredStudy(tx, stored)):
        restart_searches(tx, sweep_id)
    trials.add_candidates(tx, sweep_id, plan, task_keys, exempt)
    sweeps.unpause(tx, sweep_id)
    budget.set_limit(tx, sweep_id, spec.budget_usd)
    has_work = sweeps.lock(tx, sweep_id) == "active"
    if has_work:
        # A derived sweep has no spec file that could leave jobs out.
        names_all = is_new or study.parent
        other_jobs = 0 if names_all else submission.count_jobs(tx, sweep_id) - plan.jobs
        _assign_pool(tx, sweep_id, plan, project, has_other_jobs=other_jobs > 0)
        if other_jobs:
            notices.append(
                f"The sweep also holds {other_jobs:,} jobs that this spec does not name. "
                "Those that are neither finished nor cancelled go on too."
            )
    elif project and not all(model.simulated for model in plan.models):
        # Another project's finished sweep of this name must not pass for this one's results.
        pools.require_same_project(tx, sweep_id, project)
    return Submitted(sweep_id, spec.name, added, is_new, has_work, notices)


def _store_jobs(
    tx: Transaction, stored: StoredSweep, plan: Plan, task_keys: TaskKeys, reused: Reuse | None
) -> tuple[int, int]:
    """How many jobs were added, and how many were reopened."""
    study, spec, sweep_id = plan.study, plan.study.spec, stored.id
    orders = {dataset.name: _job_order(study, dataset, task_keys) for dataset in study.datasets}
    added = reopened = 0
    for model in plan.models:
        model_id = _store_model(tx, sweep_id, model, plan)
        if model_id in stored.models and stored.models[model_id] != model:
            reopened += submission.reopen_unsupported(tx, sweep_id, model_id)
        for cell, batches in plan.cells_of(model).items():
            cell_id, is_empty = submission.add_cell(
                tx, sweep_id, model_id, cell, is_control=plan.is_control(cell)
            )
            planned = _planned_jobs(model, cell.dataset, batches, task_keys)
            if reused:
                reuse.pair(tx, cell_id, _sources(reused, cell, batches, task_keys))
            if not is_empty:
                reopened += submission.reopen_cancelled(
                    tx, sweep_id, cell_id, planned, spec.repeats
                )
            added += submission.add_missing_jobs(
                tx, cell_id, planned, spec.repeats, orders[cell.dataset], is_new=is_empty
            )
    return added, reopened


def _assign_pool(
    tx: Transaction, sweep_id: int, plan: Plan, project: Project | None, *, has_other_jobs: bool
) -> None:
    """Two teams may choose one name for their sweeps, and neither's keys may run the other's."""
    spec = plan.study.spec
    # An ablation has no spec file of its own, which could name a pool.
    is_ablation = plan.study.parent and plan.study.parent.cell
    if not project and is_ablation and (parent_id := parents.parent_id(tx, sweep_id)):
        pools.move(tx, sweep_id, pools.pool_of(tx, parent_id))
        return
    if project:
        owner = pools.project_of(tx, sweep_id)
        old, new = (owner or project).folder, project.folder
    else:
        old = pools.pool_of(tx, sweep_id)
        new = spec.pool or old
    if old != new and has_other_jobs:
        what = (
            f"the sweep {spec.name!r} belongs to {old}, and holds jobs that this spec does not "
            f"name. They would run with the keys of {new}. Give this sweep another --name."
        )
        raise InputError([Problem(plan.study.source, what)])
    if project:
        pools.move_to_project(tx, sweep_id, project)
    else:
        pools.move(tx, sweep_id, new)


def _store_model(tx: Transaction, sweep_id: int, model: ModelSpec, plan: Plan) -> int:
    spec = plan.study.spec
    for other in roles_of(spec).values():
        if models.identity(other) == models.identity(model):
            # They share one row, so it must hold what either of them declares.
            limits = strictest(model.limits, other.limits)
            model = model.model_copy(update={"limits": limits, "price": model.price or other.price})
    needs_tools = any(
        uses_native_tools(batch.agent) and batch.first_request.tool_count
        for batches in plan.cells_of(model).values()
        for batch in batches
    )
    called = model != OWN_MODEL and any(agent.calls_model for agent in spec.agents)
    return models.upsert(tx, sweep_id, model, needs_tools=needs_tools, called=called)


def _job_order(study: Study, dataset: Dataset, task_keys: TaskKeys) -> JobOrder:
    keys = {task.task_id: task_keys[dataset.name, task.task_id] for task in dataset.tasks}
    return job_order(policy_of(study), keys, study.spec.repeats, study.spec.seed)


def _planned_jobs(
    model: ModelSpec, dataset: str, batches: list[Batch], task_keys: TaskKeys
) -> PlannedJobs:
    planned = PlannedJobs()
    for place, batch in enumerate(batches):
        misfits = batch.misfits(model)
        planned.task_keys += [task_keys[dataset, task.task_id] for task in batch.tasks]
        planned.batches += [place] * len(batch.tasks)
        planned.reasons += [misfit.reason if misfit else None for misfit in misfits]
        planned.details += [str(misfit) if misfit else None for misfit in misfits]
    return planned


def _sources(
    reused: Reuse, cell: Cell, batches: list[Batch], task_keys: TaskKeys
) -> list[tuple[int, ReuseSource]]:
    task_ids = (task.task_id for batch in batches for task in batch.tasks)
    return [
        (task_keys[cell.dataset, task_id], source)
        for task_id in task_ids
        if (source := reused.pairs.get((cell, task_id)))
    ]


def _left_out_of_budget(stored: StoredSweep, plan: Plan) -> list[Mistake]:
    """The plan has checked its own models. Those of earlier submits may have work left too."""
    if plan.study.spec.budget_usd is None:
        return []
    named = {model.name for model in (*plan.study.spec.models, *plan.roles.values())}
    earlier = [*stored.spec.models, *(stored.models[id_] for id_ in stored.roles.values())]
    return [
        ("budget_usd", f"{why} It is part of the stored sweep.")
        for model in earlier
        if model.name not in named
        for why in why_no_budget(model)
    ]


def _merged(stored: StoredSweep, plan: Plan, manifest: Manifest) -> tuple[SweepSpec, Manifest]:
    """What an earlier submit named and this one leaves out stays part of the sweep."""
    old, new = stored.spec, plan.study.spec
    update: dict[str, object] = {
        key: tuple({item.name: item for item in getattr(old, key) + getattr(new, key)}.values())
        for key in ("models", "other_models", "agents")
    }
    update |= {r.spec_key: plan.roles.get(r) or getattr(old, r.spec_key) for r in ROLES}
    update["not_secret"] = tuple(dict.fromkeys(old.not_secret + new.not_secret))
    update["axes"] = {
        name: tuple({v.label: v for v in old.axes.get(name, ()) + new.axes.get(name, ())}.values())
        for name in old.axes | new.axes
    }
    return new.model_copy(update=update), Manifest(
        domains=stored.manifest["domains"] | manifest["domains"],
        code=stored.manifest["code"] | manifest["code"],
        distractors=manifest["distractors"] or stored.manifest["distractors"],
    )
