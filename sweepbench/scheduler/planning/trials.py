"""Names the candidates for each agent's trials, and lets a stopped agent be put right."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from sweepbench.agents.own.evidence import kinds_of_trial
from sweepbench.agents.own.tool_names import is_expected, trial_of
from sweepbench.db import searches
from sweepbench.db.connection import Transaction
from sweepbench.db.queue import trials
from sweepbench.db.sweeps import StoredSweep
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.registry import Treatments
from sweepbench.loading.in_place.edits import IN_PLACE
from sweepbench.scheduler.planning.plan import Batch, Plan
from sweepbench.spec.agent import AgentSpec, checks_out_of_reach
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.task import Task

TaskKeys = Mapping[tuple[str, str], int]


def add_candidates(
    tx: Transaction, sweep_id: int, plan: Plan, task_keys: TaskKeys, exempt: Container[str]
) -> None:
    spec = plan.study.spec
    on_trial = {agent.name for agent in spec.agents if agent.is_own and agent.name not in exempt}
    for stored in searches.cells_of(tx, sweep_id) if on_trial else ():
        cell = stored.cell
        if cell.agent not in on_trial or cell not in plan.cells:
            continue
        by_kind: dict[str, list[int]] = defaultdict(list)
        # A tool's name is tried on the tasks that expect a call to it, if there are any.
        expecting: dict[str, list[int]] = defaultdict(list)
        variant = Variant(spec.axes, cell)
        for batch in plan.cells[cell]:
            for task in map(variant.task, _fit_for(batch) or batch.tasks):
                job = Assignment(
                    task, batch.domain_set, batch.agent, spec, plan.study.resources, variant
                )
                treatments, key = Treatments(job), task_keys[cell.dataset, task.task_id]
                for kind in (*kinds_of_trial(batch.agent, task), *treatments.names):
                    by_kind[kind].append(key)
                for name in treatments.named_tools():
                    (expecting if is_expected(name, task) else by_kind)[trial_of(name)].append(key)
        for kind, keys in (by_kind | expecting).items():
            trials.add_candidates(tx, stored.id, kind, keys)


def _fit_for(batch: Batch) -> list[Task]:
    """Less the tasks that end `error` for any agent with `own_tools`, as `plan` has said."""
    agent, domains = batch.agent, batch.domain_set.needed
    return [
        t for t in batch.tasks if not (agent.own_tools and checks_out_of_reach(agent, t, domains))
    ]


def restart(
    tx: Transaction,
    stored: StoredSweep,
    plan: Plan,
    task_keys: TaskKeys,
    exempt: Container[str],
    *,
    has_changed: bool,
) -> StoredSweep | None:
    """Take up any runs that lacked evidence, and return the sweep less what may be replaced.

    A stopped agent's jobs become those that the plan names. If only its trials have been scored,
    it may be changed in any way, and those runs are then made again.
    """
    spec, stopped = plan.study.spec, trials.stopped_agents(tx, stored.id)
    free = {name for name, has_results in stopped.items() if has_changed and not has_results}
    named = {agent.name: agent for agent in spec.agents if agent.name not in exempt}
    agents = {old.name: old.declaring(named.get(old.name, old)) for old in stored.spec.agents}
    declared = {old.name for old in stored.spec.agents if old != agents[old.name]}
    if not (stopped or declared):
        return None
    for name in declared | stopped.keys():
        trials.restart(tx, stored.id, name, scored_too=name in free)
    # A derived sweep has cells that its policy added, and no plan names.
    for old in searches.cells_of(tx, stored.id) if not plan.study.parent else ():
        if old.cell.agent in stopped:
            tasks = (task for batch in plan.cells.get(old.cell, ()) for task in batch.tasks)
            keep = [task_keys[old.cell.dataset, task.task_id] for task in tasks]
            trials.drop_unscored_jobs(tx, old.id, keep, spec.repeats)

    kept = tuple(agent for name, agent in agents.items() if name not in free)
    free_code = code_keys(*(agents[name] for name in free)) - code_keys(*kept)
    code = {key: value for key, value in stored.manifest["code"].items() if key not in free_code}
    return replace(
        stored,
        spec=stored.spec.model_copy(update={"agents": kept}),
        manifest={**stored.manifest, "code": code},
    )


def code_keys(*agents: AgentSpec) -> set[str]:
    """Where a manifest has these agents' code."""
    keys = (agent.factory or agent.files_key for agent in agents)
    return {key + suffix for key in keys for suffix in ("", IN_PLACE)}
