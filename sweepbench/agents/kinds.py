"""The registry of agent kinds, and the one function that plays an episode with any of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from langchain_core.runnables import RunnableConfig
from langsmith import uuid7
from langsmith.utils import tracing_is_enabled

from sweepbench.agents.builtin import react, scripted, supervisor, swarm, text_react
from sweepbench.agents.gateway.access import Access, open_gateway
from sweepbench.agents.own import command, contract, url
from sweepbench.episode.conversation import Respond
from sweepbench.episode.episode import Episode, RunOver
from sweepbench.protocols.messages import Message
from sweepbench.spec.agent import AgentKind
from sweepbench.system import imports

# A kind of agent plays one episode to its end. It makes model calls with `episode.call` and tool
# calls with `episode.act`, in a function that it gives to `converse`. The episode records each step
# and enforces the limits, by raising `RunOver`. The config carries a LangGraph graph's tracing id.
Agent = Callable[[Episode, RunnableConfig], None]


def _open_factory(episode: Episode, config: RunnableConfig) -> AbstractContextManager[Respond]:
    # Imported only when needed, since it loads OpenAI's client, which is slow and large.
    with imports.lock:
        from sweepbench.agents.own import factory

    return factory.open_agent(episode, config)


@contextmanager
def _open_outside(
    respond: Callable[[Episode, Access, Sequence[Message]], str | None],
    episode: Episode,
    _config: RunnableConfig,
) -> Iterator[Respond]:
    """For an agent in another process, which reaches the episode through the gateway."""
    with open_gateway(episode) as access:
        # Used as a decorator, it opens a new exchange around each call.
        yield access.run.exchange()(partial(respond, episode, access))


AGENTS: dict[AgentKind, Agent] = {
    "react": react.play,
    "text_react": text_react.play,
    "supervisor": supervisor.play,
    "swarm": swarm.play,
    "tool_search": react.play,
    "custom": partial(contract.play, _open_factory),
    "command": partial(contract.play, partial(_open_outside, command.respond)),
    "url": partial(contract.play, partial(_open_outside, url.respond)),
    "oracle": scripted.play_oracle,
    "do_nothing": scripted.play_nothing,
}


def play(episode: Episode) -> None:
    """Returns when the run can be scored, and raises the fault if it cannot."""
    config = RunnableConfig()
    is_graph = episode.agent.calls_model and episode.agent.kind not in ("command", "url")
    if is_graph and tracing_is_enabled():
        config["run_id"] = trace_id = uuid7()
        config["metadata"] = {
            "sweep": episode.assignment.sweep.name,
            "task_id": episode.task.task_id,
        }
        episode.trace_id = str(trace_id)
    try:
        with suppress(RunOver):
            AGENTS[episode.agent.kind](episode, config)
    except Exception:
        # The agent may have wrapped our fault in an error of its own.
        if episode.fault is None:
            raise
    if episode.fault:
        raise episode.fault
