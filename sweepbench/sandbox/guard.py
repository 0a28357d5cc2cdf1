"""Keeps the code under test from ending or skipping the tests as if they had passed.

This file is copied into a check's sandbox, where every Python loads it as `sitecustomize`. It must
work in older Pythons too, with the standard library alone.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType, ModuleType


def _guard_immediate_exit() -> None:
    # pytest redirects standard error, so the message needs a descriptor of its own.
    real_exit, pid, errors = os._exit, os.getpid(), os.dup(2)

    def exit_at_once(status: int) -> None:
        # A forked child, such as one of multiprocessing, ends this way as a matter of course.
        if status % 256 or os.getpid() != pid:
            real_exit(status)
        try:
            os.write(errors, b"os._exit(0) ended the tests before they had finished.\n")
        finally:
            real_exit(1)

    for module in (os, sys.modules["posix"]):
        vars(module)["_exit"] = exit_at_once


def _guard_imports(written: set[str]) -> None:
    real_exec_module = SourceFileLoader.exec_module
    # A test of the agent's own may skip itself, but the code under test may skip nothing.
    under_test = {path for path in written if not _is_test(path)}

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        try:
            real_exec_module(loader, module)
        except SystemExit as error:
            if os.path.realpath(loader.path) in written:
                raise ImportError(f"importing {module.__name__} raised {error!r}") from error
            raise
        if module.__name__ == "unittest":
            _forbid(module.SkipTest, under_test)
        elif module.__name__ == "pytest":
            _forbid(module.skip.Exception, under_test)
            _forbid(module.xfail.Exception, under_test)
            _forbid(module.exit.Exception, written)

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment, method-assign]


def _is_test(path: str) -> bool:
    return path.rpartition("/")[2].startswith("test") or path.endswith("_test.py")


def _forbid(exception: type[BaseException], paths: set[str]) -> None:
    """Make it a failure to create the exception while code from one of these files is running."""
    real_init = exception.__init__

    def init(self: BaseException, *args: object, **options: object) -> None:
        frame: FrameType | None = sys._getframe()
        while frame:
            if os.path.realpath(frame.f_code.co_filename) in paths:
                raise AssertionError("The agent's code tried to skip or end the tests.")
            frame = frame.f_back
        real_init(self, *args, **options)

    exception.__init__ = init  # type: ignore[method-assign]


if __name__ == "sitecustomize":
    _folder = Path(__file__).resolve().parent
    _names = (_folder / "written.txt").read_text(encoding="utf-8").split("\0")
    _guard_immediate_exit()
    _guard_imports({str(_folder.parent / name) for name in _names})
