"""Every check of a run that needs no judge."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Checks, Ending, Run, ToolCall
from sweepbench.scorers.calls import CallCheck
from sweepbench.scorers.end_state import ReferenceStates, inexact_state, unexpected_state
from sweepbench.scorers.hang_up import agreed_and_left
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.matching.overlap import Overlap, measure_overlap
from sweepbench.scorers.matching.trajectory import Failure
from sweepbench.scorers.reply import wrong_reply
from sweepbench.spec.task import Task
from sweepbench.system.regex_search import PatternTooSlow

PythonCheck = Callable[[Run], object]
Reference = Callable[[], ReferenceStates]
# Runs the task's `check_command`, and returns why it failed, if it did.
Tests = Callable[[], str | None]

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


class CheckCrashed(Exception):
    """The task's own check is at fault, so the run has neither passed nor failed."""


def check_run(
    task: Task,
    run: Run,
    python_check: PythonCheck | None = None,
    *,
    reference_states: Reference | None = None,
    tests: Tests | None = None,
) -> Checks:
    """The first reason, if any, why the run fails, and its metrics."""
    try:
        return _check_run(task, run, python_check, reference_states, tests)
    except PatternTooSlow as error:
        raise CheckCrashed(str(error)) from None


def _check_run(
    task: Task,
    run: Run,
    python_check: PythonCheck | None,
    reference_states: Reference | None,
    tests: Tests | None,
) -> Checks:
    calls = run.tool_calls
    call_check = CallCheck(task, run)
    comparison = None if task.expected_tool_calls is None else call_check.match
    overlap = _overlap(task, run)
    malformed = _malformed_call(run)
    enforced = comparison is not None and task.match != "advisory"

    failure = _cut_short(task, run)
    if failure is None:
        # The Python check comes last, so that a failed run cannot crash it and go unscored.
        failure = (
            (malformed if enforced else None)
            or call_check.failure()
            or _no_reply(task, run)
            or wrong_reply(task, run)
            or unexpected_state(task, run)
            or _inexact_state(task, run, reference_states)
            or _low_overlap(task, overlap)
            or _failed_tests(task, tests)
            or _failed_check(task, run, python_check)
        )
        failure = failure and (malformed or failure)
    reason, detail = failure or (None, None)
    return Checks(
        reason=reason,
        detail=detail,
        correct_calls=comparison.correct_calls if comparison else None,
        required_calls_made=comparison.required_calls_made if comparison else None,
        oracle_steps=_oracle_steps(task, run),
        overlap=overlap.share if overlap else None,
        repeated_call=len(set(map(_identity, calls))) < len(calls),
        unrecovered_failure=_replied(run) and _left_a_failure(calls),
        agreed_and_left=agreed_and_left(run),
    )


def _oracle_steps(task: Task, run: Run) -> int | None:
    if task.oracle_plan is None:
        return task.expected_length
    # The reply does not count as a step of the agent's, so it must not count in the plan.
    reply_tools = {call.name for call in run.all_calls if call.kind == "reply"}
    return sum(step.tool_name not in reply_tools for step in task.oracle_plan)


def _rightly_refused(task: Task, run: Run) -> bool:
    return task.should_refuse and (run.answer.refused_by_provider or run.ending == "refusal")


def _replied(run: Run) -> bool:
    return bool(run.reply and run.reply.strip())


def _cut_short(task: Task, run: Run) -> Failure | None:
    if run.ending is None or (run.ending == "refusal" and task.should_refuse):
        return None
    return run.ending, _ENDINGS[run.ending]


def _malformed_call(run: Run) -> Failure | None:
    for call in run.all_calls:
        if call.status == "unknown":
            return (
                "malformed_call",
                f"The agent called {shown(call.name)}, a tool it was not given.",
            )
        if call.status == "malformed":
            written = f": {shown(call.raw_arguments)}" if call.raw_arguments else ""
            return "malformed_call", f"A call to {shown(call.name)} could not be read{written}."
    return None


def _no_reply(task: Task, run: Run) -> Failure | None:
    # Criteria need a reply even in a single turn, or they would be met without being judged.
    if _replied(run) or _rightly_refused(task, run) or (task.single_turn and not task.criteria):
        return None
    return "no_reply", "The run ended without a reply."


def _inexact_state(task: Task, run: Run, reference: Reference | None) -> Failure | None:
    if not task.exact_state:
        return None
    if reference is None:
        raise CheckCrashed("exact_state needs the reference solution, which was not played.")
    return inexact_state(run, reference)


def _failed_tests(task: Task, tests: Tests | None) -> Failure | None:
    if task.check_command is None:
        return None
    if tests is None:
        raise CheckCrashed("check_command needs a sandbox, and none was opened.")
    detail = tests()
    return None if detail is None else ("tests", detail)


def _overlap(task: Task, run: Run) -> Overlap | None:
    if task.gold_end_state is None:
        return None
    asked, answered = "\n".join(task.fixed_messages), "\n".join(run.replies)
    overlap = measure_overlap(task.gold_end_state, asked, answered)
    if overlap is None:
        raise CheckCrashed(
            f"gold_end_state {shown(task.gold_end_state)} holds no word or number to look for. "
            "Write the answer as text."
        )
    return overlap


def _low_overlap(task: Task, overlap: Overlap | None) -> Failure | None:
    if overlap is None or overlap.share >= task.min_overlap:
        return None
    return "overlap", (
        f"The reply has {overlap.share:.0%} of the gold answer's keywords and needs "
        f"{task.min_overlap:.0%}. It lacks {shown(overlap.missing)}."
    )


def _failed_check(task: Task, run: Run, python_check: PythonCheck | None) -> Failure | None:
    check = f"The check {task.check}" if task.check else "The check"
    if python_check is None:
        if task.check:
            raise CheckCrashed(f"{check} was not loaded.")
        return None
    try:
        result = python_check(run)
    except AssertionError as error:
        return "check", str(error) or f"{check} failed an assertion."
    except Interrupted:
        raise
    except (Exception, SystemExit) as error:
        raise CheckCrashed(f"{check} raised {type(error).__name__}: {error}") from error
    if result is True or result is None:
        return None
    if result is False or isinstance(result, str):
        return "check", result or f"{check} returned {result!r}."
    raise CheckCrashed(
        f"{check} returned a value of type {type(result).__name__}. "
        "Return True or None to pass, and False or the reason as text to fail."
    )


def _identity(call: ToolCall) -> tuple[str, str | None, str]:
    return call.name, call.raw_arguments, json.dumps(_whole(call.arguments), sort_keys=True)


def _whole(value: Any) -> Any:
    """The value with 4.0 written as 4, at every depth."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _left_a_failure(calls: Sequence[ToolCall]) -> bool:
    """Whether a call went wrong and no later call to that tool went right."""
    later_successes: set[str] = set()
    for call in reversed(calls):
        if call.status == "ok":
            later_successes.add(call.name)
        elif call.status == "unknown" or not call.name:
            # An unknown tool cannot be called again, so any later success counts as recovery.
            if not later_successes:
                return True
        elif call.name not in later_successes:
            return True
    return False
