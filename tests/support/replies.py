"""What the tests' provider can answer. Each helper works on all four protocols."""

import json
import threading
from dataclasses import dataclass, field, replace
from typing import Any

from tests.support.protocols.bodies import BODIES

COUNTED = "counted by the provider"


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    # (name, arguments). Arguments given as a string go out as they are, broken or not.
    calls: tuple = ()
    finish_reason: str | None = None
    refusal: str | None = None
    # Whether every criterion passes, or each one's verdict by its key.
    verdict: bool | dict | None = None
    # A dict in Chat Completions form overrides those counts; None leaves usage out.
    usage: Any = COUNTED
    thinking: str | None = None
    # For the thinking block on Messages, and for the first call on Gemini.
    signature: str | None = None
    message_fields: dict = field(default_factory=dict)
    first_call_fields: dict = field(default_factory=dict)
    leading_items: tuple = ()
    # Sent in place of a completion: bytes as they are, anything else as JSON.
    body: Any = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay_seconds: float = 0.0
    until: threading.Event | None = None
    seconds_per_byte: float = 0.0
    # Reset the connection after this many bytes of the answer, or events of a stream.
    reset_after: int | None = None
    # For a stream: a pause after each event, and a function that may damage the list of events.
    seconds_per_event: float = 0.0
    edit_events: Any = list


def text(words="OK", **options):
    return Reply(text=words, **options)


def call(name, arguments=None, **options):
    return calls((name, {} if arguments is None else arguments), **options)


def calls(*pairs, **options):
    return Reply(calls=pairs, **options)


def verdicts(passed=True, **options):
    """Answers a judge's request in the way that it asks: by function call or as JSON text."""
    return Reply(verdict=passed, **options)


def error(status, message="Something went wrong.", *, headers=None, **fields):
    """`fields` go into the error object: code, type, param and the like."""
    return raw({"error": {"message": message, **fields}}, status, headers)


def throttled(retry_after=None, headers=None):
    asked = {} if retry_after is None else {"retry-after": str(retry_after)}
    said = {"code": "rate_limit_exceeded", "headers": asked | (headers or {})}
    return error(429, "Rate limit reached.", **said)


def raw(body, status=200, headers=None):
    return Reply(body=body, status=status, headers=headers or {})


def slow(reply, seconds):
    return replace(reply, delay_seconds=seconds)


def hang(until=None, then=None):
    """Says nothing until the event is set, then `then`. Closing the provider ends the wait."""
    return replace(then or text(), until=until or threading.Event())


def trickle(reply=None, seconds_per_byte=0.05):
    return replace(reply or text(), seconds_per_byte=seconds_per_byte)


def reset(after_bytes=0):
    return text(reset_after=after_bytes)


def render(reply, request):
    """The body to send, and the usage in it in Chat Completions form."""
    if reply.body is not None:
        return reply.body, reply.body.get("usage") if isinstance(reply.body, dict) else None
    if reply.verdict is not None:
        reply = _as_verdicts(reply, request)
    made = [
        (f"call_{request.turn}_{place}", name, args if isinstance(args, str) else json.dumps(args))
        for place, (name, args) in enumerate(reply.calls)
    ]
    usage = None
    if reply.usage is not None:
        written = len(reply.text or "") + sum(len(name + args) for _, name, args in made)
        usage = {"prompt_tokens": request.prompt_tokens, "completion_tokens": written // 4 + 1}
        usage |= {} if reply.usage == COUNTED else reply.usage
        usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
    return BODIES[request.api](request, reply, made, usage), usage


def _as_verdicts(reply, request):
    given = reply.verdict
    found = {
        key: {"reason": "As scripted.", "passed": given[key] if isinstance(given, dict) else given}
        for key in request.criteria
    }
    if request.tool_names:
        return replace(reply, calls=((request.tool_names[0], found),))
    return replace(reply, text=json.dumps(found))


def vectors(request, of=lambda text: [float(len(text)), 1.0]):
    """Answers a request for embeddings, in either form, at five tokens for each text."""
    body = request.body
    if "requests" in body:
        texts = [each["content"]["parts"][0]["text"] for each in body["requests"]]
        usage = {"promptTokenCount": 5 * len(texts)}
        return raw({"embeddings": [{"values": of(text)} for text in texts], "usageMetadata": usage})
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    data = [{"object": "embedding", "index": n, "embedding": of(t)} for n, t in enumerate(texts)]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), 5 * len(texts))
    return raw({"object": "list", "model": body["model"], "data": data, "usage": usage})
