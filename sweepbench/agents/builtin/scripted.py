"""Agents that call no model. They show whether a task can be passed, and whether it is too easy."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby

from sweepbench.episode.conversation import converse
from sweepbench.episode.episode import Episode
from sweepbench.episode.users.tools import call_as_user, user_tools
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.scorers.reference import (
    by_message,
    reference_calls,
    reference_text,
    reply_call,
    reply_to_message,
)
from sweepbench.spec.task import PlannedCall

IDLE_REPLY = "Thank you for your message."


def play_oracle(episode: Episode, _config: object = None) -> None:
    task, domain_set = episode.task, episode.domain_set
    play_script(episode, reference_calls(task, domain_set), reference_text(task, domain_set))


def play_nothing(episode: Episode, _config: object = None) -> None:
    converse(episode, lambda _: _answer(episode, [], IDLE_REPLY))


def play_script(episode: Episode, calls: Iterable[PlannedCall], reply: str) -> None:
    """`reply` is the last one. In a conversation, those before it are the reference's."""
    exchanges = enumerate(by_message(episode.task, calls), start=1)

    def respond(_dialogue: Sequence[Message]) -> str:
        number, due = next(exchanges)
        return _answer(episode, due, reply_to_message(episode.task, number, reply))

    converse(episode, respond)


def _answer(episode: Episode, calls: Iterable[PlannedCall], reply: str) -> str:
    """No model asks for these calls, so the checks take each for a turn of its own."""
    last = reply_call(episode.task, episode.domain_set, reply)
    make_calls(episode, [*calls, *([last] if last else [])])
    return reply


def make_calls(episode: Episode, calls: Iterable[PlannedCall]) -> None:
    """A call to one of the user's own tools is made as the user."""
    theirs = user_tools(episode)
    for are_theirs, group in groupby(calls, lambda call: call.tool_name in theirs):
        if are_theirs:
            for call in group:
                call_as_user(episode, call.tool_name, call.arguments)
        else:
            made = [
                RequestedCall("", c.tool_name, json.dumps(c.arguments), c.arguments) for c in group
            ]
            if episode.task.domains or not any(
                a.own_tools for a in episode.assignment.sweep.agents
            ):
                episode.act(made, offered=episode.domain_set.tools)
                continue
            # The task is for an agent's own tools, which only that agent can run.
            for one in made:
                episode.note_own_call(one, "")
