"""Keeps the evidence that a task's Python tests ran to their end and passed.

This file is copied into a check's sandbox, where every Python loads it as `sitecustomize`. A
process that is about to run tests starts again with this file as its script. It then leaves a note
in the folder `unfinished` for each thing that it begins, and removes the note only at a proper end.
So any way of ending early fails the check, whatever the exit code and whatever hides that code.

It must work in older Pythons too, with the standard library alone.
"""

from __future__ import annotations

import json
import os
import runpy
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
# Set in a process that runs tests, and so inherited by the programs that those start.
_NESTED = "SWEEPBENCH_GUARD_NESTED"
_RESTARTED = "SWEEPBENCH_GUARD_RESTARTED"
_RUNNERS = ("pytest", "unittest", "doctest")


def _paths(kind: str) -> set[str]:
    return {str(ROOT / name) for name in json.loads((HERE / "files.json").read_bytes())[kind]}


def _restart_if_running_tests() -> None:
    whole = getattr(sys, "orig_argv", None)
    whole = whole or os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[:-1]
    # The script, the module or the code, and before it the interpreter's options.
    place = len(whole) - len(sys.argv)
    mode, options, target = sys.argv[0], whole[1:place], whole[place]
    if mode in ("-m", "-c") and target.startswith(mode):
        target = target[2:]
    elif mode in ("-m", "-c"):
        # The letter may end a group of options, as in -uc.
        group = options.pop()[:-1]
        options += [group] if group != "-" else []
    if mode == "-m":
        module = f"{ROOT / target.replace('.', '/')}.py"
        runs_tests = target in _RUNNERS or module in _paths("tests")
    elif mode in ("-c", "-"):
        runs_tests = _NESTED not in os.environ
    else:
        mode, script = "script", os.path.realpath(target)
        runs_tests = script in _paths("tests") or script.endswith(("/bin/pytest", "/bin/py.test"))
    if runs_tests:
        os.environ[_RESTARTED] = "1"
        arguments = [*options, __file__, mode, target, *sys.argv[1:]]
        os.execv(sys.executable, [sys.executable, *arguments])


class _Evidence:
    """A test file needs one run that succeeds, since a check may also want to see it fail."""

    def __init__(self) -> None:
        self._tests, self._pid = _paths("tests"), os.getpid()
        self._begun: set[str] = set()
        self._process_note = HERE / "unfinished" / str(self._pid)
        if _NESTED not in os.environ:
            self._process_note.write_text("The tests were ended before they had finished.\n")
        os.environ[_NESTED] = "1"
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and hasattr(arguments[0], "co_filename"):
            path = os.path.realpath(arguments[0].co_filename)
            if path in self._tests and not self._note("passed", path).exists():
                self._begun.add(path)
                name = os.path.relpath(path, ROOT)
                self._note("unfinished", path).write_text(f"{name} did not pass to its end.\n")

    def end(self, *, succeeded: bool) -> None:
        if os.getpid() == self._pid:
            self._process_note.unlink(missing_ok=True)
            for path in self._begun if succeeded else ():
                self._note("passed", path).touch()
                self._note("unfinished", path).unlink(missing_ok=True)

    def _note(self, folder: str, path: str) -> Path:
        return HERE / folder / os.path.relpath(path, ROOT).replace("/", "%")[-200:]


class _PytestPlugin:
    def __init__(self) -> None:
        self._ignored = _paths("not_collected")

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return str(collection_path) in self._ignored or None


def _forbid(exception: type[BaseException]) -> None:
    """Make it a failure for the agent's code to raise the exception inside a test of the task's."""
    real_init, written, tests = exception.__init__, _paths("written"), _paths("tests")

    def init(self: BaseException, *args: object, **options: object) -> None:
        frame: FrameType | None = sys._getframe()
        in_agents_code = False
        while frame and "/pluggy/" not in (path := os.path.realpath(frame.f_code.co_filename)):
            if in_agents_code and path in tests:
                raise AssertionError("The agent's code tried to skip or end the tests.")
            in_agents_code = in_agents_code or path in written
            frame = frame.f_back
        real_init(self, *args, **options)

    exception.__init__ = init  # type: ignore[method-assign]


def _run(mode: str, target: str) -> None:
    """Runners are imported before the workspace is on the path, so no file can stand in for one."""
    del sys.path[0]
    is_pytest = Path(target).name in ("pytest", "py.test") and mode != "-c"
    _forbid(import_module("unittest").SkipTest)
    if is_pytest:
        pytest = import_module("pytest")
        for outcome in (pytest.skip, pytest.xfail, pytest.exit):
            _forbid(outcome.Exception)
    elif mode == "-m" and target in _RUNNERS:
        import_module(target)
    if not getattr(sys.flags, "safe_path", False) and not (is_pytest and mode == "script"):
        folder = Path(target).resolve().parent if mode == "script" else Path.cwd()
        sys.path.insert(0, str(folder))
        # The task may ask for a module that is named like one that has been loaded by now.
        for name in {file.stem for file in folder.glob("*.py")} - {*_RUNNERS, "_pytest", "pluggy"}:
            sys.modules.pop(name, None)
    if is_pytest:
        sys.exit(pytest.main(sys.argv[1:], plugins=[_PytestPlugin()]))
    elif mode == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    elif mode == "script":
        runpy.run_path(os.path.realpath(target), run_name="__main__")
    else:
        source = target if mode == "-c" else sys.stdin.read()
        sys.modules["__main__"] = main = type(sys)("__main__")
        exec(compile(source, "<string>", "exec"), vars(main))


def _main(mode: str, target: str) -> None:
    evidence, the_tasks_own = _Evidence(), _paths("protected")
    try:
        _run(mode, target)
    except SystemExit as ending:
        frames = (frame.filename for frame in traceback.extract_tb(ending.__traceback__))
        paths = (Path(os.path.realpath(name)) for name in frames if name[0] != "<")
        for path in paths:
            if ROOT in path.parents and HERE not in path.parents and str(path) not in the_tasks_own:
                sys.exit(f"{path.relative_to(ROOT)} raised {ending!r} before the tests had ended.")
        evidence.end(succeeded=not ending.code)
        raise
    except Exception:
        evidence.end(succeeded=False)
        raise
    evidence.end(succeeded=True)


if __name__ == "__main__":
    _mode, _target = sys.argv[1:3]
    sys.argv[:3] = [_mode if _mode.startswith("-") else _target]
    _main(_mode, _target)
elif __name__ == "sitecustomize" and not os.environ.pop(_RESTARTED, None) and sys.argv[0]:
    _restart_if_running_tests()
