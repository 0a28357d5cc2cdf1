"""Turns the bytes of a user's file into text. chardet decides which encoding they are in."""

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


def decode(content: bytes) -> tuple[str, str | None]:
    """The text, and its encoding if that is a guess. Raises UnicodeError, with the cause."""
    import chardet  # Here, since most commands and workers read no file.

    found = chardet.detect(
        content, include_encodings=_CANDIDATES, max_bytes=len(content) + 1, prefer_superset=True
    )
    # chardet names no encoding for text that holds a terminal's colours, or starts with `ID3`.
    encoding = found["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{error.object[error.start]:02X} on line {line} is not {encoding}"
        raise UnicodeError(cause if found["encoding"] else f"it is {found['mime_type']}") from None
    is_certain = encoding.lower() in _UNAMBIGUOUS or text.encode() == content
    return text, None if is_certain else encoding.replace("utf", "UTF")
