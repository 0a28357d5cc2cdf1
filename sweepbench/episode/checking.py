"""Checks a run, with the task's own Python check loaded and held to the tools' time limit."""

from functools import partial

from sweepbench.episode.episode import Assignment
from sweepbench.episode.reference_state import reference_states
from sweepbench.episode.time_limit import within
from sweepbench.loading.usercode.code import resolve
from sweepbench.runs import Checks, Run
from sweepbench.scoring.checks import check_run


def check(assignment: Assignment, run: Run) -> Checks:
    task, seconds = assignment.task, assignment.sweep.tool_timeout_seconds
    checked = partial(check_run, task, run, reference_states=partial(reference_states, assignment))
    if task.check is None:
        return checked()
    function = resolve(task.check, assignment.resources)
    return checked(lambda finished: within(seconds, lambda: function(finished)))
