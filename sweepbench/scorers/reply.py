"""Checks how the reply was sent, for a task with `reply_arguments`: once, last, and to whom.

In a conversation this holds for the reply to each of the user's messages.
"""

from sweepbench.records.runs import Run, ToolCall
from sweepbench.scorers.matching.matchers import arguments_mismatch, shown
from sweepbench.scorers.matching.trajectory import Failure
from sweepbench.scorers.turns import TimedCall, exchange_count, timed_calls
from sweepbench.spec.task import Task


def wrong_reply(task: Task, run: Run) -> Failure | None:
    if task.reply_arguments is None:
        return None
    timed = timed_calls(run.steps)
    for number in range(1, exchange_count(run.steps) + 1):
        if detail := _fault(task, run, [t for t in timed if t.message == number], number):
            where = f"After the user's message {number}: " if task.is_conversation else ""
            return "wrong_reply", where + detail
    return None


def reply_name(task: Task, number: int) -> str:
    return f"Reply {number}" if task.is_conversation else "The reply"


def is_sent_reply(call: ToolCall) -> bool:
    return call.kind == "reply" and call.status == "ok"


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

    "Done" beside a deed that then succeeds is true, so that passes.
    """
    sent = f"The reply was sent in the same turn as {call.name}"
    if call.status != "ok":
        return f"{sent}, before seeing that it failed: {shown(call.result)}."
    is_needed = any(entry.name == call.name for entry in task.required_calls)
    if is_needed and call.changed_state is False:
        return f"{sent}, so it cannot rest on what that look-up found."
    return None
