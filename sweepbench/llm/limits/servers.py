"""What the limiter needs to learn how many calls a server works on at once: see lua/server.lua."""

from dataclasses import dataclass

from sweepbench.llm.limits.pressure import GroupKeys, keys_of
from sweepbench.protocols.completion import Usage
from sweepbench.spec.model import ModelSpec


@dataclass(frozen=True)
class ServerKeys:
    state: str
    in_flight: str
    # When its last calls ended.
    ends: str
    is_local: bool


def may_queue(model: ModelSpec) -> bool:
    """False only for the simulator, and for a hosted provider at its own address."""
    return not model.simulated and (model.is_local or model.base_url != model.preset.base_url)


def server_keys(model: ModelSpec, group: GroupKeys) -> ServerKeys:
    """A local server's models share one machine. Any other address may be a proxy to many."""
    stem = f"{(keys_of(str(model.base_url)) if model.is_local else group).state}:server"
    return ServerKeys(stem, f"{stem}:in-flight", f"{stem}:ends", model.is_local)


def sizes_of(usage: Usage) -> list[float]:
    """A call's size in three ways: all calls alike, as work for a GPU, and as work for a CPU."""
    read = max(0, (usage.input_tokens or 0) - (usage.cached_tokens or 0))
    written = max(1, usage.output_tokens or 0)
    return [1, written + read / 50, written + read / 3]
