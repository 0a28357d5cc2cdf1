"""Reads the images and PDFs that a task names."""

import hashlib
import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, shown, shown_path
from sweepbench.errors import SweepbenchError
from sweepbench.loading.fields import read_texts
from sweepbench.loading.formats.files import MEGABYTE, beside, is_file
from sweepbench.spec.attachment import Attachment
from sweepbench.system.media import BadMedia, measure_once

# In base64 this still fits the 32 MB that Anthropic and our gateway allow a request.
MAX_BYTES_PER_TASK = 20 * MEGABYTE


def read_attachments(value: Any, folder: Path, place: Place) -> list[Attachment]:
    if isinstance(value, str) and not is_file(beside(folder, value)):
        # A spreadsheet's cell lists several in one text.
        parts = re.split(r"[,;|\n]" if "\n" not in value else "\n", value.strip("[]"))
        listed = [(part.strip(), place) for part in parts if part.strip()]
    else:
        listed = read_texts(value, place)
    attachments, size = [], 0
    for written, at in listed:
        path = beside(folder, written)
        if not is_file(path):
            is_address = written.startswith(("http://", "https://", "data:"))
            fix = "Save it as a file, and give its path." if is_address else ""
            fix = fix or f"Paths start from {shown_path(folder)}."
            at.report(f"there is no file {shown(written)}. {fix}")
            continue
        stat = path.stat()
        if (size := size + stat.st_size) > MAX_BYTES_PER_TASK:
            what = f"with {shown(written)}, the attachments have {size / MEGABYTE:,.1f} MB"
            limit = f"the limit for a task is {MAX_BYTES_PER_TASK // MEGABYTE} MB"
            at.report(f"{what}, and {limit}. Scale them down, or split the task.")
            break
        try:
            attachments.append(_attachment(path.absolute(), (stat.st_ctime_ns, stat.st_size)))
        except BadMedia as error:
            at.report(f"{shown(written)} {error}")
        except OSError as error:
            at.report(f"{shown(written)} cannot be read: {error.strerror}.")
    return attachments


@lru_cache(maxsize=1024)
def _attachment(path: Path, _version: tuple[int, int]) -> Attachment:
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    media_type = measure_once(sha256, lambda: content).media_type
    # The content is not kept, since a dataset's files may not fit in memory together.
    source = partial(_read_again, path, sha256)
    return Attachment(name=path.name, media_type=media_type, sha256=sha256, source=source)


def _read_again(path: Path, sha256: str) -> bytes:
    content = path.read_bytes() if is_file(path) else b""
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SweepbenchError(f"{shown_path(path)} changed while it was being read. Try again.")
    return content
