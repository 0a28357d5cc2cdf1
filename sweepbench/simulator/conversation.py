"""The simulator's two parts in a conversation: finding the agent's place, and playing the user."""

from dataclasses import replace

from sweepbench.episode.prefix import history_of
from sweepbench.protocols.messages import Message
from sweepbench.scorers.reference import by_message
from sweepbench.simulator.play import Player
from sweepbench.simulator.prompt import Prompt, Speech
from sweepbench.spec.task import Task


def in_exchange(player: Player, prompt: Prompt) -> tuple[Player, Prompt]:
    """Both, narrowed to the user's latest message, which is answered like a task of its own."""
    replier = player.domain_set.replier
    reply_tool = replier.reply_tool if replier else None
    earlier = sum(m.role == "user" and not m.calls for m in player.task.earlier_messages)
    number, start, has_replied = -earlier, 0, True
    for place, message in enumerate(prompt.messages):
        if message.role == "user" and has_replied:
            number, start, has_replied = number + 1, place, False
        elif _is_reply(message, reply_tool):
            has_replied = True
    return replace(player, message=max(number, 1)), prompt.from_message(start)


def _is_reply(message: Message, reply_tool: str | None) -> bool:
    # Imported late, since it loads LangGraph, which would slow a worker's start.
    from sweepbench.agents.builtin.supervisor import SPECIALIST_REPLIED

    if message.role != "assistant":
        return message.text.startswith(SPECIALIST_REPLIED)
    called = [call.name for call in message.calls]
    lines = message.text.splitlines()
    called += [line.removeprefix("Action: ") for line in lines if line.startswith("Action: ")]
    return not called or reply_tool in called


def as_user(task: Task, prompt: Prompt) -> Speech:
    """Says the task's script, makes the reference's calls to its own tools, and hangs up."""
    assert task.simulated_user is not None
    present = prompt.messages[1 + len(history_of(task, "user")) :]
    own = [message for message in present if message.role == "assistant"]
    calls_made = sum(bool(message.calls) for message in own)
    sent = len(own) - calls_made
    exchanges = by_message(task, task.oracle_plan or ())[:sent]
    due = [call for calls in exchanges for call in calls if call.tool_name in prompt.tools.names]
    if calls_made < len(due):
        return Speech(calls=(due[calls_made],))
    script = task.script
    return Speech(script[sent] if sent < len(script) else task.simulated_user.stop_tokens[0])
