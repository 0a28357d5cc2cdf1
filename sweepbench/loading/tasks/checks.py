"""Checks that the fields which make a task a conversation agree with one another."""

from collections.abc import Iterator

from sweepbench.diagnostics import Place, shown
from sweepbench.spec.task import Task

_NEED_A_CONVERSATION = (
    *("earlier_messages", "agent_greeting"),
    *("conversation_limits", "reference_replies"),
)


def check_conversation(task: Task, place: Place) -> None:
    for at, what in _problems(task, place):
        at.report(what)
    sent = len(task.script)
    for at, number in _message_numbers(task, place):
        if not task.simulated_user and number > sent:
            what = f"it names message {number}, but the user sends only {sent}."
            at.report(f"{what} The prompt is message 1, and follow_ups come next.")
        elif task.simulated_user and number > task.most_user_messages:
            what = f"it names message {number}, which is more than the user's max_turns."
            at.report(f"{what} Raise that.")
        elif number > sent:
            what = f"it names message {number}, which the oracle and the simulator never reach."
            at.notice(f"{what} Add the user's messages as simulated_user.script.")


def _problems(task: Task, place: Place) -> Iterator[tuple[Place, str]]:
    if not task.is_conversation:
        for field in filter(lambda name: getattr(task, name), _NEED_A_CONVERSATION):
            yield place / field, "it is for a conversation. Add follow_ups or simulated_user."
        return
    if task.single_turn:
        yield place / "single_turn", "a conversation has several turns. Remove one of the two."
    if task.earlier_messages and not task.agent_greeting:
        yield place / "earlier_messages", "they lead up to agent_greeting. Add that."
    if task.follow_ups and not task.prompt:
        yield place / "follow_ups", "they follow the prompt, and the task has none. Give it one."
    for at, text in _texts(task, place):
        if not text.strip():
            yield at, "it is empty. Write the text, or remove it."
    if user := task.simulated_user:
        for text in task.script:
            if any(token.strip() and token in text for token in user.stop_tokens):
                what = f"the message {shown(text)} holds a stop token, but the agent is sent it."
                yield place / "simulated_user", f"{what} Leave it out: a script ends by itself."
    if task.reference_replies and (given := len(task.reference_replies)) != len(task.script):
        what = f"there are {given}, but the user's messages number {len(task.script)}."
        yield place / "reference_replies", f"{what} Give one for each, the prompt included."
    if task.reference_replies and task.reference_reply is not None:
        yield place / "reference_reply", "reference_replies holds the last reply too. Keep one."
    for index, call in enumerate(task.expected_tool_calls or ()):
        if any(needed.reply for needed in call.prerequisites):
            yield place / "expected_tool_calls" / index, "`reply` is only for reply_after."


def _texts(task: Task, place: Place) -> Iterator[tuple[Place, str]]:
    lists = [(place / "follow_ups", task.follow_ups)]
    lists.append((place / "reference_replies", task.reference_replies))
    if user := task.simulated_user:
        at = place / "simulated_user"
        yield at, user.instructions
        lists += [(at / "script", user.script), (at / "stop_tokens", user.stop_tokens)]
    for at, texts in lists:
        yield from ((at / index, text) for index, text in enumerate(texts))


def _message_numbers(task: Task, place: Place) -> Iterator[tuple[Place, int]]:
    for field in ("expected_tool_calls", "oracle_plan"):
        for index, call in enumerate(getattr(task, field) or ()):
            if call.after_message:
                yield place / field / index / "after_message", call.after_message
    for index, needed in enumerate(task.reply_after):
        if needed.reply:
            yield place / "reply_after" / index / "reply", needed.reply
