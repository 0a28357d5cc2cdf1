"""Scores whether the reply's final answer is the task's `expected_answer`."""

import unicodedata
from collections.abc import Iterator, Sequence

from sweepbench.records.runs import Run, Score
from sweepbench.spec.task import ExpectedAnswer, Task


def expected_answer(task: Task, run: Run) -> Iterator[Score]:
    if task.expected_answer is not None:
        # A simulated user may thank the agent, whose last reply then holds no answer.
        replies = run.replies if task.simulated_user else run.replies[-1:]
        failure = answer_mismatch(task.expected_answer, task.question, replies)
        yield Score.of_check("expected_answer", "wrong_answer", failure)


def answer_mismatch(expected: ExpectedAnswer, question: str, replies: Sequence[str]) -> str | None:
    """What is wrong with the last reply that gives an answer. None if it is right."""
    # Imported late, since their patterns take time to compile.
    from sweepbench.scorers.answers.final import final_answer
    from sweepbench.scorers.answers.kinds import kind_of

    kinds = [kind_of(_composed(value), question, expected.tolerance) for value in expected.value]
    for reply in map(_composed, reversed(replies)):
        found = [(kind, final_answer(reply, question, kind)) for kind in kinds]
        answers = [(kind, answer) for kind, answer in found if answer]
        if any(not a.flaw and any(map(kind.is_right, a.values)) for kind, a in answers):
            return None
        for _, answer in answers:
            said = f"The reply {answer.flaw}" if answer.flaw else f"The reply answers {answer.text}"
            return f"{said}, but the expected answer is {expected}."
    return f"The reply does not give {expected} as its final answer."


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
