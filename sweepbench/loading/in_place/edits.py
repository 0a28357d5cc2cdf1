"""Tells whether code that is not stored, but runs where it is, still matches its fingerprint.

A fingerprint starts from anchors, which each machine resolves for itself: an absolute path,
`program NAME` for a program on the PATH, or `module NAME` for a top-level Python module.
"""

import hashlib
import importlib.util
import json
import os
import platform
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.loading.capture.command import SCRIPTS
from sweepbench.loading.capture.python import files_under
from sweepbench.settings import program_path
from sweepbench.spec.domain import InPlace

IN_PLACE = " (in place)"
PROGRAM, MODULE = "program ", "module "
PYTHON = re.compile(r"""[^\s"'!]*\b(?:python|pypy)[\d.]*(?![^\s"'])""")
# What people write prompts and settings in. Other files, such as databases, change as code runs.
SETTINGS = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".md", ".j2", ".jinja", ".jinja2", ".prompt")
SETTINGS_OR_OUTPUT = (".json", ".txt")

_PLATFORM = f"{sys.platform}-{platform.machine()}"
_EXECUTABLE_HEADERS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# It finds the modules without importing them, in the agent's own Python.
_LOCATE = """
import importlib.util, json, sys
sys.path[:] = filter(None, sys.path)
specs = filter(None, map(importlib.util.find_spec, sys.argv[1:]))
print(json.dumps({s.name: [*(s.submodule_search_locations or ()), s.origin][0] for s in specs}))
"""
_LOCATE_SECONDS = 60


class CodeEdited(SweepbenchError):
    pass


def key_of(owner: str) -> str:
    """Where `Resources.code` has the fingerprint of an agent, a function or a domain."""
    return owner + IN_PLACE


def owners_in(domain: str) -> tuple[str, str]:
    """The domain's Python, and its MCP server."""
    return f"domain {domain}", f"server of {domain}"


def require_unedited(key: str, stored: InPlace) -> None:
    if edit := first_edit(stored):
        raise CodeEdited(
            f"{key}: {edit} since the sweep was submitted, and that shapes results. Undo the "
            "change and resume, or start a new sweep with --fresh or --name. If the code "
            "writes this file itself, have it write to a temporary folder."
        )


def current_digests(stored: InPlace) -> dict[Path, str]:
    """Of the fingerprint's files that are on this machine, as they are now."""
    return {path: found for _, path, _ in _files(stored) if path and (found := digest(path))}


def code_in_place(stored: InPlace) -> list[Path]:
    """The fingerprint's scripts and whole packages on this machine, but for installed packages."""
    paths = {
        start if anchor.startswith(MODULE) and start.is_dir() else Path(os.path.normpath(start / n))
        for anchor, start in _anchors(stored).items()
        if start and start.parent.name not in ("site-packages", "dist-packages")
        for n in stored.digests[anchor]
    }
    return sorted(paths)


def first_edit(stored: InPlace) -> str | None:
    """What differs on this machine, as in "/srv/agent.py has changed"."""
    if not any(_edits(stored)):
        return None
    # A package may have been installed or moved since this process started, or last looked.
    for folder in site.getsitepackages():
        site.addsitedir(folder)  # This reads the .pth file that an editable install leaves.
    importlib.invalidate_caches()
    _remembered_modules.cache_clear()
    return next(_edits(stored), None)


def digest(path: Path) -> str | None:
    """Of a file, or of an installed package's folder. None if it cannot be read."""
    try:
        if path.is_dir():
            files = (f for f in files_under(path) if f.suffix in SCRIPTS + SETTINGS)
            listing = [(f.relative_to(path).as_posix(), digest(f)) for f in files]
            return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
        status = path.stat()
        return _file_digest(path, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError:
        return None


def find_program(name: str) -> Path | None:
    found = shutil.which(name, path=program_path())
    return Path(found).resolve() if found else None


def find_modules(names: Iterable[str], launcher: str | None) -> dict[str, Path]:
    """The file or folder of each module that the launcher's Python, or else this one, has."""
    places: dict[str, str | None] = {}
    if launcher is None:
        for name in names:
            with suppress(ImportError, ValueError):
                if spec := importlib.util.find_spec(name):
                    places[name] = next(iter(spec.submodule_search_locations or ()), spec.origin)
    elif (names := list(names)) and (python := _python_of(launcher)):
        with suppress(OSError, ValueError, IndexError, subprocess.SubprocessError):
            printed = subprocess.check_output(
                [python, "-c", _LOCATE, *names],
                cwd="/",
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_LOCATE_SECONDS,
            )
            places = json.loads(printed.splitlines()[-1])
    paths = {name: Path(place) for name, place in places.items() if place}
    return {name: path.resolve() for name, path in paths.items() if path.exists()}


def python_in_shebang(content: bytes) -> str | None:
    # pip puts a long path on the second line, under `#!/bin/sh`.
    first, _, rest = content[:1000].decode(errors="replace").partition("\n")
    second = rest.partition("\n")[0] if rest.startswith("'''exec'") else ""
    found = first.startswith("#!") and PYTHON.search(f"{first} {second}")
    return found[0] if found else None


def _python_of(launcher: str) -> str | None:
    # A virtual environment's Python is a link, and must be started by the link's own path.
    program = shutil.which(launcher, path=program_path())
    if not program or PYTHON.fullmatch(program):
        return program
    python = python_in_shebang(Path(program).read_bytes()) or "python"
    return shutil.which(python, path=program_path())


@lru_cache(maxsize=256)
def _remembered_modules(names: tuple[str, ...], launcher: str | None) -> dict[str, Path]:
    return find_modules(names, launcher)


def _anchors(stored: InPlace) -> dict[str, Path | None]:
    """Each anchor's path, if it is on this machine."""
    names = tuple(a.removeprefix(MODULE) for a in stored.digests if a.startswith(MODULE))
    modules = _remembered_modules(names, stored.launcher)

    def path_of(anchor: str) -> Path | None:
        if anchor.startswith(MODULE):
            return modules.get(anchor.removeprefix(MODULE))
        if anchor.startswith(PROGRAM):
            return find_program(anchor.removeprefix(PROGRAM))
        return Path(anchor).resolve()

    return {anchor: path_of(anchor) for anchor in stored.digests}


def _files(stored: InPlace) -> Iterator[tuple[str, Path | None, str]]:
    """Each file's anchor, its path if that anchor is on this machine, and its digest."""
    for anchor, start in _anchors(stored).items():
        for name, expected in stored.digests[anchor].items():
            yield anchor, start and Path(os.path.normpath(start / name)), expected


def _edits(stored: InPlace) -> Iterator[str]:
    for anchor, path, expected in _files(stored):
        # A program that was compiled for another kind of machine cannot be compared.
        if expected.rpartition(":")[0] not in ("", _PLATFORM):
            continue
        if (found := digest(path) if path else None) is None:
            yield f"{path or f'the {anchor}'} has gone missing"
        elif found != expected:
            yield f"{path} has changed"


@lru_cache(maxsize=2**16)
def _file_digest(path: Path, _version: tuple[int, ...]) -> str:
    content = path.read_bytes()
    if content.startswith(_EXECUTABLE_HEADERS):
        return f"{_PLATFORM}:{hashlib.sha256(content).hexdigest()}"
    if python_in_shebang(content):
        # An installer writes the path of its own Python there.
        content = re.sub(rb"\A#!.*\n(?:'''exec'.*\n' '''\n)?", b"", content)
    return hashlib.sha256(content).hexdigest()
