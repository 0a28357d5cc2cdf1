"""Pairs a plan's tasks with those of the sweep that it reuses, and foresees what that saves."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, partial

from sweepbench.agents import provenance
from sweepbench.db import provenance as stored_provenance
from sweepbench.db import reuse, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import snapshots
from sweepbench.db.reuse import ReuseSource
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.loading.in_place.edits import IN_PLACE
from sweepbench.scheduler.planning.determinism import is_deterministic
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet, domains_of_cell
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.cell import AXES, Cell
from sweepbench.spec.model import ADJUSTABLE, ModelSpec
from sweepbench.spec.provenance import differences_from
from sweepbench.spec.record import fingerprint
from sweepbench.spec.roles import JUDGE, USER, Role
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class Saving:
    """What can be reused of one task in one cell."""

    runs: int = 0
    # The roles whose calls in those runs will be the same too.
    roles: frozenset[Role] = frozenset()
    # Why the runs may be paid for all the same. None if they are sure to be reused.
    doubt: str | None = None


@dataclass(frozen=True)
class Reuse:
    source: StoredSweep
    # Both by cell and task id.
    pairs: dict[tuple[Cell, str], ReuseSource] = field(default_factory=dict)
    savings: dict[tuple[Cell, str], Saving] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return sum(saving.runs for saving in self.savings.values())

    @property
    def sure_savings(self) -> dict[tuple[Cell, str], Saving]:
        return {place: saving for place, saving in self.savings.items() if not saving.doubt}

    @property
    def unsure_runs(self) -> int:
        return sum(saving.runs for saving in self.savings.values() if saving.doubt)

    @property
    def doubts(self) -> list[str]:
        return sorted({saving.doubt for saving in self.savings.values() if saving.doubt})

    @property
    def notices(self) -> list[str]:
        lost = sum(len(s.finished_repeats) for s in self.pairs.values() if s.has_outdated_keys)
        if not lost:
            return []
        return [
            f"An older sweepbench stored {lost:,} runs of {self.source.spec.name}. Their replies "
            "cannot be matched to this version's requests, and are paid for again."
        ]


@dataclass(frozen=True)
class _Side:
    """One task in one cell, of either sweep."""

    cell: Cell
    model: ModelSpec
    agent: AgentSpec
    task: Task
    # All that decides which of its calls meet a fault. None in a cell without faults.
    faults: Hashable


# The fields of a task that only name it or score it. Any other may change what the agent sends.
_UNSEEN_BY_THE_AGENT = frozenset(
    {"task_id", "task_class", "task_type", "tags", "metadata", "expected_tool_calls", "match"}
    | {"allow_rejected_calls", "reply_arguments", "reply_after", "oracle_plan", "judge_sees"}
    | {"acceptance_criteria", "expected_state", "exact_state", "check", "check_command"}
    | {"check_files", "tau2_criteria", "doing_nothing_passes", "gold_end_state", "min_overlap"}
    | {"expected_answer", "should_refuse", "reference_reply", "reference_replies"}
    | {"reply_matches", "reply_schema", "scorers", "min_scores", "paraphrases"}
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


def find_reuse(db: Database | Transaction, plan: Plan) -> Reuse | None:
    if (name := plan.study.reuse) is None:
        return None
    if name == plan.study.spec.name:
        raise SweepbenchError(
            f"The sweep {name!r} cannot reuse itself. Name the new one with --name or --fresh."
        )
    if (source_id := reuse.find_sweep(db, name)) is None:
        near = did_you_mean(name, sweeps.all_names(db))
        raise SweepbenchError(f"--reuse: there is no sweep named {name!r}.{near}")
    found = Reuse(sweeps.load(db, source_id))
    forecast = _Forecast(db, plan, found.source)
    for new, old, source in _pair_up(_sides_of_plan(plan), _sides_of_source(db, found.source)):
        found.pairs[new.cell, new.task.task_id] = source
        if saving := forecast.saving(new, old, source):
            found.savings[new.cell, new.task.task_id] = saving
    return found


def _sides_of_plan(plan: Plan) -> list[_Side]:
    return [
        _side(plan.study.spec, cell, model, batch.agent, task)
        for model in plan.models
        for cell, batches in plan.cells_of(model).items()
        for batch in batches
        for task in batch.tasks
    ]


def _sides_of_source(
    db: Database | Transaction, old: StoredSweep
) -> list[tuple[_Side, ReuseSource]]:
    task = cache(partial(snapshots.load_task, db))
    agents = {agent.name: agent for agent in old.spec.agents}
    return [
        (_side(old.spec, s.cell, old.models[s.model_id], agents[s.cell.agent], task(s.task_key)), s)
        for s in reuse.sources_in(db, old.id)
    ]


def _side(spec: SweepSpec, cell: Cell, model: ModelSpec, agent: AgentSpec, task: Task) -> _Side:
    variant = Variant(spec.axes, cell)
    faults = variant.fault and (variant.fault, spec.seed, task.task_id)
    return _Side(cell, variant.model(model), variant.agent(agent), variant.task(task), faults)


def _pair_up(
    unpaired: list[_Side], free: list[tuple[_Side, ReuseSource]]
) -> list[tuple[_Side, _Side, ReuseSource]]:
    pairs = []
    for likeness in _LIKENESSES:
        by_key: dict[Hashable, deque[tuple[_Side, ReuseSource]]] = defaultdict(deque)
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
    cell = side.cell
    return _behaviour(side.model.stored()), cell.domain_count, cell.axes[: len(AXES)], side.faults


@cache
def _behaviour(stored_model: str) -> str:
    """What a model's replies depend on."""
    return ModelSpec.model_validate_json(stored_model).fingerprint(without=ADJUSTABLE | {"name"})


def _request(task: Task) -> Hashable:
    # Without a prompt, it is the user's part that tells one task from another.
    opening = task.prompt or (task.simulated_user and task.simulated_user.instructions)
    return opening, fingerprint(task.agent_inputs), *(each.sha256 for each in task.attachments)


def _design(agent: AgentSpec) -> str:
    return agent.fingerprint(without=frozenset({"name"}))


class _Forecast:
    """For the estimate. What is really reused is decided request by request."""

    def __init__(self, db: Database | Transaction, plan: Plan, earlier: StoredSweep) -> None:
        self._plan, self._spec, self._earlier = plan, plan.study.spec, earlier
        self._resources = resources = plan.study.resources
        self._hashes = snapshots.hashes_of(resources)
        self._is_deterministic = cache(lambda name: is_deterministic(resources.domains[name]))
        made_by = stored_provenance.of_sweep(db, earlier.id)
        self._is_upgraded = bool(differences_from(made_by, provenance.current()))

    def saving(self, new: _Side, old: _Side, source: ReuseSource) -> Saving | None:
        domain_set = domains_of_cell(self._resources, self._spec, new.task, new.cell)
        if source.has_outdated_keys or not self._starts_alike(new, old, domain_set):
            return None
        roles = self._unchanged_roles(new.task, old.task)
        if USER in self._plan.roles and USER not in roles:
            # Another user says other things, and so the agent's requests differ too.
            return None
        if source.has_unjudged_run:
            roles -= {JUDGE}
        runs = sum(repeat <= self._spec.repeats for repeat in source.finished_repeats)
        return Saving(runs, roles, self._doubt(new, domain_set, source))

    def _starts_alike(self, new: _Side, old: _Side, domain_set: DomainSet) -> bool:
        spec, before, manifest = self._spec, self._earlier.spec, self._earlier.manifest
        names = [domain.name for domain in (*domain_set.helpers, *domain_set.domains)]
        draws_alike = new.cell.domain_count == len(new.task.domains) or (
            (manifest["distractors"], before.distractor_draw, before.seed)
            == (list(self._resources.distractors), spec.distractor_draw, spec.seed)
        )
        return (
            _design(new.agent) == _design(old.agent)
            and _as_seen(new.task) == _as_seen(old.task)
            and draws_alike
            and all(manifest["domains"].get(n) == self._hashes["domains"][n] for n in names)
            and all(
                manifest["code"].get(reference) == content_hash
                for reference, content_hash in self._hashes["code"].items()
                if reference.removesuffix(IN_PLACE) in (new.agent.factory, new.agent.files_key)
            )
        )

    def _unchanged_roles(self, new: Task, old: Task) -> frozenset[Role]:
        models = self._earlier.models
        before = {
            name: _behaviour(models[id_].stored()) for name, id_ in self._earlier.roles.items()
        }
        return frozenset(
            role
            for role, model in self._plan.roles.items()
            if not role.calls_for(new)
            or (
                role.reads(new) == role.reads(old)
                and _behaviour(model.stored()) == before.get(role.name)
            )
        )

    def _doubt(self, new: _Side, domain_set: DomainSet, source: ReuseSource) -> str | None:
        if new.agent.is_own:
            return f"the agent {new.agent.name} may send something new, such as the time"
        called = [*domain_set.needed, *(domain_set.distractors if source.called_distractor else ())]
        if varying := next((name for name in called if not self._is_deterministic(name)), None):
            return f"the tools of the domain {varying} may give other results"
        for limit in ("max_turns", "tool_timeout_seconds"):
            if getattr(self._spec, limit) != getattr(self._earlier.spec, limit):
                return f"{limit} has changed"
        if self._is_upgraded:
            return "another version of sweepbench made the earlier requests"
        return None


def _as_seen(task: Task) -> str:
    """As text, since the order of a state's keys reaches the model too."""
    return task.model_dump_json(exclude=set(_UNSEEN_BY_THE_AGENT))
