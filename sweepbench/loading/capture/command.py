"""Gathers the files of a `command` agent, and finds what would keep it from starting."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from sweepbench.diagnostics import Diagnostics, Place, Unreadable, close_names, shown
from sweepbench.loading.capture.python import (
    files_under,
    may_be_captured,
    reachable,
    read_within_limits,
)
from sweepbench.loading.formats.files import is_file, is_folder, names_beside
from sweepbench.settings import program_path
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Code

NODE = (".js", ".mjs", ".cjs", ".ts")
# An argument with one of these endings is taken for a script, which must then exist.
SCRIPTS = (".py", *NODE, ".sh", ".rb", ".jar")


def capture_command(agent: AgentSpec, folder: Path, place: Place) -> Code:
    """The files under `files`, and the scripts that the command names, by path from the folder."""
    _check_program(agent.command[0], folder, place / "command")
    paths = list(_scripts(agent, folder, place / "command"))
    for index, name in enumerate(agent.files):
        paths += _listed(name, folder, place / "files" / index)
    contents = read_within_limits(sorted(paths), place / "files")
    if unset := [name for name in agent.env if name.isidentifier() and name not in os.environ]:
        what = f"{' and '.join(unset)} must be set where the workers run, and is not set here."
        (place / "env").notice(f"{what} Export it, or put it in a .env file.")
    scripts = [word for word in agent.command if word.endswith(NODE) and folder / word in contents]
    if scripts and is_folder(folder / "node_modules"):
        what = f"{scripts[0]} runs in a copy without node_modules. If it imports a package, give"
        (place / "command").notice(f"{what} its absolute path here, or bundle it.")
    names = {path: path.relative_to(folder).as_posix() for path in contents}
    return Code(
        entry="",
        files={names[path]: content for path, content in contents.items()},
        executables=tuple(names[path] for path in contents if os.access(path, os.X_OK)),
    )


def _check_program(program: str, folder: Path, place: Place) -> None:
    if "/" not in program:
        if not shutil.which(program, path=program_path()):
            here = is_file(folder / program)
            fix = f"Write ./{program}." if here else "Install it, or give its absolute path."
            raise Unreadable(place, f"there is no program {shown(program)} on the PATH. {fix}")
    elif not is_file(path := folder / program):
        raise Unreadable(place, f"there is no program {shown(program)}. Check the path.")
    elif not os.access(path, os.X_OK):
        raise Unreadable(place, f"{program} is not executable. Run `chmod +x` on it.")
    elif not Path(program).is_absolute() and not _can_be_stored(_normal(path), folder):
        what = f"{program} cannot be copied to the agent's working folder."
        raise Unreadable(place, f"{what} Give its absolute path, which each worker must have.")


def _scripts(agent: AgentSpec, folder: Path, place: Place) -> Iterator[Path]:
    for index, word in enumerate(agent.command):
        if Path(word).is_absolute() or (index == 0 and "/" not in word):
            continue
        if index and agent.command[index - 1] == "-m":
            yield from _module(word, folder)
        path = _normal(folder / word)
        is_script = word.endswith(SCRIPTS) and not any(mark in word for mark in " ={\n")
        if not (is_file(path) or is_script):
            continue
        # This raises if the file is missing or cannot be stored.
        yield from _listed(word, folder, place)
        if path.suffix == ".py":
            yield from _with_imports(path, path.parent, folder)


def _module(dotted: str, folder: Path) -> Iterator[Path]:
    """What `python -m` would run, if that is the user's own code and no installed package."""
    if all(part.isidentifier() for part in dotted.split(".")):
        path = folder.joinpath(*dotted.split("."))
        for entry in filter(is_file, (path / "__main__.py", path.with_suffix(".py"))):
            yield from _with_imports(entry, folder, folder)


def _with_imports(script: Path, import_root: Path, folder: Path) -> list[Path]:
    # Its notices are dropped. They are about factories, which have no working folder.
    with Diagnostics():
        return [file for file in reachable(script, [import_root]) if _can_be_stored(file, folder)]


def _listed(name: str, folder: Path, place: Place) -> list[Path]:
    path = _normal(folder / name)
    if not path.is_relative_to(folder):
        what = f"{shown(name)} lies outside the spec's folder, which the working folder copies."
        raise Unreadable(place, f"{what} Move the spec up, or use an absolute path in the command.")
    if is_file(path) or is_folder(path):
        if not _can_be_stored(path, folder):
            what = f"{shown(name)} is never stored: hidden files may hold keys, and installed"
            fix = "packages stay on their machine. Pass keys by `env`, and install on each worker."
            raise Unreadable(place, f"{what} {fix}")
        return [path] if is_file(path) else list(files_under(path))
    if "*" in name and "**" not in name:
        found = folder.glob(str(path.relative_to(folder)))
        matches = [match for match in found if _can_be_stored(match, folder)]
        if matches:
            return [file for m in matches for file in ([m] if is_file(m) else files_under(m))]
    hint = close_names(path.name, names_beside(path)) or " Paths start from the spec's folder."
    raise Unreadable(place, f"there is no file or folder {shown(name)}.{hint}")


def _can_be_stored(path: Path, folder: Path) -> bool:
    if not path.is_relative_to(folder):
        return False
    on_the_way = [path, *path.parents][: len(path.relative_to(folder).parts)]
    return all(may_be_captured(step) and not is_file(step / "pyvenv.cfg") for step in on_the_way)


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
