"""Scores how many of the keywords of `gold_end_state` the reply has."""

from collections.abc import Iterator, Sequence

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.matching.notation import readings, without_thinking
from sweepbench.scorers.matching.overlap import gold_texts, measure_overlap
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.task import Task


def overlap(task: Task, run: Run) -> Iterator[Score]:
    if task.gold_end_state is not None:
        yield score_overlap(task, run.replies)


def score_overlap(task: Task, replies: Sequence[str]) -> Score:
    replies = [without_thinking(reply) for reply in replies]
    asked, answered = task.question, "\n".join(replies)
    found = measure_overlap(task.gold_end_state, asked, answered, task.min_overlap)
    if found is None:
        raise CheckCrashed(
            f"gold_end_state {shown(task.gold_end_state)} holds no word or number to look for. "
            "Write the answer as text."
        )
    if found.share < found.needed:
        reason = (
            f"The reply has {found.share:.0%} of the gold answer's keywords and needs "
            f"{found.needed:.0%}. It lacks {shown(found.missing)}."
        )
    elif not found.is_enough:
        reason = f"The reply lacks {shown(found.missing_values)}, and every value must match."
    elif task.min_overlap and (other := _other_answer(task, asked, replies)):
        reason = f"The reply mentions the gold answer, but its answer is {other}."
    else:
        return Score("overlap", found.share)
    return Score("overlap", found.share, reason, "overlap")


def _other_answer(task: Task, question: str, replies: Sequence[str]) -> str | None:
    """What the reply answers instead, where a gold value may be only a step of its working."""
    from sweepbench.scorers.answers.final import final_answer
    from sweepbench.scorers.answers.kinds import kind_of
    from sweepbench.scorers.answers.numeric import OneValue

    kinds = [kind_of(text, question) for text in gold_texts(task.gold_end_state)]
    values = [kind for kind in kinds if isinstance(kind, OneValue)]
    if len(values) < len(kinds):
        return None
    other = None
    for kind in values:
        for reply in replies:
            answer = final_answer(reply, question, kind)
            if answer and any(map(kind.is_right, answer.values)):
                return None
            is_a_step = answer and (answer.is_announced or kind.is_a_step(readings(reply)[0]))
            if kind.is_in_question or is_a_step:
                other = answer.text if answer else "missing"
    return other
