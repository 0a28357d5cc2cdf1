"""Finds a cap that a server will take, after it has refused the room that a request asked for.

An agent sets its cap for the model that it was written for. Another model may write less, and
vLLM refuses a short prompt if the prompt and the cap together pass its context.
"""

import re

from sweepbench.llm.faults import Fault

# With less room than this, the prompt itself is what does not fit.
_LEAST_CAP = 256
_ABOUT_THE_CAP = re.compile(r"max\w* ?tokens|output.tokens|the (completion|output)", re.IGNORECASE)
# The context or the most output, as vLLM, SGLang, OpenAI, Groq, Bedrock, Anthropic and DeepSeek
# word it.
_LIMIT = re.compile(
    r"(?:context length (?:is|of)|max_model_len\D*|at most|or equal to `?|model limit of"
    r"|(?:\+|max_tokens:) \d+ >|is \[1,) ?(\d+)"
)
_TOTAL = re.compile(r"requested (?:about |a total of )?(\d+) tokens")
_INPUT = re.compile(r"(\d+) (?:input tokens|\+ \d+ >)")


def smaller_cap(fault: Fault, cap: int | None) -> int | None:
    """None unless a smaller cap than the one that was sent may help."""
    said = str(fault)
    if not (cap and fault.reason in ("context", "request_refused") and fault.status in (400, 422)):
        return None
    limit, total, counted = (pattern.search(said) for pattern in (_LIMIT, _TOTAL, _INPUT))
    quotes_cap = re.search(rf"\b{cap}\b", said)
    if not (limit and (quotes_cap or _ABOUT_THE_CAP.search(said))):
        return None
    used = int(counted[1]) if counted else int(total[1]) - cap if total and quotes_cap else None
    room = int(limit[1]) - (used or 0)
    # A server that did not count the whole prompt implies more room than there is.
    is_inexact = "at least" in said or (used is None and "max_model_len" in said)
    smaller = room // 2 if is_inexact else room
    return smaller if smaller >= _LEAST_CAP and room < cap else None
