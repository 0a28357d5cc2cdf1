"""Checks the `headers` of a model or of an MCP server."""

import re
from collections.abc import Mapping

from sweepbench.diagnostics import Place, looks_like_key
from sweepbench.spec.domain import VARIABLE


def check_headers(headers: Mapping[str, str], place: Place) -> None:
    """No message quotes a value, since it may be a secret."""
    for header, text in headers.items():
        is_template = VARIABLE.search(text) and text.isascii() and text.isprintable()
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", header):
            what = "a header's name has only letters, digits and hyphens. Correct it."
            (place / header).report(what)
        elif looks_like_key(text) or not (is_template or re.fullmatch("[A-Z_][A-Z0-9_]*", text)):
            (place / header).report(
                "this file is stored with the sweep, so keep the secret in a variable, and write "
                "its name, or text such as `Bearer ${TOKEN}`."
            )
