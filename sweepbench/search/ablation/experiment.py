"""An ablation as a study, built from the stored sweep that it explains."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from sweepbench.db import parents
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.errors import SweepbenchError
from sweepbench.search.ablation.policy import (
    FEWEST_TASKS,
    MOST_TASKS,
    AblationPolicy,
    axis_value,
    next_arms,
)
from sweepbench.spec.domain_set import domains_of_cell
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.grid.cell import DISTRACTOR_PARTS, POSITION, Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.roles import ROLES
from sweepbench.spec.seeded import seeded_order
from sweepbench.spec.study import Dataset, Parent, Study
from sweepbench.spec.sweep import SweepSpec
from sweepbench.stats.rates import Tally


def new_ablation(
    parent: StoredStudy, cell: Cell, tallies: Mapping[str, tuple[Tally, Tally]]
) -> Study:
    """With the arms of its first stage. `tallies` are each task's before and after the fall."""
    sweep, resources = parent.spec.name, parent.resources
    [dataset] = (each for each in parent.datasets if each.name == cell.dataset)
    scored = [task for task in dataset.tasks if task.task_id in tallies]
    # Subsets of one size fit in one cell only if the tasks have equally many domains of their own.
    [(own, count)] = Counter(len(task.domains) for task in scored).most_common(1)
    if count < FEWEST_TASKS:
        raise SweepbenchError(
            f"An ablation needs {FEWEST_TASKS} tasks or more that are scored with and without "
            f"distractors, and {sweep} has {count} in {cell.dataset}. With fewer, no result could "
            "be significant. Run the sweep on more tasks."
        )
    alike = {task.task_id: task for task in scored if len(task.domains) == own}
    chosen = choose_tasks({id_: tallies[id_] for id_ in alike}, parent.spec.seed)
    tasks = tuple(alike[id_] for id_ in chosen)
    domain_sets = (domains_of_cell(resources, parent.spec, task, cell) for task in tasks)
    met = {name for domain_set in domain_sets for name in domain_set.distractors}
    if len(met) < 2:
        raise SweepbenchError(
            f"An ablation compares distractors with each other, and {sweep} has only one at "
            f"{cell.domain_count} domains. Add a larger count to `domain_counts`."
        )
    spec = _spec_for(parent, cell, own + subset_size(len(met), cell.domain_count - own))
    study = Study(
        source=f"the sweep {sweep}",
        spec=spec,
        datasets=(Dataset(cell.dataset, tasks),),
        resources=replace(resources, distractors=tuple(sorted(met))),
        parent=Parent(sweep, cell),
    )
    design = AblationPolicy(study).design
    screens = tuple(map(axis_value, next_arms(design, arms=[], runs=[])))
    settings = {"axes": spec.axes | {ARM: screens}, "repeats": design.repeats}
    return replace(study, spec=spec.model_copy(update=settings))


def continued_ablation(parent: StoredStudy, cell: Cell, stored: StoredStudy) -> Study:
    """It keeps its design, although a parent that has grown might now suggest another.

    Only the model's limits and price are taken from the parent again, since they are set there.
    """
    spec = stored.spec.model_copy(update={"models": _models_for(parent, cell)})
    sweep = parent.spec.name
    return Study(
        f"the sweep {sweep}", spec, stored.datasets, stored.resources, parent=Parent(sweep, cell)
    )


def choose_tasks(tallies: Mapping[str, tuple[Tally, Tally]], seed: int) -> tuple[str, ...]:
    """The tasks that fell furthest, given each one's tally before and after the fall.

    A distractor often harms only some kinds of task, and runs of the others would dilute it.
    """

    def priority(task_id: str) -> tuple[float, float]:
        before, after = tallies[task_id]
        return float(before.rate - after.rate), float(before.rate)

    ranked = sorted(seeded_order(tallies, seed), key=priority, reverse=True)
    return tuple(sorted(ranked[:MOST_TASKS]))


def subset_size(candidates: int, in_the_sweep: int) -> int:
    """A half tells most about each distractor. No prompt is to be longer than the sweep's were."""
    return min(candidates // 2, in_the_sweep)


def _spec_for(parent: StoredStudy, cell: Cell, domain_count: int) -> SweepSpec:
    """The parent's settings for this one cell, without its policy."""
    spec, models, roles = parent.spec, parent.sweep.models, parent.sweep.roles
    settings = {
        "name": parents.name_for(parent.db, spec.name, "ablation", cell),
        "models": _models_for(parent, cell),
        "agents": tuple(agent for agent in spec.agents if agent.name == cell.agent),
        "domain_counts": ("own", domain_count),
        "positions": (cell[POSITION.name],),
        "distractor_parts": (cell[DISTRACTOR_PARTS.name],),
        "distractor_draw": "per_task",
        "axes": {
            axis: tuple(each for each in spec.axes[axis] if each.label == label)
            for axis, label in cell.spec_axes.items()
        },
        "goal": None,
        "stop_below": None,
        # After `rescore --adopt`, the judge that decides outcomes is not the one in the spec.
        **{role.spec_key: models[roles[role.name]] for role in ROLES if role.name in roles},
    }
    return spec.model_copy(update=settings)


def _models_for(parent: StoredStudy, cell: Cell) -> tuple[ModelSpec, ...]:
    return tuple(model for model in parent.spec.models if model.name == cell.model)
