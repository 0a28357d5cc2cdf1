"""Puts a task's attachments into a message, and finds the images and PDFs in any message."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from xxhash import xxh3_128_hexdigest

from sweepbench.protocols.common.native import attachment_in
from sweepbench.protocols.messages import Message, OtherPart, TextPart
from sweepbench.spec.attachment import Attachment
from sweepbench.system.media import Media, measure_once


class InlineMedia(NamedTuple):
    # The type of its part.
    kind: str
    media: Media
    # What its base64 takes up in a request's body.
    characters: int


def user_message(text: str, attachments: Sequence[Attachment]) -> Message:
    parts = (OtherPart(_block(each, number)) for number, each in enumerate(attachments, 1))
    return Message("user", (TextPart(text), *parts) if attachments else text)


def _block(attachment: Attachment, number: int) -> dict[str, Any]:
    url = f"data:{attachment.media_type};base64,{b64encode(attachment.read()).decode()}"
    if attachment.is_image:
        return {"type": "image_url", "image_url": {"url": url}}
    # Only some protocols carry a name, and the real one might give their models the answer.
    return {"type": "file", "file": {"filename": f"attachment-{number}.pdf", "file_data": url}}


def media_of(attachments: Sequence[Attachment]) -> list[Media]:
    return [measure_once(each.sha256, each.read) for each in attachments]


def inline_media(message: Message) -> Iterator[InlineMedia]:
    """Links and files of other kinds are left out, since their size cannot be known."""
    blocks = [part.block for part in message.other_parts]
    # A wire may drop the parts of such a message, or send them as text.
    if message.role == "assistant" or any(
        block.get("type") not in ("image_url", "file") for block in blocks
    ):
        return
    for block in blocks:
        if (found := attachment_in(block)) and (data := found.data):
            with suppress(ValueError):
                media = measure_once(xxh3_128_hexdigest(data.encode()), partial(b64decode, data))
                yield InlineMedia(block["type"], media, len(data))
