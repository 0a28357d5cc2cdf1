"""The sweep that `improve` derives from a spec, and the jobs of each evaluation in it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sweepbench.db import models
from sweepbench.llm import prices
from sweepbench.protocols.completion import Usage
from sweepbench.records.improvement import Texts
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import Mistake, Plan, make_plan, refuse
from sweepbench.search.improve.design import Design, SplitTask, wordings_of
from sweepbench.search.improve.runner import Evaluation
from sweepbench.spec.grid.axes import (
    SYSTEM_PROMPT,
    TOOL_DESCRIPTIONS,
    TOOL_FAULTS,
    AxisValue,
    Variant,
    description_key,
)
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.record import fingerprint
from sweepbench.spec.roles import PROPOSER, ROLES, roles_of
from sweepbench.spec.study import Dataset, Parent, Study

_PROPOSAL_TOKENS = 600
# These may change between two commands, or are hashed apart without their adjustable fields.
_NOT_IN_THE_NAME = {"budget_usd", "pool", "not_secret", "models", "other_models"}


@dataclass(frozen=True)
class Experiment:
    study: Study
    design: Design
    edit: Sequence[str]

    @property
    def test_wordings(self) -> list[str]:
        return sorted({key for each in self.design.test for key in wordings_of(each.task)})

    @cached_property
    def cost_per_run_usd(self) -> float | None:
        """A guess, from the original's test runs."""
        plan, _ = self.plan(Evaluation({}, self.design.test))
        total = estimate(plan, slots=1).cost_usd
        return None if total is None else total / plan.jobs

    @property
    def most_cost_usd(self) -> float | None:
        """A guess too, for all the runs and proposals that are allowed."""
        design, proposer = self.design, self.study.proposer
        assert proposer is not None
        proposal = prices.cost_of(proposer, Usage(PROPOSER.tokens_per_call, _PROPOSAL_TOKENS))
        if proposal is None or self.cost_per_run_usd is None:
            return None
        runs = design.search_runs + design.test_runs(design.repeats)
        return runs * self.cost_per_run_usd + design.most_proposals * float(proposal)

    def plan(self, evaluation: Evaluation) -> tuple[Plan, dict[SplitTask, Cell]]:
        """Its jobs, and the one cell in which each task runs."""
        tasks = defaultdict(list)
        for each in evaluation.tasks:
            tasks[each.dataset].append(each.task)
        spec = self.study.spec
        settings = {"axes": spec.axes | _as_axes(evaluation.edits), "repeats": evaluation.repeats}
        datasets = tuple(Dataset(name, tuple(its_tasks)) for name, its_tasks in tasks.items())
        grid = make_plan(
            replace(self.study, spec=spec.model_copy(update=settings), datasets=datasets)
        )
        offered = defaultdict(list)
        for cell, batches in grid.cells.items():
            for task in (task for batch in batches for task in batch.tasks):
                offered[cell.dataset, task.task_id].append(cell)
        chosen = {
            each: _choose(
                grid, offered[each.dataset, each.task.task_id], each, evaluation.is_control
            )
            for each in evaluation.tasks
        }
        wanted = {(cell, each.task.task_id) for each, cell in chosen.items()}
        cells = defaultdict(list)
        for cell, batches in grid.cells.items():
            for batch in batches:
                if kept := [task for task in batch.tasks if (cell, task.task_id) in wanted]:
                    cells[cell].append(replace(batch, tasks=kept))
        return replace(grid, cells=dict(cells)), chosen


def derived_study(study: Study, proposer: ModelSpec, edit: Sequence[str], max_runs: int) -> Study:
    """The spec with a control and no policy, under a name that follows from what shapes the search.

    So the same command resumes, and one that would search differently starts another sweep.
    """
    spec = study.spec
    refuse(study, _mistakes(study))
    axes = dict(spec.axes)
    if TOOL_FAULTS in axes and all(each.value is not None for each in axes[TOOL_FAULTS]):
        axes[TOOL_FAULTS] += (AxisValue(label="no faults", value=None),)
    counts = tuple(dict.fromkeys(("own", *spec.domain_counts)))
    no_policy = {"goal": None, "stop_below": None}
    settings = {"axes": axes, "domain_counts": counts, "repeats": 1, **no_policy}
    spec, resources = spec.model_copy(update=settings), study.resources
    shapes_it = [
        spec.fingerprint(without=frozenset(_NOT_IN_THE_NAME | {role.spec_key for role in ROLES})),
        [models.identity(model) for model in (*spec.models, *roles_of(spec).values(), proposer)],
        {each.name: sorted(task.fingerprint() for task in each.tasks) for each in study.datasets},
        {name: domain.fingerprint() for name, domain in resources.domains.items()},
        {
            key: code.fingerprint(without=frozenset({"in_place"}))
            for key, code in resources.code.items()
        },
        [resources.distractors, sorted(set(edit)), max_runs],
    ]
    name = f"{spec.name}-improve-{fingerprint(shapes_it)[:8]}"
    named = spec.model_copy(update={"name": name})
    return replace(study, spec=named, parent=Parent(spec.name), proposer=proposer)


def is_under_load(plan: Plan) -> bool:
    has_faults = any(each.value for each in plan.study.spec.axes.get(TOOL_FAULTS, ()))
    return has_faults or not all(map(plan.is_control, plan.cells))


def agent_settings(edits: Texts) -> dict[str, str | Texts]:
    """The edits as an agent's keys. Axes of the same names take the same values."""
    tools = {tool: edits[name] for name in sorted(edits) if (tool := description_key(name))}
    settings: dict[str, str | Texts | None]
    settings = {SYSTEM_PROMPT: edits.get(SYSTEM_PROMPT), TOOL_DESCRIPTIONS: tools}
    return {key: value for key, value in settings.items() if value}


def _as_axes(edits: Texts) -> dict[str, tuple[AxisValue, ...]]:
    return {
        axis: (AxisValue(label=f"edit-{fingerprint(value)[:8]}", value=value),)
        for axis, value in agent_settings(edits).items()
    }


def _choose(grid: Plan, cells: list[Cell], task: SplitTask, is_control: bool) -> Cell:
    """Under load, the largest domain count and any of the faults. In the control, neither.

    Where several cells are left, such as those of each position, the tasks are spread over them.
    A task gets the same one for every candidate.
    """
    spec = grid.study.spec

    def load(cell: Cell) -> tuple[int, bool]:
        return cell.domain_count, Variant(spec.axes, cell).fault is not None

    wanted = (min if is_control else max)(map(load, cells))
    dice = random.Random(f"{spec.seed}:{task.dataset}:{task.task.task_id}")
    return dice.choice(sorted(cell for cell in cells if load(cell) == wanted))


def _mistakes(study: Study) -> Iterator[Mistake]:
    spec = study.spec
    if len(spec.models) > 1:
        names = ", ".join(model.name for model in spec.models)
        yield "models", f"improve works with one model. Choose with --model: {names}."
    if len(spec.agents) > 1:
        yield "agents", "improve works with one agent. Keep the one to improve."
    elif not spec.agents[0].calls_model or spec.agents[0].own_model:
        what = "it calls no model through sweepbench, so no new text could reach one."
        yield "agents", f"{what} Name an agent that does."
    for axis in spec.axes:
        if axis in (SYSTEM_PROMPT, TOOL_DESCRIPTIONS) or description_key(axis):
            what = "improve varies the texts itself. Remove this axis, and give the agent the text"
            yield f"axes.{axis}", f"{what} to start from."
    if study.reuse:
        yield "--reuse", "improve's test needs fresh runs. Leave this option out."
