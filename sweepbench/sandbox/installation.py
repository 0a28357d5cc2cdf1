"""Finds what must be visible in the sandbox for a user's program to start."""

import os
import re
import shutil
import site
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from sweepbench.settings import program_path

# Of a prefix such as a virtual environment or ~/.local. Its other folders may hold private data.
_PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_SYSTEM_FOLDERS = (Path("/bin"), Path("/sbin"), Path("/usr/bin"), Path("/usr/sbin"))
_INTERPRETER = re.compile(r"(python|pypy|node)[\d.]*")
_SHELL_SCRIPT = re.compile(rb"#!.*\b(ba|da|z)?sh\b")
_THROUGH_ENV = re.compile(rb"#!\s*\S*/env\s+(?:-S\s+)?(\S.*)")
_LONGEST_SCRIPT_BYTES = 2**16


def find_programs(texts: Iterable[str]) -> dict[str, Path]:
    """The programs that these texts name, by the word, and those that their own scripts name."""
    found: dict[str, Path] = {}
    unread = list(texts)
    for text in unread:
        for word in set(re.findall(r"[\w./@+-]+", text)) - found.keys():
            path = find_program(word)
            if path and (start := start_of(path)).startswith((b"#!", b"\x7fELF")):
                found[word] = path
                if start.startswith(b"#!") and path.parent not in _SYSTEM_FOLDERS:
                    first_line = start.partition(b"\n")[0]
                    unread.append(os.fsdecode(start if is_shell_script(start) else first_line))
    # The sandbox has the system's tools already, but its `python` and `node` are the task's.
    return {
        word: path
        for word, path in found.items()
        if path.resolve().parent not in _SYSTEM_FOLDERS
        or path.parent not in _SYSTEM_FOLDERS
        or is_interpreter(word)
    }


def find_program(word: str) -> Path | None:
    """A program on the worker's PATH, or at an absolute path."""
    is_relative = "/" in word and not word.startswith("/")
    found = None if is_relative else shutil.which(word, path=program_path())
    if found and Path(found).parent.name == "shims":
        found = _behind_shim(Path(found))
    # A virtual environment's Python is a link, and must be started by the link's own path.
    return Path(found).parent.resolve() / Path(found).name if found else None


@cache
def _behind_shim(shim: Path) -> str:
    """What a version manager, such as pyenv, asdf or mise, would run. Empty if it has nothing."""
    root = shim.parents[1]
    manager = shutil.which(root.name.lstrip("."), path=f"{root}/bin:{program_path()}")
    if not manager:
        return str(shim)
    asked = subprocess.run([manager, "which", shim.name], cwd="/", capture_output=True, text=True)
    return "" if asked.returncode else asked.stdout.strip()


def is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(program).name))


def is_shell_script(start: bytes) -> bool:
    return bool(_SHELL_SCRIPT.match(start))


def start_of(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(_LONGEST_SCRIPT_BYTES)
    return b""


def with_interpreter(program: Path, start: bytes) -> list[str]:
    """The words that start a program. `#!/usr/bin/env node` is looked up on the worker's PATH."""
    if through_env := _THROUGH_ENV.match(start):
        name, *options = os.fsdecode(through_env[1]).split()
        if is_interpreter(name) and (interpreter := find_program(name)):
            return [str(interpreter), *options, str(program)]
    return [str(program)]


def installed_with(program: Path) -> Iterator[Path]:
    """The program, each link on the way to it, and the installation that each belongs to."""
    yield from with_node_modules(program)
    folder = program.parent
    # The `bin` of the user's project is no installation, and its `lib` may hold the tasks.
    is_project = Path.cwd().is_relative_to(folder.parent) and not is_interpreter(program.name)
    if folder.name == "bin" and not is_project:
        yield from (folder.parent / part for part in _PARTS_OF_A_PREFIX)
    if program.is_symlink():
        yield from installed_with(Path(os.path.normpath(folder / program.readlink())))
    elif program.name.startswith("python"):
        yield Path(site.getuserbase(), "lib")
        # A virtual environment that holds a copy of Python, and no link, names its origin here.
        if home := re.search(rb"^home *= *(.+)", start_of(folder.parent / "pyvenv.cfg"), re.M):
            yield from (Path(os.fsdecode(home[1])).parent / part for part in _PARTS_OF_A_PREFIX)


def with_node_modules(file: Path) -> Iterator[Path]:
    """The file, and if Node.js runs it, the places where Node.js looks for its packages."""
    yield file
    if "node_modules" in file.parts or file.suffix in (".js", ".mjs", ".cjs", ".ts"):
        yield from (folder / n for folder in file.parents for n in ("node_modules", "package.json"))
