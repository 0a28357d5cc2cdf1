"""What the wires of Anthropic and Gemini share.

Callers write settings and content parts as Chat Completions does, so both must translate them.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sweepbench.protocols.common.lenient import as_object, as_text
from sweepbench.protocols.common.thinking import split_thinking
from sweepbench.protocols.messages import Message, Part, TextPart
from sweepbench.protocols.request import OUTPUT_CAP_PARAMS, Request, ResponseFormat, ToolChoice
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import PARAMS_WITHOUT_COUNTERPART

_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,", re.IGNORECASE)
_PDF_IN_BASE64 = "JVBERi"


class PartSource(NamedTuple):
    """An image or a file. It has either an address, or a media type and data in base64."""

    is_image: bool
    url: str = ""
    media_type: str = ""
    data: str = ""


def settings_of(model: ModelSpec, request: Request) -> dict[str, Any]:
    """The model's and the caller's params, without those that the protocol has no use for."""
    settings = {**model.params, **request.params}
    settings |= settings.pop("extra_body", None) or {}
    unused = PARAMS_WITHOUT_COUNTERPART[model.api]
    for name in ("stream", "stream_options", "n", *OUTPUT_CAP_PARAMS, *unused):
        settings.pop(name, None)
    return settings


def take_stop(settings: dict[str, Any], request: Request) -> list[str]:
    given = settings.pop("stop", None)
    stop = given if request.stop is None else request.stop
    return [stop] if isinstance(stop, str) else list(stop or ())


def take_tool_choice(settings: dict[str, Any], request: Request) -> ToolChoice | None:
    """A choice in the protocol's own form is left among the settings."""
    written = ToolChoice.read(settings.get("tool_choice"))
    if choice := request.tool_choice or written:
        settings.pop("tool_choice", None)
    return choice


def take_response_format(settings: dict[str, Any], request: Request) -> ResponseFormat | None:
    written = as_object(settings.pop("response_format", None))
    if request.response_format or not as_text(written.get("type")).startswith("json"):
        return request.response_format
    return ResponseFormat(written.get("json_schema"))


def count_system_messages(messages: Sequence[Message]) -> int:
    """Those at the start, which make up the system prompt. A later one is sent as the user's."""
    others = (place for place, m in enumerate(messages) if m.role not in ("system", "developer"))
    return next(others, 0)


def parts_of(message: Message) -> list[Part]:
    """Without blank text, which both providers refuse."""
    content = message.content
    parts = (TextPart(content),) if isinstance(content, str) else content
    return [part for part in parts if not isinstance(part, TextPart) or part.text.strip()]


def is_unedited(message: Message, written: str, call_count: int) -> bool:
    """Whether an assistant's message still says what the model wrote."""
    return message.text in (written, split_thinking(written)[1]) and (
        len(message.calls) == call_count
    )


def attachment_in(block: Mapping[str, Any]) -> PartSource | None:
    match block:
        case {"type": "image_url", "image_url": {"url": str(url)} | str(url)}:
            is_image = True
        case {"type": "file", "file": {"file_data": str(url)}} | {"file_url": str(url)}:
            is_image = False
        case {"type": "input_audio", "input_audio": {"data": str(data), "format": str(kind)}}:
            return PartSource(is_image=False, media_type=f"audio/{kind}", data=data)
        case _:
            return None
    if inline := _DATA_URL.match(url):
        return PartSource(is_image, media_type=inline[1], data=url[inline.end() :])
    if url.startswith(_PDF_IN_BASE64):
        # OpenAI describes `file_data` as plain base64.
        return PartSource(is_image, media_type="application/pdf", data=url)
    return PartSource(is_image, url)
