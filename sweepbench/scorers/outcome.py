"""From a run's checks and verdicts to its outcome."""

from sweepbench.records.runs import Answer, Checks, Judgement, Outcome
from sweepbench.spec.task import Task


def needs_judge(task: Task, answer: Answer) -> bool:
    replied = bool(answer.reply and answer.reply.strip())
    return bool(task.criteria) and (replied or answer.refused_by_provider)


def decide(checks: Checks, judgement: Judgement | None) -> Outcome:
    """`judgement` is None for a run that needs no judge."""
    if checks.reason:
        return Outcome("failed", checks.reason, checks.detail)
    if judgement is None:
        return Outcome("passed")
    if judgement.error is not None or not judgement.verdicts:
        return Outcome("unjudged", "judge_error", judgement.error or "The judge gave no verdict.")
    unmet = [f"{v.criterion}: {v.reason}" for v in judgement.verdicts if not v.passed]
    return Outcome("failed", "rubric", "\n".join(unmet)) if unmet else Outcome("passed")
