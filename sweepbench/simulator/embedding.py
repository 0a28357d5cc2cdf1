"""Embeddings that count words, so that a dry run's search finds texts that share some."""

import math
import re
from typing import Any

from xxhash import xxh3_64_intdigest

from sweepbench.simulator.prompt import tokens_in

_DIMENSIONS = 256


def embed(body: dict[str, Any]) -> dict[str, Any]:
    given = body["input"]
    # A list of numbers is the token ids of one text.
    is_batch = isinstance(given, list) and not isinstance(given[0], int)
    texts, size = [*map(str, given if is_batch else [given])], body.get("dimensions") or _DIMENSIONS
    data = [
        {"object": "embedding", "index": index, "embedding": _vector(text, size)}
        for index, text in enumerate(texts)
    ]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), tokens_in(sum(map(len, texts))))
    return {"object": "list", "model": body["model"], "data": data, "usage": usage}


def _vector(text: str, size: int) -> list[float]:
    counts = [0] * size
    for word in re.findall(r"\w+", text.lower()) or [""]:
        counts[xxh3_64_intdigest(word.encode(errors="replace")) % size] += 1
    length = math.hypot(*counts)
    return [count / length for count in counts]
