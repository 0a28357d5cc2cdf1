"""Writes new files: all of them or none, and never over anything."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml

from sweepbench.diagnostics import listing
from sweepbench.errors import SweepbenchError

# PyYAML leaves `1e3` unquoted, which our reader takes for a number.
_NUMBER_LIKE = re.compile(r"[-+.\d][-+.\deE]*")
_ODD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def refuse_existing(folder: Path, names: Iterable[str]) -> None:
    if taken := [str(folder / name) for name in names if os.path.lexists(folder / name)]:
        verb = "exists" if len(taken) == 1 else "exist"
        raise SweepbenchError(
            f"Nothing was written, because {listing(taken, 5)} already {verb}. "
            "Choose another folder, or move what is in the way."
        )


def write_new(folder: Path, files: Mapping[str, Iterable[str]]) -> None:
    """`files` maps paths inside the folder to their text, whole or in pieces."""
    refuse_existing(folder, files)
    try:
        with ExitStack() as undo:
            for name, text in files.items():
                path = folder / name
                for parent in reversed(path.parents):
                    if not parent.is_dir():
                        parent.mkdir()
                        undo.callback(parent.rmdir)
                with path.open("x", encoding="utf-8", newline="\n") as file:
                    undo.callback(path.unlink)
                    file.writelines([text] if isinstance(text, str) else text)
            undo.pop_all()
    except OSError as error:
        raise SweepbenchError(
            f"Nothing was written, because {error.filename or folder} cannot be made: "
            f"{error.strerror}. Choose another folder."
        ) from None


def as_yaml(data: Mapping[str, Any]) -> str:
    """YAML for people to edit, which our reader turns back into the very same data."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    if _NUMBER_LIKE.fullmatch(text) or _ODD_LINE_BREAK.search(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
