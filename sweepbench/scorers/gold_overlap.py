"""Scores how many of the keywords of `gold_end_state` the reply has."""

from collections.abc import Iterator

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.matching.overlap import measure_overlap
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.task import Task


def overlap(task: Task, run: Run) -> Iterator[Score]:
    if task.gold_end_state is None:
        return
    asked, answered = "\n".join(task.fixed_messages), "\n".join(run.replies)
    found = measure_overlap(task.gold_end_state, asked, answered)
    if found is None:
        raise CheckCrashed(
            f"gold_end_state {shown(task.gold_end_state)} holds no word or number to look for. "
            "Write the answer as text."
        )
    if found.share >= task.min_overlap:
        yield Score("overlap", found.share)
    else:
        reason = (
            f"The reply has {found.share:.0%} of the gold answer's keywords and needs "
            f"{task.min_overlap:.0%}. It lacks {shown(found.missing)}."
        )
        yield Score("overlap", found.share, reason, "overlap")
