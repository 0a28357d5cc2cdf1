"""Scores how a run ends: whether it finished and replied, how the reply was sent, and its form.

In a conversation, `reply_arguments` holds for the reply to each of the user's messages.
"""

import json
from collections.abc import Iterator
from typing import Any, NoReturn

from sweepbench.records.runs import Ending, Run, Score, ToolCall
from sweepbench.scorers.matching.matchers import arguments_mismatch, matches, shown
from sweepbench.scorers.turns import TimedCall, exchange_count, is_sent_reply, timed_calls
from sweepbench.spec.task import Task
from sweepbench.system.regex_search import is_found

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


def replied(task: Task, run: Run) -> Iterator[Score]:
    # Criteria need a reply even in a single turn, or they would be met without being judged.
    if task.single_turn and not task.criteria:
        return
    refused = run.answer.refused_by_provider or run.ending == "refusal"
    if run.has_reply or (task.should_refuse and refused):
        yield Score("replied", True)
    else:
        yield Score("replied", False, "The run ended without a reply.", "no_reply")


def reply_arguments(task: Task, run: Run) -> Iterator[Score]:
    if task.reply_arguments is None:
        return
    timed = timed_calls(run.steps)
    faults = (
        f"After the user's message {number}: {fault}" if task.is_conversation else fault
        for number in range(1, exchange_count(run.steps) + 1)
        if (fault := _fault(task, run, [t for t in timed if t.message == number], number))
    )
    yield Score.of_check("reply_arguments", "wrong_reply", next(faults, None))


def _fault(task: Task, run: Run, timed: list[TimedCall], number: int) -> str | None:
    place = next((place for place, t in enumerate(timed) if is_sent_reply(t.call)), None)
    if place is None:
        # A provider's refusal cannot use the reply tool, and is right where the task asks for one.
        excused = task.should_refuse and run.ending == "refusal"
        return None if excused else "The reply was not sent with the reply tool."
    reply = timed[place]
    sent = run.sent_replies[number - 1 : number]
    fields = sent[0].fields if sent else run.answer.fields
    if difference := arguments_mismatch(task.reply_arguments or {}, fields):
        return f"In the reply ({reply.call.name}), {difference}."
    if later := [t.call for t in timed[place + 1 :]]:
        made = f"{later[0].name}({shown(later[0].arguments)})"
        if later[0].kind == "reply":
            return f"A second reply was sent, and the task allows one: {made}."
        return f"The reply must come last, but {made} was called after it."
    if task.single_turn:
        return None
    alongside = [t.call for t in timed[:place] if t.turn == reply.turn and t.call.kind != "reply"]
    return next(filter(None, (_unseen_result(task, call) for call in alongside)), None)


def _unseen_result(task: Task, call: ToolCall) -> str | None:
    """Why a reply cannot be right if it was written before this call's result was seen.

    A reply in the same turn as an action that succeeds is true, so that passes.
    """
    sent = f"The reply was sent in the same turn as {call.name}"
    if call.status != "ok":
        return f"{sent}, before seeing that it failed: {shown(call.result)}."
    is_needed = any(entry.name == call.name for entry in task.required_calls)
    if is_needed and call.changed_state is False:
        return f"{sent}, so it cannot rest on what that look-up found."
    return None


def reply_form(task: Task, run: Run) -> Iterator[Score]:
    return scores_of_text(task, run.reply or "")


def scores_of_text(task: Task, reply: str) -> Iterator[Score]:
    reply = reply.strip()
    if (wanted := task.reply_matches) is not None:
        failure = None
        if not matches(wanted.strip() if isinstance(wanted, str) else wanted, reply):
            failure = f"The reply does not match {shown(wanted)}: {shown(reply)}."
        yield Score.of_check("reply_matches", "wrong_reply", failure)
    if task.reply_schema is not None:
        failure = _schema_failure(task.reply_schema, reply)
        yield Score.of_check("reply_schema", "wrong_reply", failure)


def _schema_failure(schema: dict[str, Any], reply: str) -> str | None:
    from sweepbench.json_schema.validation import first_error, validator_of

    try:
        value = json.loads(reply, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        why = "it is inside a code fence" if reply.startswith("```") else error
        return f"The reply is not JSON: {why}."
    try:
        misfit = first_error(validator_of(schema, is_found), value)
    except (RecursionError, OverflowError):
        misfit = "it is too deep or too large to check"
    return misfit and f"The reply does not fit reply_schema: {misfit}."


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
