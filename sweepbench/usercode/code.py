"""Runs captured code, each snapshot apart from all others.

A snapshot is a package with a unique name. Its modules get an `__import__` of their own, which
sends `import db` to the snapshot's db.py, so neither `sys.path` nor a plain name is ever touched.
"""

import builtins
import hashlib
import importlib
import importlib.util
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.spec.domain import Code
from sweepbench.spec.study import Resources
from sweepbench.system import scratch

_PREFIX = "_sweepbench_code_"
_lock = threading.Lock()
_snapshots: dict[str, "_Snapshot"] = {}


class CodeError(SweepbenchError):
    """A user's code failed to load. `file` is a key of `Code.files`, if one is to blame."""

    def __init__(self, what: str, file: str | None = None, line: int | None = None) -> None:
        where = ":".join(str(part) for part in (file, line) if part)
        super().__init__(f"{where}: {what}" if where else what)
        self.what, self.file, self.line = what, file, line


def load_module(code: Code) -> ModuleType:
    """The code's entry module, run once in each process."""
    # Python caches the hash of a bytes object, so this cache look-up is cheap after the first.
    return _snapshot(code.entry, code.search_path, tuple(code.files.items())).load()


def resolve(reference: str, resources: Resources) -> Callable[..., Any]:
    """The function that `file.py:function` or `package.module:function` names."""
    return find_function(reference, resources.code.get(reference))


def find_function(reference: str, code: Code | None) -> Callable[..., Any]:
    location, _, name = reference.rpartition(":")
    found: Any = load_module(code) if code else _import_installed(location)
    for attribute in name.split("."):
        if not hasattr(found, attribute):
            others = [n for n in dir(found) if n[0] != "_" and callable(getattr(found, n, None))]
            fix = did_you_mean(attribute, others) or " Define it, or correct the name."
            raise CodeError(f"{location} has no function {name!r}.{fix}")
        found = getattr(found, attribute)
    if not callable(found):
        raise CodeError(f"{reference} is a {type(found).__name__}. Name a function.")
    function: Callable[..., Any] = found
    return function


def blame(error: BaseException, reference: str) -> CodeError:
    """An error that the referenced code raised as it ran, at the last line of the user's code."""
    package = reference.partition(":")[0].partition(".")[0]
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        top = str(frame.f_globals.get("__name__")).partition(".")[0]
        if top in _snapshots:
            return _snapshots[top].blame(error)
        if top == package:
            return CodeError(_describe(error), frame.f_code.co_filename, line)
    return CodeError(_describe(error), reference)


def find_local(name: str, folders: Sequence[Path]) -> Path | None:
    """The file or folder that `import name` means, if it is the user's own."""
    if name == "sweepbench" or name in sys.builtin_module_names:
        return None
    for folder in folders:
        if (folder / name / "__init__.py").is_file():
            return folder / name
        if (folder / f"{name}.py").is_file():
            return folder / f"{name}.py"
    # As in Python, a folder without __init__.py gives way to an installed package.
    plain = next((folder / name for folder in folders if (folder / name).is_dir()), None)
    return plain if plain and not _is_installed(name, plain) else None


def _is_installed(name: str, folder: Path) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    places = spec.submodule_search_locations or ()
    return spec.origin is not None or any(
        "site-packages" in p and Path(p) != folder for p in places
    )


def _import_installed(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise CodeError(f"{module} cannot be imported: {_describe(error)}") from error


def _describe(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return 'it exits when imported. Put that part under `if __name__ == "__main__":`.'
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    text = re.sub(rf"{_PREFIX}\w+\.?", "", f"{type(error).__name__}: {text}").rstrip(".")
    if isinstance(error, ModuleNotFoundError):
        return f"{text}. Install it where sweepbench runs, or put it beside this file."
    if isinstance(error, FileNotFoundError):
        return (
            f'{text}. Open data files as Path(__file__).parent / "name"; hidden ones stay behind.'
        )
    return f"{text}."


class _Snapshot:
    def __init__(
        self, package: str, entry: str, search_path: Sequence[str], files: Mapping[str, bytes]
    ) -> None:
        self._package = package
        self._root = scratch.new_folder("code")
        for name, content in files.items():
            path = (self._root / name).resolve()
            if not path.is_relative_to(self._root):
                raise CodeError(f"the captured file {name!r} lies outside its folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self._entry = self._root / entry
        self._folders = [self._root / folder for folder in search_path]
        self._is_local: dict[str, bool] = {}
        self._module: ModuleType | None = None
        self.builtins = vars(builtins) | {"__import__": self._import}
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder) for folder in self._folders]
        sys.modules[package] = importlib.util.module_from_spec(spec)

    def load(self) -> ModuleType:
        if self._module is None:
            home = next(folder for folder in self._folders if self._entry.is_relative_to(folder))
            parts = self._entry.relative_to(home).with_suffix("").parts
            name = ".".join((self._package, *parts)).removesuffix(".__init__")
            try:
                # Python's own lock on each module makes other threads wait for the first.
                self._module = importlib.import_module(name)
            except (Exception, SystemExit) as error:
                raise self.blame(error) from error
        return self._module

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if not level and top not in self._is_local:
            self._is_local[top] = find_local(top, self._folders) is not None
        if level or not self._is_local[top]:
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        module = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist or ())
        return module if fromlist else sys.modules[f"{self._package}.{top}"]

    def blame(self, error: BaseException) -> CodeError:
        """Name the last line of the user's code that the error passed through."""
        frames = [(str(self._entry), None), *self._frames(error)]
        file, line = [(f, n) for f, n in frames if Path(f).is_relative_to(self._root)][-1]
        what = _describe(error).replace(f"{self._root}{os.sep}", "")
        return CodeError(what, Path(file).relative_to(self._root).as_posix(), line)

    @staticmethod
    def _frames(error: BaseException) -> list[tuple[str, int | None]]:
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno))
        return frames


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _snapshots[self.name.partition(".")[0]].builtins
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.origin)
        return spec


_finder = _Finder()


@lru_cache(maxsize=1024)
def _snapshot(
    entry: str, search_path: tuple[str, ...], files: tuple[tuple[str, bytes], ...]
) -> _Snapshot:
    digests = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files)
    package = (
        _PREFIX + hashlib.sha256(repr((entry, search_path, digests)).encode()).hexdigest()[:24]
    )
    with _lock:
        if _finder not in sys.meta_path:
            sys.meta_path.insert(0, _finder)
        if package not in _snapshots:
            _snapshots[package] = _Snapshot(package, entry, search_path, dict(files))
        return _snapshots[package]
