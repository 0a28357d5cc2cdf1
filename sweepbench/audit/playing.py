"""Plays a solution turn by turn, through the real tools, as a model would have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sweepbench.agents.builtin.scripted import make_calls
from sweepbench.episode.episode import Assignment, Episode, open_episode
from sweepbench.runs import ModelStep, Run
from sweepbench.scoring.reference import reply_call
from sweepbench.scoring.variants import Calls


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
        for calls in script.turns:
            take_turn(episode, calls)
        episode.conclude(script.text)
        run = episode.run()
        yield replace(run, answer=replace(run.answer, steps=run.steps))
