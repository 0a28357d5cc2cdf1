"""Finds, captures and tries out the functions that agents and tasks name."""

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import (
    Place,
    Unreadable,
    close_names,
    reporting_unreadable,
    shown,
    shown_path,
)
from sweepbench.loading.capture.command import capture_command
from sweepbench.loading.capture.python import capture_file, import_root, trying_out
from sweepbench.loading.formats.files import beside, is_file
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Code
from sweepbench.usercode.code import find_function, find_local

FACTORY_PARAMETERS = ("model", "tools", "system_prompt")


class References:
    """The user's code in one study, keyed by `file.py:function` from the spec's folder."""

    def __init__(self, folder: Path) -> None:
        self.code: dict[str, Code] = {}
        self._folder = folder
        self._keys: dict[tuple[str, Path, Sequence[str]], str] = {}

    @property
    def functions(self) -> list[str]:
        """The key of each function that was named, whether it was captured or is installed."""
        return list(dict.fromkeys(self._keys.values()))

    def add_agent(self, agent: AgentSpec, place: Place) -> None:
        """Capture the factory or the files of a user's own agent."""
        if agent.factory:
            self._add(agent.factory, self._folder, FACTORY_PARAMETERS, place / "factory")
        elif agent.command:
            with reporting_unreadable():
                self.code[agent.files_key] = capture_command(agent, self._folder, place)

    def add_check(self, reference: str, place: Place, folder: Path | None = None) -> str:
        """Capture what the spec or a dataset in the folder names; return the key to find it by."""
        return self._add(reference, folder or self._folder, ("run",), place)

    def _add(self, reference: str, folder: Path, parameters: Sequence[str], place: Place) -> str:
        asked = (reference, folder, parameters)
        if asked not in self._keys:
            self._keys[asked] = reference
            with reporting_unreadable():
                self._keys[asked] = self._capture(reference, folder, parameters, place)
        return self._keys[asked]

    def _capture(
        self, reference: str, folder: Path, parameters: Sequence[str], place: Place
    ) -> str:
        location, _, name = reference.rpartition(":")
        is_path = location.endswith(".py")
        if not (_is_dotted(name) and (is_path or _is_dotted(location))):
            what = f"found {shown(reference)}. Write file.py:function or package.module:function."
            raise Unreadable(place, what)
        folders = list(dict.fromkeys((folder, self._folder)))
        found = self._file(location, folders, place) if is_path else _module(location, folders)
        code = root = None
        if found:
            file, home = found
            search_path = [import_root(file), home] if is_path else [home]
            code, root = capture_file(file, search_path)
            if home != self._folder:
                reference = f"{Path(os.path.relpath(file, self._folder)).as_posix()}:{name}"
        with trying_out(place, root):
            function = find_function(reference, code)
        if not _accepts(function, parameters):
            expected = f"def {name}({', '.join(parameters)})"
            raise Unreadable(place, f"{reference} has other parameters. Write `{expected}`.")
        if code:
            self.code[reference] = code
        return reference

    def _file(self, location: str, folders: Sequence[Path], place: Place) -> tuple[Path, Path]:
        for folder in folders:
            if is_file(file := Path(os.path.normpath(beside(folder, location)))):
                if "." in file.stem:
                    raise Unreadable(place, f"Python cannot import {file.name}. Remove a dot.")
                return file, folder
        expected = beside(folders[0], location)
        others = [path.name for folder in folders for path in folder.glob("*.py")]
        hint = close_names(expected.name, others) or " Check the path."
        raise Unreadable(place, f"there is no file {shown(shown_path(expected))}.{hint}")


def _module(dotted: str, folders: Sequence[Path]) -> tuple[Path, Path] | None:
    top, *rest = dotted.split(".")
    for folder in folders:
        if find_local(top, [folder]):
            path = folder.joinpath(top, *rest)
            for file in (path / "__init__.py", path.with_suffix(".py")):
                if file.is_file():
                    return file, folder
    return None


def _is_dotted(name: str) -> bool:
    return len(name) < 200 and all(part.isidentifier() for part in name.split("."))


def factory_extras(factory: Callable[..., Any]) -> list[str]:
    """Which of `inputs` and `models` a factory declares, after the three that all of them take."""
    try:
        declared = inspect.signature(factory).parameters.values()
    except ValueError:
        return []
    return [
        p.name
        for index, p in enumerate(declared)
        if p.name in ("inputs", "models")
        if p.kind is p.KEYWORD_ONLY
        or (p.kind is p.POSITIONAL_OR_KEYWORD and index >= len(FACTORY_PARAMETERS))
    ]


def _accepts(function: Callable[..., Any], parameters: Sequence[str]) -> bool:
    extras = factory_extras(function) if parameters == FACTORY_PARAMETERS else []
    try:
        inspect.signature(function).bind(*parameters, **dict.fromkeys(extras))
    except TypeError:
        return False
    except ValueError:
        pass  # A built-in need not reveal its signature.
    return True
