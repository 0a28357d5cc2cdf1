"""Turns the bytes of a user's file into text. chardet decides which encoding they are in."""

from typing import NamedTuple

# UTF-8, and the encodings that start with a byte-order mark.
_UNAMBIGUOUS = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# What editors and spreadsheets save. Given all the encodings that it knows, chardet takes short
# Western text for Baltic or DOS text, and some plain ASCII for 7-bit Chinese or Japanese.
_CANDIDATES = (
    *_UNAMBIGUOUS,
    *("utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


class Decoded(NamedTuple):
    text: str
    # The encoding's name if it had to be guessed, in which case the user should be told.
    guess: str | None


def decode(content: bytes) -> Decoded:
    """Raises UnicodeDecodeError if the bytes are not text in the encoding that was found."""
    # Imported here, since most commands and workers read no file.
    import chardet

    found = chardet.detect(
        content, include_encodings=_CANDIDATES, max_bytes=len(content) + 1, prefer_superset=True
    )
    # chardet names no encoding for text with control characters, such as a terminal's colours.
    encoding = found["encoding"] or "utf-8"
    text = content.decode(encoding)
    is_certain = encoding.lower() in _UNAMBIGUOUS or text.encode() == content
    return Decoded(text, None if is_certain else encoding.replace("utf", "UTF"))
