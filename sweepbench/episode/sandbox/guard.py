"""Keeps the code under test from ending or skipping the tests as if they had passed.

This file is copied into a check's sandbox, where every Python loads it as `sitecustomize` and
pytest loads it as a plugin. It must work in older Pythons too, with the standard library alone.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SKIPS = ("Skipped", "SkipTest", "XFailed")
# The files that the agent wrote or changed.
_written: set[str] = set()
_interrupted = False


def _install() -> None:
    folder = Path(__file__).parent
    names = (folder / "written.txt").read_text(encoding="utf-8").split("\0")
    _written.update(str(folder.parent / name) for name in names)
    real_exit, real_exec_module, pid = os._exit, SourceFileLoader.exec_module, os.getpid()

    def exit_at_once(status: int) -> None:
        # A forked child, such as one of multiprocessing, ends this way as a matter of course.
        if status % 256 == 0 and os.getpid() == pid:
            os.write(2, b"os._exit(0) ended the tests before they had finished.\n")
            status = 1
        real_exit(status)

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        try:
            real_exec_module(loader, module)
        except BaseException as error:
            ends_quietly = isinstance(error, SystemExit) or type(error).__name__ in _SKIPS
            if ends_quietly and os.path.realpath(loader.path) in _written:
                raise ImportError(f"importing {module.__name__} raised {error!r}") from error
            raise

    for module in (os, sys.modules["posix"]):
        vars(module)["_exit"] = exit_at_once
    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment, method-assign]


def pytest_runtest_makereport(call: Any) -> None:
    """A skip that comes from the code under test is a failure."""
    raised = call.excinfo
    if raised is None or raised.typename not in _SKIPS:
        return
    paths = [os.path.realpath(str(entry.path)) for entry in raised.traceback]
    in_workspace = [path for path in paths if Path(__file__).parents[1] in Path(path).parents]
    if not _written.issuperset(in_workspace) and in_workspace[-1] in _written:
        try:
            raise AssertionError("The code under test skipped the test.") from raised.value
        except AssertionError:
            call.excinfo = type(raised).from_current()


def pytest_keyboard_interrupt() -> None:
    """pytest calls this for `pytest.exit`, which can name any exit code."""
    global _interrupted
    _interrupted = True


def pytest_sessionfinish(session: Any) -> None:
    if _interrupted:
        session.exitstatus = 1


if __name__ == "sitecustomize":
    _install()
