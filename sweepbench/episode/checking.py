"""Checks a run, giving the checks what they must have run for them: code, tests and a reference."""

from functools import partial

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.check_command import failure_of_tests
from sweepbench.episode.reference_state import reference_states
from sweepbench.integrations.tau2.reward import failure_of_run
from sweepbench.records.runs import Checks, Run
from sweepbench.scorers.checks import PythonCheck, check_run
from sweepbench.usercode.code import resolve
from sweepbench.usercode.time_limit import within


def check(assignment: Assignment, run: Run) -> Checks:
    task, sweep = assignment.task, assignment.sweep
    seconds = sweep.check_timeout_seconds or sweep.tool_timeout_seconds
    return check_run(
        task,
        run,
        _python_check(assignment, seconds),
        reference_states=partial(reference_states, assignment),
        tests=partial(failure_of_tests, task, assignment.domain_set, run, seconds),
    )


def _python_check(assignment: Assignment, seconds: float) -> PythonCheck | None:
    task = assignment.task
    own = resolve(task.check, assignment.resources) if task.check else None
    if own is None and task.tau2_criteria is None:
        return None

    def check_in_python(run: Run) -> object:
        domains = assignment.domain_set.needed.values()
        failure = task.tau2_criteria and failure_of_run(task, domains, assignment.agent, run)
        return failure or (own(run) if own else None)

    return lambda run: within(seconds, lambda: check_in_python(run))
