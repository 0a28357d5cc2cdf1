"""Which calls share a rate limit."""

import hashlib
from functools import lru_cache

from sweepbench.credentials.keys import read_key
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
