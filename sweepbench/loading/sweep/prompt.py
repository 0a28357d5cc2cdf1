"""Reads a system prompt or a tool's description, given as text or as `{file: path}`."""

import re
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, shown
from sweepbench.loading.formats.files import beside, is_file, is_folder, read_text

_FILE_NAME = re.compile(r"\S+\.(?:md|txt|prompt|j2|jinja2?)", re.IGNORECASE)


def read_prompt(value: Any, folder: Path, place: Place) -> Any:
    """The file's text for `{file: path}`, or None after a mistake. Other values are unchanged."""
    if isinstance(value, str):
        _notice_bare_path(value.strip(), folder, place)
    if not isinstance(value, dict):
        return value
    if list(value) != ["file"] or not isinstance(value["file"], str):
        what = "a prompt is text, or {file: path}. Quote text that holds `: ` or starts with {."
        place.report(what)
        return None
    path = beside(folder, value["file"])
    if not is_file(path):
        nearby = [other.name for other in path.parent.glob("*")] if is_folder(path.parent) else []
        what, fix = (
            f"there is no file {shown(value['file'])}.",
            "Paths start from the spec's folder.",
        )
        (place / "file").report_unknown(what, path.name, nearby, fix)
        return None
    try:
        # Whether an editor ends the file with a line break must not change the prompt.
        text = read_text(path, is_prose=True).strip()
    except Unreadable as error:
        error.place.report(error.what)
        return None
    if not text:
        (place / "file").report(f"{shown(value['file'])} is empty. Write the prompt.")
    return text or None


def read_description(value: Any, folder: Path, place: Place) -> Any:
    """Its text, or None if it is null or a mistake."""
    if isinstance(value, str | None) or (isinstance(value, dict) and list(value) == ["file"]):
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
    if "\n" not in text and (_FILE_NAME.fullmatch(text) or is_file(beside(folder, text))):
        what = f"the prompt is the text {shown(text)} itself."
        place.notice(f"{what} To use what that file holds, write {{file: {text}}}.")
