"""How much of a run's input a provider's prompt cache is sure to hold, for the estimate.

Only Anthropic's cache is counted. The others are automatic, and promise nothing.
"""

import re
from collections.abc import Sequence

from sweepbench.spec.model import ModelSpec

# The shortest prefix that is cached, in tokens, by the model's id. The first match counts.
_LEAST_PREFIX = {
    r"opus-5|(sonnet|haiku)-5-5|fable|mythos": 512,
    r"sonnet|opus-4-8": 1024,
    r"opus-4-7": 2048,
}
_LEAST_PREFIX_OTHERWISE = 4096


def cache_use(
    model: ModelSpec, shared_tokens: int, call_tokens: Sequence[int], *, is_first: bool
) -> tuple[int, int]:
    """The tokens that one run reads from the cache, and those that it writes there.

    `call_tokens` is each call's whole input. `shared_tokens` is the prefix that the run has in
    common with others, of which the first writes it.
    """
    if model.api != "messages" or not model.params.get("cache_control", True):
        return 0, 0
    matches = (n for pattern, n in _LEAST_PREFIX.items() if re.search(pattern, model.model))
    least = next(matches, _LEAST_PREFIX_OTHERWISE)
    held = 0 if is_first or shared_tokens < least else shared_tokens
    read = written = 0
    for tokens in call_tokens:
        if tokens >= least:
            read, written, held = read + held, written + tokens - held, tokens
    return read, written
