"""A provider's prompt cache: what it has lately answered is cheaper to send again."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence

from xxhash import xxh3_64_intdigest

LIFETIME_SECONDS = 300.0


def prefixes(model: str, parts: Sequence[str]) -> list[int]:
    """A hash of the prompt up to the end of each part."""
    hashes = [xxh3_64_intdigest(model.encode())]
    for part in parts:
        hashes.append(xxh3_64_intdigest(part.encode(), seed=hashes[-1]))
    return hashes[1:]


class PrefixCache:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        # Oldest first.
        self._used_at: OrderedDict[int, float] = OrderedDict()

    def known_parts(self, hashes: Sequence[int]) -> int:
        """How many of a prompt's first parts are cached."""
        with self._lock:
            oldest = self._clock() - LIFETIME_SECONDS
            while self._used_at and next(iter(self._used_at.values())) <= oldest:
                self._used_at.popitem(last=False)
            return next((n for n, h in enumerate(hashes) if h not in self._used_at), len(hashes))

    def keep(self, hashes: Sequence[int]) -> None:
        with self._lock:
            now = self._clock()
            for prefix in hashes:
                self._used_at[prefix] = now
                self._used_at.move_to_end(prefix)
