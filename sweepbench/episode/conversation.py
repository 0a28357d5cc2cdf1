"""Lets the user and the agent speak in turn. An exchange is one message and the reply to it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sweepbench.episode.episode import Episode, RunOver
from sweepbench.episode.users.simulated import ModelUser
from sweepbench.protocols.attachments import user_message
from sweepbench.protocols.messages import Message
from sweepbench.records.runs import AgentMessage, EndedBy, UserMessage

# Given the user's messages and the agent's earlier replies, it returns the agent's last words. It
# returns None, or raises `RunOver`, if it was stopped, as it is once it has used the reply tool.
Respond = Callable[[Sequence[Message]], str | None]
# Given what the two have said so far, it returns the user's next message, or why there is none. An
# exception is never the agent's failure: the job ends `error`.
Speak = Callable[[Sequence[Message]], UserMessage | EndedBy]


def converse(episode: Episode, respond: Respond) -> None:
    if not (task := episode.task).is_conversation:
        _let_respond(episode, respond, [user_message(task.prompt, task.attachments)])
        return
    # Replaced below, unless something raises.
    episode.ended_by = "error"
    ended_by = _take_turns(episode, respond)
    episode.ended_by = "limit" if episode.ending in ("step_limit", "tool_errors") else ended_by


def _take_turns(episode: Episode, respond: Respond) -> EndedBy:
    speak = _user_for(episode)
    dialogue = [Message(m.role, m.text) for m in episode.task.earlier_messages if not m.calls]
    if greeting := episode.task.agent_greeting:
        episode.steps.append(AgentMessage(text=greeting))
        dialogue.append(Message("assistant", greeting))
    attachments = episode.task.attachments
    while isinstance(said := speak(dialogue), UserMessage):
        episode.steps.append(said)
        episode.limits.count_steps(1)
        if episode.end_if_at_limit() or said.hangs_up:
            return "user"
        dialogue.append(user_message(said.text, attachments))
        attachments = ()
        episode.begin_exchange()
        _let_respond(episode, respond, tuple(dialogue))
        reply = episode.end_exchange()
        if reply is None or episode.end_if_at_limit():
            return "agent"
        dialogue.append(Message("assistant", reply.text))
    return said


def _user_for(episode: Episode) -> Speak:
    task = episode.task
    # The oracle cannot adapt to what a model says, so it gets the reference solution's user.
    if task.simulated_user is None or not episode.agent.calls_model:
        script = (UserMessage(text=text) for text in task.script)
        return lambda _dialogue: next(script, None) or "script"
    assert episode.user_meter is not None, "A simulated user needs a model."
    return ModelUser(episode, task.simulated_user, episode.user_meter).speak


def _let_respond(episode: Episode, respond: Respond, dialogue: Sequence[Message]) -> None:
    with suppress(RunOver):
        if (text := respond(dialogue)) is not None:
            episode.conclude(text)
    if episode.fault:
        raise episode.fault
