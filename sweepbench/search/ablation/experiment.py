"""An ablation as a sweep: built from the stored sweep that it explains, and read back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.lookup import require_sweep
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError
from sweepbench.search.ablation.design import choose_tasks, subset_size
from sweepbench.search.ablation.evidence import ArmRun
from sweepbench.search.ablation.policy import FEWEST_TASKS, Design
from sweepbench.spec.domain_set import domains_of_cell, drawn_in_arm
from sweepbench.spec.grid.arm import ARM, Arm
from sweepbench.spec.grid.axes import AxisValue
from sweepbench.spec.grid.cell import DISTRACTOR_PARTS, POSITION, Cell
from sweepbench.spec.record import fingerprint, restore
from sweepbench.spec.roles import ROLES
from sweepbench.spec.study import Dataset, Study
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task
from sweepbench.stats.rates import Tally


@dataclass(frozen=True)
class Experiment:
    # It has no arms. Its domain counts are `own`, for the control, and that of every arm.
    study: Study

    @property
    def name(self) -> str:
        return self.study.spec.name

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.task_id: task for task in self.study.datasets[0].tasks}

    @property
    def domain_count(self) -> int:
        return int(self.study.spec.domain_counts[-1])

    @cached_property
    def design(self) -> Design:
        own = len(next(iter(self.tasks.values())).domains)
        return Design(
            task_ids=tuple(self.tasks),
            candidates=self.study.resources.distractors,
            size=self.domain_count - own,
            has_both_parts=self.study.spec.distractor_parts == ("both",),
        )

    def with_arms(self, arms: Sequence[Arm]) -> Study:
        spec = self.study.spec
        values = tuple(AxisValue(label=a.label, value=a.stored) for a in arms)
        settings = {"axes": spec.axes | {ARM: values}, "repeats": self.design.repeats}
        return replace(self.study, spec=spec.model_copy(update=settings))

    def with_budget(self, budget_usd: float) -> "Experiment":
        spec = self.study.spec.model_copy(update={"budget_usd": budget_usd})
        return Experiment(replace(self.study, spec=spec))

    def read_arms(self, db: Database) -> list[Arm]:
        """The arms that have been submitted. They stand, whatever is retried or labelled later."""
        if self.name not in sweeps.all_names(db):
            return []
        return [Arm.of(each.value) for each in _load(db, self.name).spec.axes[ARM]]

    def read_runs(self, db: Database, arms: Sequence[Arm]) -> list[ArmRun]:
        by_label, runs = {arm.label: arm for arm in arms}, []
        for row in db.run(_SCORED_RUNS, sweep=self.name, axis=ARM):
            arm, task = by_label.get(row.arm), self.tasks[row.task_id]
            if arm is None and row.arm is not None:
                continue  # Another command has added this arm since `arms` was read.
            settings = (self.study.resources, self.study.spec, task, self.domain_count, row.repeat)
            drawn = frozenset(drawn_in_arm(arm, *settings) if arm else ())
            runs.append(ArmRun(arm, row.task_id, drawn, row.passed, row.job_id))
        return runs


def ablation_name(db: Database, sweep: str, cell: Cell) -> str:
    """One name for each cell of a sweep, and another if the sweep is deleted and run anew."""
    [(created,)] = db.run(_CREATED, sweep=sweep)
    key = [cell.dataset, cell.model, cell.agent, cell.domain_count, cell.axes_key, str(created)]
    return f"{sweep}-ablation-{fingerprint(key)[:6]}"


def experiment_for(db: Database, sweep: str, fall: Match) -> Experiment:
    """The stored ablation of this fall, or else a new one."""
    source, cell = _load(db, sweep), fall.cell_b
    name = ablation_name(db, sweep, cell)
    models = tuple(model for model in source.spec.models if model.name == cell.model)
    if name not in sweeps.all_names(db):
        spec = _narrowed(source, cell).model_copy(update={"name": name, "models": models})
        return Experiment(_new_study(db, sweep, source, spec, fall))
    # The sweep may have grown since, and would now suggest other tasks or distractors. Only the
    # model's limits and price are taken from it again, since a user corrects them there.
    stored = _load(db, name)
    axes = {axis: values for axis, values in stored.spec.axes.items() if axis != ARM}
    spec = stored.spec.model_copy(update={"axes": axes, "models": models})
    dataset = Dataset(cell.dataset, tuple(_tasks(db, name, cell.dataset)))
    resources = snapshots.load_resources(db, stored.manifest)
    return Experiment(Study(f"the sweep {sweep}", spec, (dataset,), resources))


def _narrowed(source: StoredSweep, cell: Cell) -> SweepSpec:
    """The sweep's settings for this one cell, with nothing that would skip a job."""
    spec = source.spec
    # After `rescore --adopt`, the judge that decides outcomes is not the one in the spec.
    roles = {
        r.spec_key: source.models[source.roles[r.name]] for r in ROLES if r.name in source.roles
    }
    settings = {
        "agents": tuple(agent for agent in spec.agents if agent.name == cell.agent),
        "positions": (cell[POSITION.name],),
        "distractor_parts": (cell[DISTRACTOR_PARTS.name],),
        "distractor_draw": "per_task",
        "axes": {
            axis: tuple(each for each in spec.axes[axis] if each.label == label)
            for axis, label in cell.spec_axes.items()
        },
        "goal": None,
        "stop_below": None,
    }
    return spec.model_copy(update=settings | roles)


def _new_study(
    db: Database, sweep: str, source: StoredSweep, spec: SweepSpec, fall: Match
) -> Study:
    cell, resources = fall.cell_b, snapshots.load_resources(db, source.manifest)
    tallies = {after.task_id: (before.tally, after.tally) for before, after in fall.paired}
    if source.spec.goal:
        # A goal may leave a cell with four tasks. Those that it skipped are taken to be average.
        before, after = (_pooled(side) for side in zip(*tallies.values(), strict=True))
        tallies = {sample.task_id: (before, after) for _, sample in fall.identical} | tallies
    scored = [task for task in _tasks(db, sweep, cell.dataset) if task.task_id in tallies]
    # Subsets of one size fit in one cell only if the tasks have equally many domains of their own.
    [(own, count)] = Counter(len(task.domains) for task in scored).most_common(1)
    if count < FEWEST_TASKS:
        raise SweepbenchError(
            f"An ablation needs {FEWEST_TASKS} tasks or more that are scored with and without "
            f"distractors, and {sweep} has {count} in {cell.dataset}. With fewer, no result could "
            "be significant. Run the sweep on more tasks."
        )
    alike = {task.task_id: task for task in scored if len(task.domains) == own}
    tasks = [alike[id_] for id_ in choose_tasks({id_: tallies[id_] for id_ in alike}, spec.seed)]
    domain_sets = (domains_of_cell(resources, source.spec, task, cell) for task in tasks)
    met = {name for domain_set in domain_sets for name in domain_set.distractors}
    if len(met) < 2:
        raise SweepbenchError(
            f"An ablation compares distractors with each other, and {sweep} has only one at "
            f"{cell.domain_count} domains. Add a larger count to `domain_counts`."
        )
    counts = ("own", own + subset_size(len(met), cell.domain_count - own))
    return Study(
        source=f"the sweep {sweep}",
        spec=spec.model_copy(update={"domain_counts": counts}),
        datasets=(Dataset(cell.dataset, tuple(tasks)),),
        resources=replace(resources, distractors=tuple(sorted(met))),
    )


def _pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(one.passed for one in tallies), sum(one.scored for one in tallies))


def _load(db: Database, sweep: str) -> StoredSweep:
    return sweeps.load(db, require_sweep(db, sweep).id)


def _tasks(db: Database, sweep: str, dataset: str) -> list[Task]:
    tasks = (restore(Task, row.content) for row in db.run(_TASKS, sweep=sweep, dataset=dataset))
    return sorted(tasks, key=lambda task: task.task_id)


_CREATED = "SELECT extract(epoch FROM created_at) FROM public.sweeps WHERE sweep = %(sweep)s"
_TASKS = """
    SELECT content FROM store.tasks WHERE fingerprint IN (
        SELECT task_fingerprint FROM public.runs WHERE sweep = %(sweep)s AND dataset = %(dataset)s
    )
"""
_SCORED_RUNS = """
    SELECT axes ->> %(axis)s::text AS arm, task_id, repeat, outcome = 'passed' AS passed, job_id
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome IN ('passed', 'failed')
    ORDER BY arm, task_id, repeat
"""
