"""Which calls share a rate limit, and which share a server, whose level lua/server.lua learns."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

from sweepbench.credentials.keys import read_key
from sweepbench.llm.limits.pressure import GroupKeys, keys_of
from sweepbench.spec.model import ModelSpec


def limit_group(model: ModelSpec) -> str:
    """The group of this process's calls to the model.

    A provider counts by key. So two pools that hold one key share a group, and two that hold
    different keys under one variable's name do not.
    """
    key = read_key(model.api_key_env) if model.api_key_env and not model.limits.group else None
    return f"{model.limit_group} {_tag(key)}" if key else model.limit_group


@lru_cache(maxsize=64)
def _tag(key: str) -> str:
    """The tag is stored, so it is too short, and too slow to compute, to give the key away."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(errors="replace"), b"group", 10_000, 4).hex()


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
    return ServerKeys(f"{stem}:level", f"{stem}:in-flight", f"{stem}:ends", model.is_local)
