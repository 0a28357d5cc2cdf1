"""When two tasks count as the same one: when they ask the same and check the same."""

from pathlib import PurePosixPath

from sweepbench.spec.task import Task

# These name, group or illustrate a task, and cannot change a run's outcome. Any other field,
# including one that is added later, is part of the identity.
_DESCRIPTIVE = frozenset(
    {"task_id", "task_class", "task_type", "tags", "doing_nothing_passes"}
    | {"reference_reply", "reference_replies"}
)


def task_identity(task: Task) -> str:
    """A hash that is equal for the same task, in any file and under any labels."""
    ignored = set(_DESCRIPTIVE)
    if not task.exact_state:
        ignored.add("oracle_plan")
    if task.check is None:
        # Only a Python check can read the metadata.
        ignored.add("metadata")
    else:
        # A check's path changes when its dataset moves to another folder.
        task = task.model_copy(update={"check": PurePosixPath(task.check).name})
    if task.attachments:
        # A model is shown only their content.
        unnamed = tuple(each.model_copy(update={"name": ""}) for each in task.attachments)
        task = task.model_copy(update={"attachments": unnamed})
    return task.fingerprint(without=frozenset(ignored))
