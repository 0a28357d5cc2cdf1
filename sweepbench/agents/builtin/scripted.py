"""Agents that call no model. They show whether a task can be passed, and whether it is too easy."""

import json
from collections.abc import Iterable

from sweepbench.episode.episode import Episode
from sweepbench.llm.completion import RequestedCall
from sweepbench.scoring.reference import reference_calls, reference_text, reply_call
from sweepbench.spec.task import PlannedCall

IDLE_REPLY = "Thank you for your message."


def play_oracle(episode: Episode, _config: object = None) -> None:
    task, domain_set = episode.task, episode.domain_set
    play_script(episode, reference_calls(task, domain_set), reference_text(task, domain_set))


def play_nothing(episode: Episode, _config: object = None) -> None:
    play_script(episode, [], IDLE_REPLY)


def play_script(episode: Episode, calls: Iterable[PlannedCall], reply: str) -> None:
    """No model asks for these calls, so the checks take each for a turn of its own."""
    last = reply_call(episode.task, episode.domain_set, reply)
    make_calls(episode, [*calls, *([last] if last else [])])
    episode.conclude(reply)


def make_calls(episode: Episode, calls: Iterable[PlannedCall]) -> None:
    requested = [
        RequestedCall("", c.tool_name, json.dumps(c.arguments), c.arguments) for c in calls
    ]
    episode.act(requested, offered=episode.domain_set.tools)
