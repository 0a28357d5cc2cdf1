"""Finds a cap that a server will take, after it has refused the room that a request asked for.

An agent sets its cap for the model that it was written for. Another model may write less, and
vLLM refuses a short prompt if the prompt and the cap together pass its context.
"""

import re

from sweepbench.llm.faults import Fault

# With less room than this, the prompt itself is what does not fit.
_LEAST_CAP = 256
_ABOUT_THE_CAP = re.compile(r"max_?\w*tokens|output tokens|in the (completion|output)", re.I)
# The context or the most output, in the words of vLLM, OpenAI, Anthropic and DeepSeek.
_LIMIT = re.compile(
    r"(?:context length is|max_model_len\D*|at most|\+ \d+ >|max_tokens: \d+ >|is \[1,) ?(\d+)"
)
_INPUT = re.compile(r"(\d+) (?:in the messages|input tokens|of text input|\+ \d+ >)")


def smaller_cap(fault: Fault, cap: int | None) -> int | None:
    """None unless a smaller cap than the one that was sent may help."""
    said = str(fault)
    if not (cap and fault.reason in ("context", "request_refused") and fault.status in (400, 422)):
        return None
    limit, used = _LIMIT.search(said), _INPUT.search(said)
    if not (_ABOUT_THE_CAP.search(said) and limit):
        return None
    room = int(limit[1]) - (int(used[1]) if used else 0)
    if room >= cap:
        return None
    # Where the server stopped counting early, the room that it implies is too large.
    is_exact = "at least" not in said and (used or "max_model_len" not in said)
    smaller = room if is_exact else room // 2
    return smaller if smaller >= _LEAST_CAP else None
