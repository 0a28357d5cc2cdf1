"""Reads YAML files, and explains their syntax errors."""

import re
from pathlib import Path
from typing import Any

import yaml

from sweepbench.diagnostics import Place, Unreadable, place_of
from sweepbench.loading.formats.files import TOO_DEEP, read_text
from sweepbench.loading.formats.json_text import parse_json
from sweepbench.loading.formats.yaml_events import ValueBuilder

_MISPLACED_HARD_SPACE = re.compile(r"(?m)^[ -]*(?:\w+:)?\xa0")


def read_mapping(path: Path, example: str) -> tuple[dict[str, Any], Place]:
    """A file that holds one mapping. `example` names some of its keys, for the error message."""
    text = read_text(path)
    place = place_of(path)
    if path.suffix.lower() == ".json":
        documents = [(parse_json(text, place), place)]
    else:
        documents = parse_yaml(text, place)
    if len(documents) > 1:
        raise Unreadable(place, "it holds several YAML documents. Remove the `---` between them.")
    data, data_place = documents[0] if documents else (None, place)
    if not isinstance(data, dict):
        # The content is not quoted, since the user may have named a file of API keys by mistake.
        found = "is empty" if data is None else "is not a mapping of `key: value` lines"
        raise Unreadable(place, f"the file {found}. It needs keys such as {example}.")
    data.pop("$schema", None)
    return data, data_place._replace(line=None)


def parse_yaml(text: str, place: Place) -> list[tuple[Any, Place]]:
    """Each document that is not empty, with a place that knows its keys' lines."""
    try:
        return ValueBuilder(text, place).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in str(error.problem):
            raise Unreadable(place._replace(line=line), TOO_DEEP) from None
        context = ""
        if error.context and error.context_mark:
            context = f" {error.context} from line {error.context_mark.line + 1}"
        what = f"this is not valid YAML: {error.problem}{context}. {_fix(text, line)}"
        raise Unreadable(place._replace(line=line), what) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        what = f"YAML does not allow the control character U+{error.character:04X}. Remove it."
        raise Unreadable(place._replace(line=line), what) from None


def _fix(text: str, line: int | None) -> str:
    written = "".join(text.split("\n")[line - 1 : line]) if line else ""
    if re.match(r" *\t", written):
        return "Indent with spaces, not tabs."
    if space := _MISPLACED_HARD_SPACE.search(text):
        number = text.count("\n", 0, space.start()) + 1
        return f"Replace the non-breaking space on line {number} with an ordinary one."
    if '"' in written and "\\" in written:
        return "Put text with backslashes in single quotes."
    return "Check the indentation, and quote text that holds `: ` or starts with a symbol."
