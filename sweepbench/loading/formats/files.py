"""Reads a user's file as text, within the limits on size."""

import re
from pathlib import Path

from sweepbench.diagnostics import Unreadable, place_of
from sweepbench.system.encoding import decode

MEGABYTE = 1_000_000
MAX_DATASET_BYTES = 500 * MEGABYTE
MAX_FILE_BYTES = 50 * MEGABYTE
DOCUMENT_SUFFIXES = (".md", ".txt", ".rst")
MAX_NESTING = 64
TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING} levels. Flatten them."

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
    max_bytes: int = MAX_FILE_BYTES,
    *,
    has_secrets: bool = False,
    is_prose: bool = False,
) -> str:
    """The file's text, with every line ending as a line feed."""
    place = place_of(path)
    try:
        text, guess = decode(read_bytes(path, max_bytes))
    except UnicodeError as error:
        raise Unreadable(place, f"{error}. Save the file as UTF-8 text.") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if guess:
        # A guess can be wrong, and a sample lets the user see that.
        found = None if has_secrets else _NOT_ASCII.search(text)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        sample = f", which gives {found[0][:20]!r} here" if found else ""
        what = f"the file is not UTF-8, so it was read as {guess}{sample}."
        place_of(path, line).notice(f"{what} If that is wrong, save it as UTF-8.")
    if (at := text.find("\0")) >= 0:
        place = place_of(path, text.count("\n", 0, at) + 1)
        raise Unreadable(place, "there is a NUL byte here. Save the file as UTF-8 text.")
    if text.startswith(("{\\rtf", "%PDF")):
        raise Unreadable(place, "it is rich text or PDF. Save the file as plain text.")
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


def names_beside(path: Path, pattern: str = "*") -> list[str]:
    """What a missing file's name may be a misspelling of."""
    return [other.name for other in path.parent.glob(pattern)] if is_folder(path.parent) else []


def beside(folder: Path, written: str) -> Path:
    """A path as a spec gives it: from the spec's folder, perhaps with ~ or Windows' slashes."""
    written = written.replace("\\", "/")
    return Path.home() / written[2:] if written.startswith("~/") else folder / written
