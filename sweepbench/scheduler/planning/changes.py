"""Refuses a submit that would mix, under one name, results that were made in different ways."""

import shlex
from collections.abc import Iterator

from sweepbench.db import models
from sweepbench.db.connection import Transaction
from sweepbench.db.inputs import snapshots, submission
from sweepbench.db.inputs.snapshots import Manifest
from sweepbench.db.outcomes import scores
from sweepbench.db.sweeps import StoredSweep
from sweepbench.diagnostics import listing
from sweepbench.loading.in_place.edits import first_edit
from sweepbench.loading.tasks.field_names import field_of
from sweepbench.scheduler.planning.plan import Mistake, Plan
from sweepbench.scheduler.planning.trials import TaskKeys
from sweepbench.spec.domain import Domain
from sweepbench.spec.model import ADJUSTABLE
from sweepbench.spec.record import Record
from sweepbench.spec.roles import roles_of
from sweepbench.spec.study import Study
from sweepbench.spec.task import Task

_SHAPES_RESULTS = (
    "seed",
    "distractor_draw",
    "max_turns",
    "tool_timeout_seconds",
    "check_timeout_seconds",
)
_MOST_TASKS_NAMED = 5


def frozen_mistakes(tx: Transaction, plan: Plan) -> Iterator[Mistake]:
    for dataset in sorted(plan.study.datasets, key=lambda dataset: dataset.name):
        if dataset.frozen_fingerprint is None:
            continue
        fingerprint, first_sweep = submission.freeze(
            tx, dataset.name, dataset.frozen_fingerprint, plan.study.spec.name
        )
        if fingerprint != dataset.frozen_fingerprint:
            yield (
                "datasets",
                f"{dataset.name} has been frozen since the sweep {first_sweep!r} used it, and its "
                "tasks have changed. Save them under the next version number, or under a name "
                "without _vN while they are a draft.",
            )


def keep_stored_schemas(
    tx: Transaction, stored: StoredSweep, plan: Plan, manifest: Manifest
) -> Iterator[str]:
    """Point the manifest back at each stored domain whose files have not changed, with a notice.

    A later release may derive better schemas from the same tools.py. That is no change of the
    user's, and the sweep must go on sending the schemas that it began with.
    """
    for name, domain in plan.study.resources.domains.items():
        old_hash = stored.manifest["domains"].get(name)
        if old_hash is None or old_hash == manifest["domains"][name]:
            continue
        if _as_written(snapshots.load_domain(tx, old_hash)) == _as_written(domain):
            manifest["domains"][name] = old_hash
            yield (
                f"This sweepbench describes the tools of the domain {name} differently from the "
                "one that began the sweep. The sweep keeps the stored descriptions; --fresh "
                "starts one with the new."
            )


def _as_written(domain: Domain) -> str:
    by_hand = tuple(tool for tool in domain.tools if not tool.in_code)
    return domain.model_copy(update={"tools": by_hand}).stored()


def forbidden_changes(
    tx: Transaction, stored: StoredSweep, plan: Plan, manifest: Manifest, task_keys: TaskKeys
) -> Iterator[Mistake]:
    differences = (
        *_in_spec(stored, plan),
        *_in_scorers(tx, stored, plan),
        *_in_resources(tx, stored, manifest),
        *_in_tasks(tx, stored, task_keys),
    )
    for key, difference in differences:
        yield (
            key,
            f"{difference} since the sweep {stored.spec.name!r} was submitted, and that shapes "
            "results. Undo the change, or start a new sweep with --fresh or --name. Add "
            f"--reuse {shlex.quote(stored.spec.name)} to pay only for the calls that differ.",
        )


def _in_spec(stored: StoredSweep, plan: Plan) -> Iterator[Mistake]:
    old, new = stored.spec, plan.study.spec
    for key in _SHAPES_RESULTS:
        if getattr(old, key) != getattr(new, key):
            yield key, f"it has changed from {getattr(old, key)} to {getattr(new, key)}"
    for key in ("models", "agents"):
        before = {item.name: item for item in getattr(old, key)}
        for item in getattr(new, key):
            if item.name in before and (changed := _changed_fields(before[item.name], item)):
                yield key, f"{item.name} has changed ({changed})"
    for name, values in new.axes.items():
        earlier = {each.label: each.value for each in old.axes.get(name, ())}
        for each in values:
            if earlier.get(each.label, each.value) != each.value:
                yield "axes", f"the value {each.label!r} of {name} has changed"
            labels = [label for label, value in earlier.items() if value == each.value]
            if labels and each.label not in earlier:
                # Under a new label it would be a new cell, and be paid for again.
                yield "axes", f"the label {labels[0]!r} of {name} has become {each.label!r}"
    for role, first in roles_of(old).items():
        if role.name in stored.roles and (model := plan.roles.get(role)):
            # After `rescore --adopt`, the spec may name the first judge or the adopted one.
            allowed = map(models.identity, (first, stored.models[stored.roles[role.name]]))
            if models.identity(model) not in allowed:
                changed = _changed_fields(first, model)
                yield role.spec_key, f"the {role.noun} has changed ({changed})"


def scorer_definitions(study: Study) -> dict[str, str]:
    """By name. A rubric of the spec's is one for all tasks, so its text is part of it."""
    tasks = (task for dataset in study.datasets for task in dataset.tasks)
    of_tasks = {scorer.name: scorer.definition for task in tasks for scorer in task.scorers}
    rubrics = (scorer for scorer in study.spec.scorers if scorer.rubric)
    return of_tasks | {s.name: f"{s.definition}: {s.rubric!r}" for s in rubrics}


def _in_scorers(tx: Transaction, stored: StoredSweep, plan: Plan) -> Iterator[Mistake]:
    if not (definitions := scorer_definitions(plan.study)):
        return
    for name, old in scores.scorers_of(tx, stored.id).items():
        if name in definitions and old.added:
            yield "scorers", f"`sweepbench rescore` has added another scorer named {name}"
        elif definitions.get(name, old.definition) != old.definition:
            yield "scorers", f"the scorer {name} has changed"


def _changed_fields(old: Record, new: Record) -> str:
    before, after = (r.model_dump(mode="json", exclude=set(ADJUSTABLE)) for r in (old, new))
    changed = (name for name in before if before[name] != after[name])
    return "; ".join(_change(name, before[name], after[name]) for name in changed)


def _change(name: str, old: object, new: object) -> str:
    if name == "command":
        # A stored command may hold a key.
        return name
    # A spec need not name its `api`, and so may have nothing to undo.
    advice = f", which `api: {old}` prevents" if name == "api" else ""
    return f"{name} from {old!r:.80} to {new!r:.80}{advice}"


def _in_resources(tx: Transaction, stored: StoredSweep, new: Manifest) -> Iterator[Mistake]:
    old = stored.manifest
    for name, content_hash in new["domains"].items():
        if old["domains"].get(name, content_hash) != content_hash:
            yield "domains", f"the domain {name} has changed"
    for reference, content_hash in new["code"].items():
        if old["code"].get(reference, content_hash) == content_hash:
            continue
        if not (in_place := snapshots.load_code(tx, old["code"][reference]).in_place):
            yield reference, "its code or data files have changed"
        elif edit := first_edit(in_place):
            yield reference, edit
    pool_changed = new["distractors"] and new["distractors"] != old["distractors"]
    if pool_changed and submission.has_distractor_cells(tx, stored.id):
        differing = sorted(set(old["distractors"]) ^ set(new["distractors"]))
        yield "distractors", f"the pool has changed ({', '.join(differing[:5]) or 'its order'})"


def _in_tasks(tx: Transaction, stored: StoredSweep, keys: TaskKeys) -> Iterator[Mistake]:
    changed: dict[str, list[str]] = {}
    fields: dict[str, str] = {}
    for dataset, task_id, key in submission.tasks_of(tx, stored.id):
        if (new_key := keys.get((dataset, task_id), key)) != key:
            changed.setdefault(dataset, []).append(task_id)
            if dataset not in fields:
                fields[dataset] = _new_fields(*(snapshots.load_task(tx, k) for k in (key, new_key)))
    for dataset, ids in changed.items():
        named = listing(ids, _MOST_TASKS_NAMED)
        yield "datasets", f"in {dataset}, the task {named} has changed{fields[dataset]}"


def _new_fields(old: Task, new: Task) -> str:
    """An unedited file gives another task once a key that was kept as metadata is a field."""
    taken = [key for key in old.metadata if field_of(key) and key not in new.metadata]
    if not taken:
        return ""
    return (
        f" (`{taken[0]}` was kept as metadata then, and is a task field in this release; "
        "put it under `metadata` to go on as before)"
    )
