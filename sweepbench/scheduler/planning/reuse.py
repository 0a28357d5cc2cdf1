"""Pairs a plan's tasks with those of the sweep that it reuses, and foresees what that saves."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, partial

from sweepbench.db import reuse, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import snapshots
from sweepbench.db.reuse import Source
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import domains_of_cell
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.cell import AXES, Cell
from sweepbench.spec.model import ADJUSTABLE, ModelSpec
from sweepbench.spec.record import fingerprint
from sweepbench.spec.roles import USER, Role
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class Saving:
    """What is likely to be reused of one task in one cell."""

    runs: int = 0
    # The roles whose calls in those runs will be the same too.
    roles: frozenset[Role] = frozenset()


@dataclass(frozen=True)
class Reuse:
    source: StoredSweep
    # Both by cell and task id.
    pairs: dict[tuple[Cell, str], Source] = field(default_factory=dict)
    savings: dict[tuple[Cell, str], Saving] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return sum(saving.runs for saving in self.savings.values())


@dataclass(frozen=True)
class _Side:
    """One task in one cell, of either sweep."""

    cell: Cell
    model: ModelSpec
    agent: AgentSpec
    task: Task


_SEEN_BY_THE_AGENT = (
    *("prompt", "domains", "state", "agent_inputs"),
    *("follow_ups", "simulated_user", "earlier_messages", "agent_greeting"),
)
# Tried in this order, so that a renamed dataset, task or agent still finds its source.
_LIKENESSES: tuple[Callable[[_Side], Hashable], ...] = (
    lambda side: (side.cell, _design(side.agent), side.task.task_id, _request(side.task)),
    lambda side: (_design(side.agent), side.task.task_id, _request(side.task)),
    lambda side: (_design(side.agent), _request(side.task)),
    # A changed agent may still send some of the same requests. It comes last, so that it does not
    # take the source of an unchanged one whose name or label it now has.
    lambda side: (side.cell, side.task.task_id, side.task.prompt),
)


def source_of(db: Database | Transaction, plan: Plan) -> list[StoredSweep]:
    """The sweep that the study reuses, if it names one."""
    if (name := plan.study.reuse) is None:
        return []
    if name == plan.study.spec.name:
        raise SweepbenchError(
            f"The sweep {name!r} cannot reuse itself. Name the new one with --name or --fresh."
        )
    if (source_id := reuse.find_sweep(db, name)) is None:
        near = did_you_mean(name, sweeps.all_names(db))
        raise SweepbenchError(f"--reuse: there is no sweep named {name!r}.{near}")
    return [sweeps.load(db, source_id)]


def find_reuse(db: Database | Transaction, plan: Plan) -> Reuse | None:
    if not (sources := source_of(db, plan)):
        return None
    found = Reuse(sources[0])
    for new, old, source in _pair_up(_sides_of_plan(plan), _sides_of_source(db, found.source)):
        found.pairs[new.cell, new.task.task_id] = source
        if _sends_the_same(plan, found.source, new, old):
            runs = sum(repeat <= plan.study.spec.repeats for repeat in source.finished_repeats)
            roles = frozenset(_unchanged_roles(plan, found.source, new.task, old.task))
            if USER in plan.roles and USER not in roles:
                # Another user says other things, and so the agent's requests differ too.
                continue
            found.savings[new.cell, new.task.task_id] = Saving(runs, roles)
    return found


def _sides_of_plan(plan: Plan) -> list[_Side]:
    return [
        _side(plan.study.spec, cell, model, batch.agent, task)
        for model in plan.study.spec.models
        for cell, batches in plan.cells_of(model).items()
        for batch in batches
        for task in batch.tasks
    ]


def _sides_of_source(db: Database | Transaction, old: StoredSweep) -> list[tuple[_Side, Source]]:
    task = cache(partial(snapshots.load_task, db))
    agents = {agent.name: agent for agent in old.spec.agents}
    return [
        (_side(old.spec, s.cell, old.models[s.model_id], agents[s.cell.agent], task(s.task_key)), s)
        for s in reuse.sources_in(db, old.id)
    ]


def _side(spec: SweepSpec, cell: Cell, model: ModelSpec, agent: AgentSpec, task: Task) -> _Side:
    variant = Variant(spec.axes, cell)
    return _Side(cell, variant.model(model), variant.agent(agent), variant.task(task))


def _pair_up(
    unpaired: list[_Side], free: list[tuple[_Side, Source]]
) -> list[tuple[_Side, _Side, Source]]:
    pairs = []
    for likeness in _LIKENESSES:
        by_key: dict[Hashable, deque[tuple[_Side, Source]]] = defaultdict(deque)
        for old, source in free:
            by_key[_setting(old), likeness(old)].append((old, source))
        left_over = []
        for new in unpaired:
            if alike := by_key.get((_setting(new), likeness(new))):
                pairs.append((new, *alike.popleft()))
            else:
                left_over.append(new)
        unpaired, free = left_over, [each for alike in by_key.values() for each in alike]
    return pairs


def _setting(side: _Side) -> Hashable:
    return _behaviour(side.model.stored()), side.cell.domain_count, side.cell.axes[: len(AXES)]


@cache
def _behaviour(stored_model: str) -> str:
    """What a model's replies depend on."""
    return ModelSpec.model_validate_json(stored_model).fingerprint(without=ADJUSTABLE | {"name"})


def _request(task: Task) -> Hashable:
    # Without a prompt, it is the user's part that tells one task from another.
    opening = task.prompt or (task.simulated_user and task.simulated_user.instructions)
    return opening, fingerprint(task.agent_inputs)


def _design(agent: AgentSpec) -> str:
    return agent.fingerprint(without=frozenset({"name"}))


def _sends_the_same(plan: Plan, source: StoredSweep, new: _Side, old: _Side) -> bool:
    """A forecast for the estimate. What is really reused is decided request by request."""
    resources = plan.study.resources
    domain_set = domains_of_cell(resources, plan.study.spec, new.task, new.cell)
    names = [domain.name for domain in (*domain_set.helpers, *domain_set.domains)]
    pool = list(resources.distractors)
    draws_alike = new.cell.domain_count == len(new.task.domains) or (
        (source.manifest["distractors"], source.spec.distractor_draw, source.spec.seed)
        == (pool, plan.study.spec.distractor_draw, plan.study.spec.seed)
    )
    hashes = snapshots.hashes_of(resources)
    return (
        _design(new.agent) == _design(old.agent)
        and all(getattr(new.task, name) == getattr(old.task, name) for name in _SEEN_BY_THE_AGENT)
        and draws_alike
        and all(source.manifest["domains"].get(name) == hashes["domains"][name] for name in names)
        and all(
            source.manifest["code"].get(reference) == content_hash
            for reference, content_hash in hashes["code"].items()
            if reference in (new.agent.factory, f"agent {new.agent.name}")
        )
    )


def _unchanged_roles(plan: Plan, source: StoredSweep, new: Task, old: Task) -> list[Role]:
    before = {name: _behaviour(source.models[id_].stored()) for name, id_ in source.roles.items()}
    return [
        role
        for role, model in plan.roles.items()
        if not role.calls_for(new)
        or (
            role.reads(new) == role.reads(old)
            and _behaviour(model.stored()) == before.get(role.name)
        )
    ]
