"""The scorers that need no judge, and what they need to be run: code, tests and a reference."""

from collections.abc import Iterator
from functools import partial

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.check_command import score_tests
from sweepbench.episode.reference_state import reference_states
from sweepbench.integrations.tau2.reward import failure_of_run
from sweepbench.records.runs import Outcome, Run, Score
from sweepbench.scorers import calls, end_state, flags, overlap, reply
from sweepbench.scorers.answers.scorer import expected_answer
from sweepbench.scorers.measures import measure, missing_minimums, with_minimums
from sweepbench.scorers.outcome import decide
from sweepbench.scorers.python_check import score_by_function
from sweepbench.scorers.scorer import Scorer, run_scorers
from sweepbench.spec.agent import checks_of_state
from sweepbench.spec.task import Task
from sweepbench.usercode.code import resolve
from sweepbench.usercode.time_limit import within


def _scorers(assignment: Assignment) -> dict[str, Scorer]:
    """A failed run takes its reason from the first of these that fails it."""
    return {
        "finished": reply.finished,
        "well_formed_calls": calls.well_formed_calls,
        "tool_calls": calls.tool_calls,
        "replied": partial(_replied, assignment),
        "reply_arguments": reply.reply_arguments,
        "reply_form": reply.reply_form,
        "expected_state": end_state.expected_state,
        "exact_state": partial(end_state.exact_state, partial(reference_states, assignment)),
        "expected_answer": expected_answer,
        "overlap": overlap.overlap,
        "tests": partial(hidden_tests, assignment),
        "tau2_reward": partial(_tau2_reward, assignment),
        "check": partial(_python_check, assignment),
        "scorers": partial(_users_scorers, assignment),
        "habits": flags.habits,
        "agreed_and_left": flags.agreed_and_left,
    }


def score_run(assignment: Assignment, run: Run) -> list[Score]:
    return list(run_scorers(_scorers(assignment), assignment.task, run))


def check(assignment: Assignment, run: Run) -> Outcome:
    """The outcome before any judging. The scorers after the one that decides it are not run."""
    return decide(run_scorers(_scorers(assignment), assignment.task, run))


def _replied(assignment: Assignment, task: Task, run: Run) -> Iterator[Score]:
    # Many coding agents end without a word, whatever the model does, and their files are the work.
    is_optional = assignment.workspace_of_program and checks_of_state(task) and not task.criteria
    if run.has_reply or not is_optional:
        yield from reply.replied(task, run)


def hidden_tests(assignment: Assignment, task: Task, run: Run) -> Iterator[Score]:
    if task.check_command is not None:
        yield score_tests(task, assignment.domain_set, run, _seconds(assignment))


def _tau2_reward(assignment: Assignment, task: Task, run: Run) -> Iterator[Score]:
    if task.tau2_criteria is not None:
        domains = assignment.domain_set.needed.values()
        reward = partial(failure_of_run, task, domains, assignment.agent, run)
        limited = partial(within, _seconds(assignment), reward)
        yield score_by_function("tau2_reward", "tau2's reward", limited)


def _python_check(assignment: Assignment, task: Task, run: Run) -> Iterator[Score]:
    if task.check:
        function = resolve(task.check, assignment.resources)
        limited = partial(within, _seconds(assignment), partial(function, run))
        yield score_by_function("check", f"The check {task.check}", limited, function)


def _users_scorers(assignment: Assignment, task: Task, run: Run) -> list[Score]:
    if not task.has_scoring_function:
        return []
    scores: list[Score] = []
    for scorer in task.scorers:
        if scorer.function:
            taken = {other.name for other in task.scorers} - {scorer.name}
            taken |= {score.name for score in scores if score.name}
            load = partial(resolve, scorer.function, assignment.resources)
            scores += measure(scorer.name, load, run, _seconds(assignment), taken)
    return [*with_minimums(task, scores, "check_crashed"), *missing_minimums(task, scores)]


def _seconds(assignment: Assignment) -> float:
    return assignment.sweep.check_timeout_seconds or assignment.sweep.tool_timeout_seconds
