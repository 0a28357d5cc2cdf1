"""When two tasks count as the same one: when they ask the same and check the same."""

from pathlib import PurePosixPath

from sweepbench.spec.scorer import ScorerSpec
from sweepbench.spec.task import Task

# These name, group, reword or illustrate a task, and leave it the same one. Any other field,
# including one that is added later, is part of the identity.
_DESCRIPTIVE = frozenset(
    {"task_id", "task_class", "task_type", "tags", "doing_nothing_passes"}
    | {"reference_reply", "reference_replies", "paraphrases"}
)


def task_identity(task: Task) -> str:
    """A hash that is equal for the same task, in any file and under any labels."""
    ignored = set(_DESCRIPTIVE)
    if not task.exact_state:
        ignored.add("oracle_plan")
    if task.scorers:
        task = task.model_copy(update={"scorers": _deciding_scorers(task)})
    if task.check is None and not task.has_scoring_function:
        # Only Python can read the metadata.
        ignored.add("metadata")
    if task.check is not None:
        # A check's path changes when its dataset moves to another folder.
        task = task.model_copy(update={"check": PurePosixPath(task.check).name})
    if task.attachments:
        # A model is shown only their content.
        unnamed = tuple(each.model_copy(update={"name": ""}) for each in task.attachments)
        task = task.model_copy(update={"attachments": unnamed})
    return task.fingerprint(without=frozenset(ignored))


def _deciding_scorers(task: Task) -> tuple[ScorerSpec, ...]:
    """Those that `min_scores` may rest on. Any function may give a name that no scorer has."""
    has_other_names = task.min_scores.keys() - {scorer.name for scorer in task.scorers}
    return tuple(
        scorer.model_copy(
            update={"function": scorer.function and PurePosixPath(scorer.function).name}
        )
        for scorer in task.scorers
        if scorer.name in task.min_scores or (scorer.function and has_other_names)
    )
