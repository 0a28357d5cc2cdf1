"""Gathers a user's Python file with its local imports and data files, for workers to run."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sweepbench.diagnostics import Place, Unreadable, place_of, shown_path
from sweepbench.loading.formats.files import MEGABYTE, is_file, is_folder
from sweepbench.spec.domain import Code
from sweepbench.usercode.code import CodeError, find_local

MAX_CODE_BYTES = 50 * MEGABYTE
MAX_CODE_FILES = 10_000

_NEVER = re.compile(r"\..*|__pycache__|node_modules|Thumbs\.db|desktop\.ini|.*(\.env|\.pyc|~)")
_PATH_CALLS = frozenset(
    {"Path", "join", "joinpath", "with_name", "open", "glob", "rglob", "listdir", "scandir", "walk"}
)


class Captured(NamedTuple):
    code: Code
    # The folder that the names in `code.files` start from.
    root: Path


def capture_folder(entry: Path, without: Path) -> Captured:
    """A domain's code: the entry's whole folder."""
    files = (path for path in files_under(entry.parent) if path != without)
    return _pack(entry, [entry.parent], chain([entry], files))


def capture_file(entry: Path, folders: Sequence[Path]) -> Captured:
    """An agent's or a check's code. Its imports are looked for in the folders, in order."""
    return _pack(entry, folders, reachable(entry, folders))


@contextmanager
def trying_out(place: Place, root: Path | None = None) -> Iterator[None]:
    """For running a user's code. With its `root`, a failure is placed at the line to blame."""
    try:
        # Standard output is for results, whatever the code prints.
        with redirect_stdout(sys.stderr):
            yield
    except CodeError as error:
        if root and error.file:
            raise Unreadable(place_of(root / error.file, error.line), error.what) from None
        raise Unreadable(place, str(error)) from None


def import_root(file: Path) -> Path:
    """The file's folder or, if that is a package, the folder that holds the package."""
    return next(f for f in file.parents if f == f.parent or not (f / "__init__.py").is_file())


def files_under(folder: Path) -> Iterator[Path]:
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited or "pyvenv.cfg" in files:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if may_be_captured(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(files))
        yield from (path for path in paths if may_be_captured(path) and path.is_file())


def may_be_captured(path: Path) -> bool:
    """Hidden files often hold secrets, so they and links to them are never captured."""
    names = [path.name]
    if path.is_symlink():
        names += Path(os.path.relpath(os.path.realpath(path), path.parent.resolve())).parts
    return not any(name != ".." and _NEVER.fullmatch(name) for name in names)


def read_within_limits(paths: Iterable[Path], place: Place) -> dict[Path, bytes]:
    contents: dict[Path, bytes] = {}
    size = 0
    for path in paths:
        if path in contents:
            continue
        try:
            size += path.stat().st_size
            if size > MAX_CODE_BYTES or len(contents) >= MAX_CODE_FILES:
                limit = f"{MAX_CODE_BYTES // MEGABYTE} MB and {MAX_CODE_FILES:,} files"
                what = f"with {shown_path(path)}, this code and its data pass the limit of {limit}."
                fix = "Keep large data elsewhere, and open it by an absolute path on each worker."
                raise Unreadable(place, f"{what} {fix}")
            contents[path] = path.read_bytes()
        except OSError as error:
            raise Unreadable(place_of(path), f"it cannot be read: {error.strerror}.") from None
    return contents


def _pack(entry: Path, folders: Sequence[Path], paths: Iterable[Path]) -> Captured:
    contents = read_within_limits(paths, place_of(entry))
    used = [folder for folder in folders if any(p.is_relative_to(folder) for p in contents)]
    root = Path(os.path.commonpath([*used, *(path.parent for path in contents)]))
    code = Code(
        entry=entry.relative_to(root).as_posix(),
        files={path.relative_to(root).as_posix(): contents[path] for path in sorted(contents)},
        search_path=tuple(dict.fromkeys(folder.relative_to(root).as_posix() for folder in used)),
    )
    return Captured(code, root)


def reachable(entry: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """A Python file, the local modules that it imports, and the data files that they name."""
    home = next(folder for folder in folders if entry.is_relative_to(folder))
    modules = [entry, *module_files(home, entry.relative_to(home).parts[:-1])]
    for module in modules:
        yield module
        for node in ast.walk(parse(module.read_bytes())):
            modules += [p for p in imported_files(node, module, folders) if p not in modules]
            for literal, as_path in _literals(node):
                named = list(_named(literal, as_path, [module.parent, *folders]))
                yield from named
                if named and _opens_from_working_folder(node):
                    what = f"{literal!r} is opened from the working folder, which workers lack."
                    fix = f"Write Path(__file__).parent / {literal!r}."
                    place_of(module, getattr(node, "lineno", None)).notice(f"{what} {fix}")


def parse(source: bytes) -> ast.AST:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        # Importing it reports the mistake, with its line.
        return ast.Module([], [])


def imported_files(node: ast.AST, module: Path, folders: Sequence[Path]) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        names, level = [alias.name for alias in node.names], 0
    elif isinstance(node, ast.ImportFrom):
        names, level = [f"{node.module or ''}.{alias.name}" for alias in node.names], node.level
    else:
        return
    for name in names:
        parts = name.strip(".").split(".")
        if level:
            yield from module_files(module.parents[min(level, len(module.parents)) - 1], parts)
        elif local := find_local(parts[0], folders):
            yield from module_files(local.parent, parts)


def module_files(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    """The files that importing a dotted name runs."""
    for part in parts:
        if part == "*":
            yield from sorted(folder.glob("[!.]*.py"))
        elif (package := folder / part / "__init__.py").is_file():
            yield package
        elif (module := folder / f"{part}.py").is_file():
            yield module
            return
        folder /= part


def named_files(node: ast.AST, module: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for literal, as_path in _literals(node):
        yield from _named(literal, as_path, [module.parent, *folders])


def _literals(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The node's own strings, and whether each is used as a path.

    Only a path may name a folder: the key in row["results"] must not bring results/ along.
    """
    as_path = (
        isinstance(node, ast.Assign | ast.AnnAssign | ast.arguments)
        or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div))
        or called_name(node) in _PATH_CALLS
    )
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Constant) and isinstance(child.value, str):
            yield child.value, as_path or "/" in child.value


def called_name(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "attr", None) or getattr(node.func, "id", None)


def _opens_from_working_folder(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and called_name(node) in ("open", "Path") and node.args):
        return False
    return isinstance(node.func, ast.Name) and isinstance(node.args[0], ast.Constant)


def _named(literal: str, as_path: bool, folders: Sequence[Path]) -> Iterator[Path]:
    if len(literal) > 255 or not literal.isprintable():
        return
    if as_path and re.fullmatch(r"[\w-]*\*[\w-]*\.\w+", literal):
        matches = sorted(folders[0].glob(literal))
        yield from (path for path in matches if may_be_captured(path) and path.is_file())
        return
    # A pattern or a template, as in "prompts/{name}.txt", names the folder that it starts with.
    parts = [p for p in re.sub(r"[^/]*[*{%].*", "", literal).split("/") if p not in ("", ".")]
    if not parts or parts[-1] == ".." or any(p != ".." and _NEVER.fullmatch(p) for p in parts):
        return
    for folder in folders:
        path = Path(os.path.normpath(folder.joinpath(*parts)))
        is_subfolder = as_path and is_folder(path) and not folder.is_relative_to(path)
        if (is_file(path) or is_subfolder) and may_be_captured(path):
            yield from files_under(path) if is_subfolder else [path]
            return
