"""Scores whether the agent finished, or its run was cut short."""

from collections.abc import Iterator

from sweepbench.records.runs import Ending, Run, Score
from sweepbench.spec.task import Task

_ENDINGS: dict[Ending, str] = {
    "context_overflow": "The conversation outgrew the model's context in mid-run.",
    "truncation": "The model reached its limit of output tokens in mid-answer.",
    "refusal": "The model or its provider refused to answer.",
    "turn_limit": "The agent used all its turns without finishing.",
    "malformed_call": "The provider could not read the model's tool call.",
    "time_limit": "The agent did not finish within its timeout_seconds.",
    "agent_exited": "The agent's program failed after the model had answered. Its log says why.",
    "step_limit": "The conversation reached the task's max_steps.",
    "tool_errors": "The conversation reached the task's max_tool_errors.",
}


def finished(task: Task, run: Run) -> Iterator[Score]:
    if run.ending is None or (run.ending == "refusal" and task.should_refuse):
        yield Score("finished", True)
    else:
        yield Score("finished", False, _ENDINGS[run.ending], run.ending)
