"""Reads a system prompt or a tool's description, given as text or as `{file: path}`."""

import re
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, reporting_unreadable, shown
from sweepbench.loading.formats.files import beside, is_file, names_beside, read_text

_FILE_NAME = re.compile(r"\S+\.(?:md|txt|prompt|j2|jinja2?)", re.IGNORECASE)


def read_prompt(value: Any, folder: Path, place: Place) -> Any:
    """The file's text for `{file: path}`, or None after a mistake. Other values are unchanged."""
    if isinstance(value, str) and "\n" not in (text := value.strip()):
        _notice_bare_path(text, folder, place)
    if not isinstance(value, dict):
        return value
    if not (names_file(value) and isinstance(value["file"], str)):
        fix = "Quote text that holds `: ` or starts with {."
        place.report(f"a prompt is text, or {{file: path}}. {fix}")
        return None
    path, at, name = beside(folder, value["file"]), place / "file", shown(value["file"])
    if not is_file(path):
        fix = "Paths start from the spec's folder."
        at.report_unknown(f"there is no file {name}.", path.name, names_beside(path), fix)
        return None
    with reporting_unreadable():
        # Whether an editor ends the file with a line break must not change the prompt.
        if text := read_text(path, is_prose=True).strip():
            return text
        at.report(f"{name} is empty. Write the prompt.")
    return None


def names_file(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["file"]


def read_description(value: Any, folder: Path, place: Place) -> Any:
    """Its text, or None if it is null or a mistake."""
    if isinstance(value, str | None) or names_file(value):
        return read_prompt(value, folder, place)
    what = f"found {shown(value)}, but a description is text or {{file: path}}."
    place.report(f"{what} Quote text that holds `: ` or starts with a bracket.")
    return None


def read_descriptions(value: Any, folder: Path, place: Place) -> dict[str, str] | None:
    if not isinstance(value, dict | None):
        what = f"found {shown(value)}, but it must map tools to descriptions, as in"
        place.report(f"{what} {{refund: Pays an invoice back.}}.")
        return None
    read = {k: read_description(v, folder, place / k) for k, v in (value or {}).items()}
    return {key: text for key, text in read.items() if text is not None} or None


def _notice_bare_path(text: str, folder: Path, place: Place) -> None:
    if _FILE_NAME.fullmatch(text) or is_file(beside(folder, text)):
        what = f"the prompt is the text {shown(text)} itself."
        place.notice(f"{what} To use what that file holds, write {{file: {text}}}.")
