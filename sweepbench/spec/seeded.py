"""Random orders that are the same on every machine."""

import hashlib
from collections.abc import Iterable


def seeded_order(names: Iterable[str], seed: int | str) -> list[str]:
    """Shuffle by each name's own hash, so that a small sample is part of every larger one."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
