"""Finds the code that a study runs in place, by reading it, and takes its fingerprint."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sweepbench.credentials.named import words_of
from sweepbench.loading.capture.command import NODE, SCRIPTS
from sweepbench.loading.capture.python import imported_files, module_files, named_files, parse
from sweepbench.loading.formats.files import MEGABYTE, is_file, is_folder
from sweepbench.loading.in_place import sources
from sweepbench.loading.in_place.edits import (
    MODULE,
    PROGRAM,
    PYTHON,
    SETTINGS,
    SETTINGS_OR_OUTPUT,
    digest,
    find_modules,
    find_program,
    key_of,
    owners_in,
    python_in_shebang,
)
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Code, Domain, InPlace
from sweepbench.usercode.code import find_local

# These only start the user's code, and may differ from one worker to the next.
_LAUNCHERS = re.compile(
    r"(python|pypy|node|ruby|perl|php)[\d.]*|(ba|z|da)?sh|env|timeout|java|deno|bunx?|uvx?|np[mx]"
    r"|pnpm|yarn|tsx|ts-node|go|cargo|dotnet|docker|podman|poetry|pipx|pdm|hatch|pixi|conda"
)
_SYSTEM_FOLDERS = (Path("/bin"), Path("/usr/bin"))
_SETTINGS_OPTION = re.compile("config|settings|prompt|instruction|template", re.IGNORECASE)
# Larger files are data or bundles, which are not searched for the names of others.
_LARGEST_SOURCE_BYTES = 5 * MEGABYTE
_LARGEST_ENTRY_POINT_BYTES = 1000


def fingerprints(
    agents: Iterable[AgentSpec],
    references: Iterable[str],
    domains: Iterable[Domain],
    code: Mapping[str, Code],
) -> dict[str, Code]:
    """Entries for `Resources.code`. `references` are those of factories and checks."""
    found: dict[str, InPlace | None] = {}
    for agent in agents:
        if agent.command:
            found[agent.files_key] = _of_command(agent.command, code[agent.files_key].files)
    for reference in references:
        found[reference] = _of_functions({reference: code.get(reference)})
    for domain in domains:
        tools, server = owners_in(domain.name)
        hooks = {
            hook: domain.hook_code.get(hook) for hook in (domain.setup, domain.teardown) if hook
        }
        found[tools] = _of_functions(hooks | ({"": domain.code} if domain.code else {}))
        if domain.mcp and domain.mcp.command:
            files = {name: entry.content or b"" for name, entry in domain.server_folder.items()}
            found[server] = _of_command(domain.mcp.command, files)
    return {
        key_of(owner): Code(entry="", files={}, in_place=in_place)
        for owner, in_place in found.items()
        if in_place
    }


def _of_command(command: Sequence[str], stored: Mapping[str, bytes]) -> InPlace | None:
    search = _Search(stored, in_process=False)
    search.add_command(command)
    return search.finish()


def _of_functions(references: Mapping[str, Code | None]) -> InPlace | None:
    stored = {n: text for code in references.values() if code for n, text in code.files.items()}
    search = _Search(stored, in_process=True)
    for reference, code in references.items():
        if code is None:
            search.add_module(reference.rpartition(":")[0], is_entry=True)
    return search.finish()


class _Anchor(NamedTuple):
    name: str
    path: Path


class _Search:
    """The files outside a sweep that one program, or some Python in a worker, runs and reads."""

    def __init__(self, stored: Mapping[str, bytes], *, in_process: bool) -> None:
        self._stored, self._in_process = stored, in_process
        self._stored_names = {
            PurePosixPath(part).stem
            for name in stored
            for part in name.split("/")
            if part.endswith(".py") or not name.endswith(part)
        }
        self._launcher: str | None = None
        self._files: dict[Path, _Anchor] = {}
        # Files that are yet to be read, each with the folders that its imports are looked for in.
        self._unread: list[tuple[Path, Sequence[Path]]] = []
        # Dotted names, each with whether it is the agent itself, and not something that it uses.
        self._modules: dict[str, bool] = {}
        self._data: dict[Path, _Anchor] = {}
        self._outputs: set[str] = set()
        self._names: set[str] = set()

    def add_command(self, command: Sequence[str]) -> None:
        is_started = False
        for option, word in pairwise(["", *command]):
            value = word.rpartition("=")[2] if " " not in word else word
            if PYTHON.fullmatch(word):
                self._launcher = self._launcher or word
            elif option == "-m" and not is_started:
                self.add_module(word, is_entry=True)
                self.add_module(f"{word}.__main__", is_entry=True)
                is_started = True
            elif re.fullmatch("-l?c", option) and not is_started:
                self._read_python(parse(word.encode()), None, [])
                self._read_shell(word)
                is_started = True
            elif value.startswith("/"):
                is_started |= self._add_path(Path(value), f"{option} {word}", is_started)
            elif (content := self._stored.get(os.path.normpath(word))) or word.endswith(SCRIPTS):
                self._launcher = self._launcher or python_in_shebang(content or b"")
                is_started = True
            elif not is_started and re.fullmatch(r"\w[\w.+-]*", word):
                is_started = self._add_program(PROGRAM + word, word)
            elif re.fullmatch(r"[\w.]+:\w+", word):
                # As in `uvicorn shop.app:main`.
                self.add_module(word.partition(":")[0], is_entry=True)

    def add_module(self, dotted: str, *, is_entry: bool) -> None:
        top = dotted.partition(".")[0]
        is_other = top in sys.stdlib_module_names or top in ("sweepbench", "__main__")
        if top.isidentifier() and not is_other and top not in self._stored_names:
            self._modules[dotted] = is_entry or self._modules.get(dotted, False)

    def finish(self) -> InPlace | None:
        for name, content in self._stored.items():
            self._read(name, content, None, [])
        launcher = None
        while self._unread or self._modules:
            while self._unread:
                path, folders = self._unread.pop()
                self._read(path.name, path.read_bytes(), path, folders)
            launcher = None if self._in_process else launcher or self._launcher or "python"
            self._find_modules(launcher)
        digests: dict[str, dict[str, str]] = {}
        inputs = {p: anchor for p, anchor in self._data.items() if not self._is_output(p, anchor)}
        for path, anchor in sorted((inputs | self._files).items()):
            if found := digest(path):
                digests.setdefault(anchor.name, {})[os.path.relpath(path, anchor.path)] = found
        if not self._in_process:
            launcher = launcher or "python"
        return InPlace(digests=digests, launcher=launcher) if digests else None

    def _is_output(self, path: Path, anchor: _Anchor) -> bool:
        """In a folder that the code writes to, only a file that it names can be an input."""
        folders = Path(os.path.relpath(path.parent, anchor.path)).parts
        is_among_outputs = not self._outputs.isdisjoint({*folders} - {".."})
        return path.name in self._outputs or (is_among_outputs and path.name not in self._names)

    def _add_path(self, path: Path, words: str, is_started: bool) -> bool:
        """Returns whether this is the code that the command runs."""
        if is_folder(path):
            path = path / "__main__.py"
        if not is_file(path):
            return False
        if not is_started and os.access(path, os.X_OK):
            return self._add_program(str(path), str(path))
        anchor = _Anchor(str(path), path.resolve())
        if not is_started or path.suffix in SCRIPTS:
            self._add(anchor.path, anchor)
            return True
        is_named = path.suffix in SETTINGS_OR_OUTPUT and _SETTINGS_OPTION.search(words)
        if is_named or (path.suffix in SETTINGS and not re.search("(?i)^-+(o|log|report)", words)):
            self._data[anchor.path] = anchor
        return False

    def _add_program(self, anchor: str, word: str) -> bool:
        path = find_program(word)
        if not path or _LAUNCHERS.fullmatch(Path(word).name) or path.parent in _SYSTEM_FOLDERS:
            return False
        self._add(path, _Anchor(anchor, path))
        with path.open("rb") as file:
            if python_in_shebang(file.read(_LARGEST_ENTRY_POINT_BYTES)):
                self._launcher = self._launcher or word
        return True

    def _add(self, path: Path, anchor: _Anchor, folders: Sequence[Path] = ()) -> None:
        if path not in self._files:
            self._files[path] = anchor
            if os.access(path, os.R_OK) and path.stat().st_size <= _LARGEST_SOURCE_BYTES:
                self._unread.append((path, folders or [path.parent]))

    def _add_named(self, path: Path, anchor: _Anchor) -> None:
        if path.suffix in SCRIPTS:
            self._add(path, anchor)
        elif path.suffix in SETTINGS + SETTINGS_OR_OUTPUT:
            self._data.setdefault(path, anchor)

    def _find_modules(self, launcher: str | None) -> None:
        asked, self._modules = self._modules, {}
        places = find_modules({dotted.partition(".")[0] for dotted in asked}, launcher)
        for dotted, is_entry in asked.items():
            parts = dotted.split(".")
            if not (place := places.get(parts[0])):
                continue
            anchor = _Anchor(MODULE + parts[0], place)
            if place.parent.name not in ("site-packages", "dist-packages"):
                for file in module_files(place.parent, [place.stem, *parts[1:]]):
                    self._add(file, anchor, [place.parent])
            elif is_entry or sources.was_installed_from_source(place):
                self._files[place] = anchor

    def _read(self, name: str, content: bytes, path: Path | None, folders: Sequence[Path]) -> None:
        """`path` is None for a stored file, whose neighbours are stored too."""
        if name.endswith(".py") or python_in_shebang(content):
            # What an installer writes for a package's command only imports that package.
            is_entry_point = "." not in name and len(content) <= _LARGEST_ENTRY_POINT_BYTES
            self._read_python(parse(content), path, folders, is_entry_point)
        elif name.endswith((*NODE, ".sh", ".rb")) or content.startswith(b"#!"):
            text = content.decode(errors="replace")
            if name.endswith(".sh") or re.match(r"#!.*sh\b", text):
                self._read_shell(text)
            if path:
                for file in sources.files_named_in_script(text, path.parent):
                    self._add_named(file, self._files[path])

    def _read_shell(self, text: str) -> None:
        for line in re.split(r"[\n;|&]", text.replace("\\\n", " ")):
            if not line.lstrip().startswith("#"):
                self.add_command(words_of(line.partition(">")[0]))

    def _read_python(
        self, tree: ast.AST, path: Path | None, folders: Sequence[Path], is_entry: bool = False
    ) -> None:
        self._outputs |= sources.outputs_of(tree)
        self._names |= sources.names_in(tree)
        added = list(sources.folders_added_to_path(tree, path))
        folders = list(dict.fromkeys([*added, *folders]))
        for node in sources.nodes_of(tree):
            for dotted in sources.absolute_imports(node):
                if not (local := find_local(dotted.partition(".")[0], folders)):
                    self.add_module(dotted, is_entry=is_entry)
                elif path is None:
                    for file in module_files(local.parent, dotted.split(".")):
                        self._add(file, _Anchor(str(local), local), folders)
            for file in _absolute_files(node):
                self._add_named(file.resolve(), _Anchor(str(file), file.resolve()))
            if path:
                for file in imported_files(node, path, folders):
                    self._add(file, self._files[path], folders)
                for file in named_files(node, path, folders):
                    self._add_named(file, self._files[path])


def _absolute_files(node: ast.AST) -> Iterator[Path]:
    """Only scripts. A data file by an absolute path is how each worker gets its own credentials."""
    text = node.value if isinstance(node, ast.Constant) else None
    is_script = isinstance(text, str) and text.startswith("/") and text.endswith(SCRIPTS)
    if is_script and is_file(path := Path(str(text))):
        yield path
