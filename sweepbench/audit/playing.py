"""Plays a solution turn by turn, through the real tools, as a model would have."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from sweepbench.agents.builtin.scripted import make_calls
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.conversation import converse
from sweepbench.episode.episode import Episode, open_episode
from sweepbench.protocols.messages import Message
from sweepbench.records.runs import ModelStep, Run
from sweepbench.scorers.reference import reply_call, reply_to_message
from sweepbench.scorers.variants import Calls


@dataclass(frozen=True)
class Script:
    """The calls of each turn, the reply tool's among them, and the final text."""

    turns: Sequence[Calls]
    text: str


def one_by_one(calls: Calls) -> list[Calls]:
    return [(call,) for call in calls]


def with_reply(assignment: Assignment, turns: Sequence[Calls], text: str) -> Script:
    reply = reply_call(assignment.task, assignment.domain_set, text)
    return Script([*turns, (reply,)] if reply else turns, text)


def take_turn(episode: Episode, calls: Calls) -> None:
    episode.steps.append(ModelStep(text=""))
    make_calls(episode, calls)


@contextmanager
def played(assignment: Assignment, script: Script) -> Iterator[Run]:
    """The run that the script makes. Its environments stay open for the checks."""
    with open_episode(assignment) as episode:
        converse(episode, partial(_respond, episode, script, deque(script.turns)))
        yield episode.run()


def _respond(
    episode: Episode, script: Script, turns: deque[Calls], dialogue: Sequence[Message]
) -> str:
    """Take the turns that are due. Before the last message, the replies are the reference's."""
    task, number = episode.task, sum(message.role == "user" for message in dialogue)
    is_last = number == len(task.script)
    while turns and (is_last or all((call.after_message or 1) <= number for call in turns[0])):
        take_turn(episode, turns.popleft())
    text = reply_to_message(task, number, script.text)
    if not is_last and (reply := reply_call(task, episode.domain_set, text)):
        take_turn(episode, (reply,))
    return text
