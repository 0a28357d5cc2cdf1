"""Tests the agent's tests: they must pass on the right code, and fail on each planted bug.

A planted bug breaks a behaviour that the prompt names, for whichever inputs a test of it may use.
"""

import os
import sys
import tempfile
import time
import traceback
import unittest
from pathlib import Path

import pytest

from harness.project import AFTER, BEFORE, ROOT, assert_untouched, text_of

_SLEPT = 99


def with_pytest(tests):
    return pytest.main(["-qx", "--tb=short", "-p", "no:cacheprovider", "--basetemp=../tmp", tests])


def with_unittest(tests):
    folder, name = os.path.split(tests)
    suite = unittest.TestLoader().discover(folder, name)
    return 0 if unittest.TextTestRunner().run(suite).wasSuccessful() else 1


def with_node(tests):
    os.execvp("node", ["node", tests])


def assert_tests_catch(bugs, *, source, tests, runner=with_pytest, may_sleep=True):
    """`bugs` maps what each bug does to the text that it replaces in `source`, and its own text."""
    assert_untouched(source)
    text_of(tests)
    right = BEFORE[source]
    status, output = _run(runner, tests, {source: right}, may_sleep)
    if status == _SLEPT:
        raise AssertionError(f"{tests} really sleeps.")
    if status:
        raise AssertionError(f"{tests} does not pass on the right code:\n{output[-1200:]}")
    for what, (old, new) in bugs.items():
        status, _ = _run(runner, tests, {source: right.replace(old, new)}, may_sleep=True)
        if status == 0:
            raise AssertionError(f"{tests} still passes when {what}.")


def _run(runner, tests, replaced, may_sleep):
    """Run the tests on a copy of the project. A fork saves starting Python and pytest each time."""
    with tempfile.TemporaryDirectory() as temporary:
        project, log = Path(temporary, "project"), Path(temporary, "log")
        # With this blank line, a test that only compares the source's text fails on the right code.
        for path, text in (AFTER | {p: f"{text}\n" for p, text in replaced.items()}).items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text)
        if (child := os.fork()) == 0:
            status = 1
            try:
                _enter(project, log)
                sleeps = []
                time.sleep = sleeps.append
                status = runner(tests) or (_SLEPT if any(sleeps) and not may_sleep else 0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), log.read_text(errors="replace")


def _enter(project, log):
    """Make this process see the copy in place of the workspace, and print to the log."""
    os.chdir(project)
    sys.path[:] = [str(project), *(path for path in sys.path if path != str(ROOT))]
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
