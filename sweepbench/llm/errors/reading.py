"""Finds the provider's own words in an error, whichever protocol it came in."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sweepbench.protocols.completion import parse_body

_LONGEST_TEXT = 100_000
# Gateways wrap the error of the provider behind them, and a gateway may stand behind another.
_DEEPEST_WRAPPING = 4
_NAME = re.compile(r"[\w.-]{1,120}")
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class ProviderError:
    """Only the fields in which a provider speaks for itself. Any other may hold our request."""

    # 200 for an error that came inside a reply or a stream.
    status: int
    message: str = ""
    # Its code, its type and any other name that the provider gives it, the most specific first.
    codes: tuple[str, ...] = ()
    # The field of the request that it is about.
    param: str | None = None
    # The HTTP status that it names. This is the real one if `status` is 200.
    named_status: int | None = None
    retry_delay: str | None = None
    # What the model wrote, where that is what the provider could not read.
    generation: str | None = None
    # The start of a body that holds no message. It is shown to the user, and never classified.
    unread: str = ""


def read_error(status: int, body: Any) -> ProviderError:
    """`body` is what `parse_body` returned, and may be of any shape."""
    layers = [*_layers(body)]
    innermost_first = layers[::-1]
    details = [detail for layer in innermost_first for detail in _objects(layer.get("details"))]
    quotas = [quota for detail in details for quota in _objects(detail.get("violations"))]
    names = [
        *_values(details, "error_code", "reason"),
        *_values(quotas, "quotaId"),
        *_values(innermost_first, "code", "type", "status"),
    ]
    message = " ".join(dict.fromkeys(filter(None, map(_message, layers))))[:_LONGEST_TEXT]
    statuses = [int(name) for name in names if re.fullmatch(r"[45][0-9][0-9]", name)]
    codes = [n for n in names if _NAME.fullmatch(n) and not n.isdigit() and n != "error"]
    return ProviderError(
        status,
        message,
        tuple(dict.fromkeys(codes)),
        param=next(_values(innermost_first, "param"), None),
        named_status=next(iter(statuses), None),
        retry_delay=next(_values(details, "retryDelay"), None),
        generation=next(_values(innermost_first, "failed_generation"), None),
        unread="" if message or codes or not body else _start_of(body),
    )


def _layers(body: Any) -> Iterator[dict[str, Any]]:
    """The error object, and each one that it wraps."""
    for _ in range(_DEEPEST_WRAPPING):
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, str):
            yield {"message": body}
        if not isinstance(body, dict):
            return
        yield body
        # OpenRouter passes on its upstream's answer as text.
        raw = next(_values(_objects(body.get("metadata")), "raw"), None)
        wrapped = [body.get("error"), body.get("innererror"), body.get("detail")]
        body = (
            parse_body(raw.encode(errors="replace")) if raw else next(filter(None, wrapped), None)
        )


def _message(layer: dict[str, Any]) -> str:
    text = next(_values([layer], "message", "Message", "msg"), "")[:_LONGEST_TEXT]
    if re.match(r"\s*<(!doctype|html|head|body|h1|title)", text, re.IGNORECASE):
        return " ".join(html.unescape(_MARKUP.sub(" ", text)).split())
    return text.strip()


def _objects(value: Any) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _values(objects: list[dict[str, Any]], *names: str) -> Iterator[str]:
    for found in objects:
        yield from (str(found[name]) for name in names if type(found.get(name)) in (str, int))


def _start_of(body: Any) -> str:
    try:
        return json.dumps(body, default=str)[:500]
    except RecursionError:
        return ""
