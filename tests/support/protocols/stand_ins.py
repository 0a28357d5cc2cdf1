"""Scripts that put a provider's own rules around another script's replies.

with Provider(anthropic := Anthropic(well_behaved)) as provider: ...
"""

import base64
import hashlib
import re
import threading
import time
from dataclasses import replace
from decimal import Decimal

import orjson

from tests.support.replies import raw

_LOOK_BACK_BLOCKS = 20
_THINKING = ("thinking", "redacted_thinking")


class Anthropic:
    """Caches by breakpoint, binds thinking to all that came before it, and keeps its own bill."""

    # USD per million tokens.
    PRICE = {"input": 3, "output": 15, "cached_input": 0.3, "cache_write": 3.75}  # noqa: RUF012

    def __init__(self, script, *, least_prefix=1024, seconds_to_begin=0.0, thinks=True):
        self.script, self.least_prefix = script, least_prefix
        self.seconds_to_begin, self.thinks = seconds_to_begin, thinks
        self.tokens = dict.fromkeys(("input", "output", "cached_input", "cache_write", "1h"), 0)
        self._cached, self._lock = set(), threading.Lock()

    @property
    def bill(self):
        prices = self.PRICE | {"1h": 2 * self.PRICE["input"]}
        return sum(n * Decimal(str(prices[kind])) for kind, n in self.tokens.items()) / 10**6

    @property
    def bill_without_caching(self):
        output = self.tokens["output"]
        read = sum(self.tokens.values()) - output
        return (read * self.PRICE["input"] + output * self.PRICE["output"]) / 10**6

    @property
    def share_read_from_cache(self):
        return self.tokens["cached_input"] / (sum(self.tokens.values()) - self.tokens["output"])

    def __call__(self, request):
        blocks = _blocks_of(request.body)
        prefixes, sizes = _prefixes(request.model, blocks)
        if why := _refusal(request, blocks, prefixes):
            error = {"type": "invalid_request_error", "message": why}
            return raw({"type": "error", "error": error}, 400)
        reply = self.script(request)
        if reply.body is not None:
            return reply
        marks = [
            place
            for place, (_, block) in enumerate(blocks, 1)
            if "cache_control" in block and sizes[place] >= self.least_prefix
        ]
        near = (p for mark in marks for p in range(max(0, mark - _LOOK_BACK_BLOCKS), mark + 1))
        read = max((sizes[place] for place in near if prefixes[place] in self._cached), default=0)
        written = sizes[marks[-1]] - read if marks else 0
        for_an_hour = bool(marks) and blocks[marks[-1] - 1][1]["cache_control"].get("ttl") == "1h"
        # What is written can be read only once the reply has begun.
        time.sleep(self.seconds_to_begin)
        output = 20 + 30 * len(reply.calls)
        with self._lock:
            self._cached.update(prefixes[mark] for mark in marks)
            self.tokens["input"] += sizes[-1] - read - written
            self.tokens["cached_input"] += read
            self.tokens["1h" if for_an_hour else "cache_write"] += written
            self.tokens["output"] += output
        cache = {"cached_tokens": read, "cache_write_tokens": written}
        cache["cache_write_1h_tokens"] = written * for_an_hour
        usage = {"prompt_tokens": sizes[-1], "completion_tokens": output}
        thinking = (reply.thinking or "") if self.thinks else None
        return replace(
            reply,
            usage=usage | {"prompt_tokens_details": cache},
            thinking=thinking,
            signature=_signature(prefixes[-1], thinking),
        )


def _blocks_of(body):
    """Each block with its role, in the order of the cache."""
    return [
        *(("tools", tool) for tool in body.get("tools", ())),
        *(("system", block) for block in body.get("system", ())),
        *((turn["role"], block) for turn in body["messages"] for block in turn["content"]),
    ]


def _prefixes(model, blocks):
    """The hash and the tokens of the first n blocks, for each n."""
    running = hashlib.sha1(model.encode())
    prefixes, sizes = [running.hexdigest()], [0]
    for role, block in blocks:
        content = orjson.dumps({k: v for k, v in block.items() if k != "cache_control"})
        running.update(role.encode() + content)
        prefixes.append(running.hexdigest())
        sizes.append(sizes[-1] + len(content) // 4 + 1)
    return prefixes, sizes


def _signature(*signed):
    return base64.b64encode(hashlib.sha1(repr(signed).encode()).digest()).decode()


def _refusal(request, blocks, prefixes):
    body, turns = request.body, request.body["messages"]
    faults = {
        "anthropic-version: header is required": "anthropic-version" not in request.headers,
        "Streaming is required for so long a reply": body["max_tokens"] > 21_333
        and not request.streams,
        "tool_choice: this model cannot be forced": body.get("tool_choice", {}).get("type")
        in ("any", "tool"),
        "At most 4 blocks may have cache_control": request.raw.count(b'"cache_control"') > 4,
        "The conversation must end with a user message": turns[-1]["role"] != "user",
    }
    for place, (role, block) in enumerate(blocks):
        if role == "tools" and block["input_schema"].keys() & {"anyOf", "oneOf", "allOf"}:
            return "input_schema does not support oneOf, allOf, or anyOf at the top level"
        if block.get("type") == "text" and not block["text"].strip():
            return "text content blocks must be non-empty"
        is_thinking = block.get("type") in _THINKING
        if is_thinking and block["signature"] != _signature(prefixes[place], block["thinking"]):
            return "Invalid signature. The block is bound to a different conversation."
    for turn, following in zip(turns, turns[1:], strict=False):  # noqa: RUF007
        ids = {block["id"] for block in turn["content"] if block["type"] == "tool_use"}
        if {block.get("tool_use_id") for block in following["content"][: len(ids)]} != ids:
            return "tool_use ids were found without tool_result blocks immediately after"
    return next((why for why, is_so in faults.items() if is_so), None)


class Gemini:
    """Signs the first call of each turn, and refuses a turn that comes back without that."""

    def __init__(self, script):
        self.script = script

    def __call__(self, request):
        if why := self._refusal(request):
            return raw({"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": why}}, 400)
        reply = self.script(request)
        return replace(reply, signature=_signature(len(request.body["contents"])))

    def _refusal(self, request):
        contents = request.body["contents"]
        if not all(re.match("[A-Za-z_]", name) for name in request.tool_names):
            return "Invalid function name."
        for place, content in enumerate(contents):
            if not content["parts"] or {"text": ""} in content["parts"]:
                return "contents.parts must not be empty."
            if not (calls := [part for part in content["parts"] if "functionCall" in part]):
                continue
            allowed = (_signature(place), "skip_thought_signature_validator")
            if calls[0].get("thoughtSignature") not in allowed:
                return "Function call is missing a thought_signature."
            results = [p.get("functionResponse") for p in contents[place + 1]["parts"]]
            asked = [call["functionCall"]["name"] for call in calls]
            if [result["name"] for result in results if result] != asked:
                return "The function responses must match the function calls."
        return None
