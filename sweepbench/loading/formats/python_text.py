"""Reads a list or a mapping as pandas saves it in a cell: the way Python or NumPy prints it."""

import ast
import re
import warnings
from typing import Any

_LONGEST = 1_000_000
_TOKEN = re.compile(
    r"""(?P<value>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d[\d.]*(?:e[-+]?\d+)?|True|False|None)"""
    r"|(?P<numpy>,\s*dtype=[^)]*|array(?=\()|np\.\w+(?=\())|(?P<other>\S)"
)


def parse_python(text: str) -> Any:
    """None unless the text is such a list or mapping."""
    if len(text) > _LONGEST or not text.lstrip().startswith(("[", "(", "{", "array(")):
        return None
    source, has_item = [], False
    for token in _TOKEN.finditer(text):
        if not token["numpy"]:
            # NumPy puts no commas between items, and Python would join `'oak' 'tin'` into one.
            source += [","] if has_item and (token["value"] or token[0] in "[{") else []
            source.append(token[0])
            has_item = bool(token["value"]) or token[0] in "]})"
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval("".join(source))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return (
        list(value)
        if isinstance(value, tuple)
        else value
        if isinstance(value, list | dict)
        else None
    )
