"""Reads a user's file as text, within the limits on size."""

import re
from pathlib import Path

from sweepbench.diagnostics import Diagnostics, Unreadable, place_of
from sweepbench.system.encoding import decode

MEGABYTE = 1_000_000
MAX_DATASET_BYTES = 500 * MEGABYTE
MAX_FILE_BYTES = 50 * MEGABYTE
DOCUMENT_SUFFIXES = (".md", ".txt", ".rst")
MAX_NESTING = 64
TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING} levels. Flatten them."

# The first bytes of files that people mistake for text.
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF document",
    b"{\\rtf": "rich text",
}
_CODE_FENCE = re.compile(r"\s*```")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    place = place_of(path)
    try:
        if not path.is_file():
            what = "is not an ordinary file" if path.exists() else "does not exist"
            raise Unreadable(place, f"this {what}. Check the path.")
        if (size := path.stat().st_size) > max_bytes:
            sizes = f"{size / MEGABYTE:,.0f} MB, and the limit is {max_bytes // MEGABYTE} MB"
            raise Unreadable(place, f"the file has {sizes}. Split it up.")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(place, f"it cannot be read: {error.strerror}.") from None


def read_text(
    path: Path,
    diagnostics: Diagnostics,
    max_bytes: int = MAX_FILE_BYTES,
    *,
    has_secrets: bool = False,
    is_prose: bool = False,
) -> str:
    """The file's text, with every line ending as a line feed."""
    place, content = place_of(path), read_bytes(path, max_bytes)
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise Unreadable(place, f"it is {kind}. Save it as UTF-8 text, such as CSV.")
    try:
        text, guess = decode(content)
    except UnicodeDecodeError as error:
        place = place_of(path, content.count(b"\n", 0, error.start) + 1)
        what = f"byte 0x{error.object[error.start]:02X} does not fit the file's encoding."
        raise Unreadable(place, f"{what} Save the file as UTF-8.") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if guess:
        # A guess can be wrong, and a sample lets the user see that.
        found = None if has_secrets else _NOT_ASCII.search(text)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        sample = f", which gives {found[0][:20]!r} here" if found else ""
        what = f"the file is not UTF-8, so it was read as {guess}{sample}."
        diagnostics.notice(place_of(path, line), f"{what} If that is wrong, save it as UTF-8.")
    if (at := text.find("\0")) >= 0:
        place = place_of(path, text.count("\n", 0, at) + 1)
        raise Unreadable(place, "there is a NUL byte here. Save the file as UTF-8 text.")
    if _CODE_FENCE.match(text) and not is_prose and path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise Unreadable(place, "it is wrapped in a Markdown code fence. Remove both ``` lines.")
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a")


def is_file(path: Path) -> bool:
    """As `Path.is_file`, but a name that the system rejects is simply not a file."""
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except (OSError, ValueError):
        return False


def beside(folder: Path, written: str) -> Path:
    """A path as a spec gives it: from the spec's folder, perhaps with ~ or Windows' slashes."""
    written = written.replace("\\", "/")
    return Path.home() / written[2:] if written.startswith("~/") else folder / written
