"""Finds the type and the size of an image or a PDF from its content."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

PDF = "application/pdf"
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MOST_PIXELS = 64_000_000
_MOST_REMEMBERED = 200_000
_measured: dict[str, "Media"] = {}
# PDFium must not be called from two threads at once.
_pdfium_lock = threading.Lock()


class BadMedia(ValueError):
    """Its message completes a sentence that starts with the file's name."""


@dataclass(frozen=True)
class Media:
    media_type: str
    # Of an image.
    width: int = 0
    height: int = 0
    # Of a PDF. Its text is measured in UTF-8.
    pages: int = 0
    text_bytes: int = 0


def measure(content: bytes) -> Media:
    if not content:
        raise BadMedia("is empty. Export it again.")
    return _measure_pdf(content) if content.startswith(b"%PDF-") else _measure_image(content)


def measure_once(content_hash: str, read: Callable[[], bytes]) -> Media:
    """A file is part of many tasks and requests, and decoding it takes milliseconds."""
    if (media := _measured.get(content_hash)) is None:
        if len(_measured) >= _MOST_REMEMBERED:
            _measured.clear()
        media = _measured[content_hash] = measure(read())
    return media


def first_page_as_png(pdf: bytes, longest_side: int) -> bytes:
    with _opened_pdf(pdf) as document, BytesIO() as png:
        page = document[0]
        with closing(page.render(scale=longest_side / max(page.get_size()))) as bitmap:
            bitmap.to_pil().save(png, "PNG")
        return png.getvalue()


def _measure_image(content: bytes) -> Media:
    from PIL import Image, UnidentifiedImageError

    too_large = BadMedia(f"has over {_MOST_PIXELS // 10**6} million pixels. Scale it down.")
    try:
        with Image.open(BytesIO(content), formats=_IMAGE_FORMATS) as image:
            # A phone's JPEG that holds a second picture is reported as MPO.
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
            media = Media(f"image/{kind}", *image.size)
            if media.width * media.height <= _MOST_PIXELS:
                # Only decoding shows that a file was cut short. A JPEG can do it at a small scale.
                image.draft(None, (1, 1))
                image.load()
                return media
    except UnidentifiedImageError:
        raise BadMedia("is not a whole PNG, JPEG, GIF, WebP or PDF file. Convert it.") from None
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise BadMedia(f"is damaged ({error}). Export it again.") from None
    raise too_large


def _measure_pdf(content: bytes) -> Media:
    if b"%%EOF" not in content:
        raise BadMedia("is damaged (it has been cut short). Export it again.")
    with _opened_pdf(content) as document:
        text_bytes = 0
        for page in document:
            with closing(page):
                text_bytes += len(page.get_textpage().get_text_range().encode(errors="replace"))
        return Media(PDF, pages=len(document), text_bytes=text_bytes)


@contextmanager
def _opened_pdf(content: bytes) -> Iterator[Any]:
    import pypdfium2

    try:
        with _pdfium_lock, closing(pypdfium2.PdfDocument(content)) as document:
            yield document
    except pypdfium2.PdfiumError:
        raise BadMedia("is damaged, has no page, or needs a password. Export it again.") from None
