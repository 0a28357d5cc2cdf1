"""Text from files as people save them, and the limits on what is read."""

import codecs
import re
from pathlib import Path

from sweepbench.loading.diagnostics import Diagnostics, Unreadable, place_of

MEGABYTE = 1_000_000
MAX_DATASET_BYTES = 500 * MEGABYTE
MAX_FILE_BYTES = 50 * MEGABYTE
DOCUMENT_SUFFIXES = (".md", ".txt", ".rst")
MAX_NESTING = 64
TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING} levels. Flatten them."

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF document",
    b"{\\rtf": "rich text",
}
_CODE_FENCE = re.compile(r"\s*```")
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
)


def read_text(path: Path, diagnostics: Diagnostics, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file's text, with every line ending as a line feed."""
    place = place_of(path)
    try:
        if not path.is_file():
            what = "is not an ordinary file" if path.exists() else "does not exist"
            raise Unreadable(place, f"this {what}. Check the path.")
        if (size := path.stat().st_size) > max_bytes:
            sizes = f"{size / MEGABYTE:,.0f} MB, and the limit is {max_bytes // MEGABYTE} MB"
            raise Unreadable(place, f"the file has {sizes}. Split it up.")
        content = path.read_bytes()
    except OSError as error:
        raise Unreadable(place, f"it cannot be read: {error.strerror}.") from None
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise Unreadable(place, f"it is {kind}. Save it as UTF-8 text, such as CSV.")
    text = _decode(content, path, diagnostics).replace("\r\n", "\n").replace("\r", "\n")
    if (at := text.find("\0")) >= 0:
        place = place_of(path, text.count("\n", 0, at) + 1)
        raise Unreadable(place, "there is a NUL byte here. Save the file as UTF-8 text.")
    if _CODE_FENCE.match(text) and path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise Unreadable(place, "it is wrapped in a Markdown code fence. Remove both ``` lines.")
    # DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _decode(content: bytes, path: Path, diagnostics: Diagnostics) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None)
    if encoding is None and (encoding := _unmarked_utf16(content)):
        diagnostics.notice(
            place_of(path), f"it has no byte-order mark; read as {encoding.upper()}."
        )
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        place = place_of(path, content.count(b"\n", 0, error.start) + 1)
        byte = f"byte 0x{error.object[error.start]:02X}"
    # A file that is partly UTF-8 would be garbled by a guess, whichever way it went.
    if encoding is None and not _UTF8_SEQUENCE.search(content):
        try:
            text = content.decode("cp1252")
        except UnicodeDecodeError:
            pass
        else:
            diagnostics.notice(place, f"{byte} is not UTF-8, so the file was read as Windows-1252.")
            return text
    raise Unreadable(place, f"{byte} does not fit the file's encoding. Save the file as UTF-8.")


def _unmarked_utf16(content: bytes) -> str | None:
    """Mostly ASCII text in UTF-16 has a zero in every other byte."""
    even, odd = content[0:200:2], content[1:200:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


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
