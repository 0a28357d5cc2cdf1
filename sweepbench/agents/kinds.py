"""Runs an episode with the agent of its kind."""

from collections.abc import Callable
from contextlib import suppress

from langchain_core.runnables import RunnableConfig
from langsmith import uuid7
from langsmith.utils import tracing_is_enabled

from sweepbench.agents.builtin import react, scripted, supervisor, swarm, text_react
from sweepbench.agents.own import factory
from sweepbench.episode.episode import Episode, RunOver
from sweepbench.spec.sweep import AgentKind

_PLAYERS: dict[AgentKind, Callable[[Episode, RunnableConfig], None]] = {
    "react": react.play,
    "text_react": text_react.play,
    "supervisor": supervisor.play,
    "swarm": swarm.play,
    "tool_search": react.play,
    "custom": factory.play,
    "oracle": scripted.play_oracle,
    "do_nothing": scripted.play_nothing,
}


def play(episode: Episode) -> None:
    """Returns when the run has ended by the agent's own doing, and raises on any other fault."""
    config = RunnableConfig()
    if episode.agent.calls_model and tracing_is_enabled():
        config["run_id"] = trace_id = uuid7()
        config["metadata"] = {
            "sweep": episode.assignment.sweep.name,
            "task_id": episode.task.task_id,
        }
        episode.trace_id = str(trace_id)
    try:
        with suppress(RunOver):
            _PLAYERS[episode.agent.kind](episode, config)
    except Exception:
        # The agent may have wrapped our fault in an error of its own.
        if episode.fault is None:
            raise
    if episode.fault:
        raise episode.fault
