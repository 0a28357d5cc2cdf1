"""Names that providers and file systems accept."""

import hashlib
import re
import unicodedata
from collections.abc import Container
from itertools import count

LONGEST_NAME = 64


def safe_name(written: str, suffix: str = "") -> str:
    """ASCII letters, digits, _ and -, cut short before the suffix."""
    letters = (c for c in unicodedata.normalize("NFKD", written) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", "".join(letters))
    # Gemini refuses a name that starts with a digit or a dash.
    if not re.match("[A-Za-z_]", name):
        name = f"_{name}"
    return name[: LONGEST_NAME - len(suffix)] + suffix


def digest(*texts: str) -> str:
    """A short hash, for a name that follows from content."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def free_name(written: str, taken: Container[str], suffix: str = "") -> str:
    """The safe name, with a number if it is taken."""
    numbers = (f"_{number}" if number > 1 else "" for number in count(1))
    return next(name for n in numbers if (name := safe_name(written, n + suffix)) not in taken)
