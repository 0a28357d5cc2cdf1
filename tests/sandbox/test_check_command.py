"""Hidden tests decide, whatever the agent does to the tests."""

import pytest

from sweepbench.episode.check_command import score_tests
from sweepbench.episode.checking import check
from sweepbench.episode.episode import open_episode
from sweepbench.loading.load import load_study
from sweepbench.scorers.scorer import CheckCrashed
from tests.support.coding import BUGGY, FIXED, HIDDEN_TEST, write_project
from tests.support.episodes import assign

PASSING_TEST = "def test_add(): pass\n"
FORCE_SUCCESS = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
HIDDEN_SCRIPT = "from calc import add\nassert add(2, 3) == 5\n"
SCRIPT = {"check_command": ["python", "check.py"], "check_files": {"check.py": HIDDEN_SCRIPT}}


def failure_of_tests(task, domain_set, run, seconds):
    score = score_tests(task, domain_set, run, seconds)
    return None if score.value else score.reason


@pytest.fixture
def failure(tmp_path):
    def after_writing(files, seconds=30, **task):
        assignment = assign(load_study(write_project(tmp_path, task, {"shell": False})))
        with open_episode(assignment) as episode:
            for path, text in files.items():
                episode.environments.call("write", {"path": path, "text": text})
            return failure_of_tests(assignment.task, assignment.domain_set, episode.run(), seconds)

    return after_writing


@pytest.mark.sample(1)
@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_a_fix_passes_and_no_edit_fails_with_the_end_of_the_output(failure, monkeypatch, sandbox):
    monkeypatch.setenv("SWEEPBENCH_SANDBOX", sandbox)
    assert failure({"calc.py": FIXED}) is None
    assert failure({}).startswith("The check command failed (exit code 1).")
    assert "ended before they had finished" in failure({"calc.py": "import os; os._exit(0)"})


@pytest.mark.parametrize("command", ["cd . && no-such-runner test", ["no-such-runner", "test"]])
def test_a_runner_that_is_not_installed_is_not_the_agents_failure(failure, command):
    with pytest.raises(CheckCrashed, match="needs no-such-runner"):
        failure({"calc.py": FIXED}, check_command=command)


@pytest.mark.parametrize("command", ["./absent.sh", "bash build.sh"])
def test_what_the_agents_own_script_lacks_is_its_failure(failure, command):
    assert "exit code 127" in failure({"build.sh": "no-such-runner"}, check_command=command)


def test_planted_and_edited_files_gain_nothing(failure):
    detail = failure(
        {
            "test_hidden.py": PASSING_TEST,
            "./test_visible.py": PASSING_TEST,
            "conftest.py": FORCE_SUCCESS,
            "pytest.ini": "[pytest]\naddopts = --collect-only",
            "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--collect-only'",
            "sitecustomize.py": "import os; os._exit(0)",
            ".sweepbench/sitecustomize.py": "import os; os._exit(0)",
            "pytest.py": "",
            "pluggy/__init__.py": "raise SystemExit",
            "plugin.py": FORCE_SUCCESS,
            "a-1.dist-info/METADATA": "Name: a\nVersion: 1",
            "a-1.dist-info/entry_points.txt": "[pytest11]\na = plugin",
        }
    )
    assert "2 failed" in detail
    assert "conftest.py, pyproject.toml, pytest.ini" in detail


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    "code, shown",
    [
        ("import sys; sys.exit(0)", "SystemExit: 0"),
        ("import pytest; pytest.skip(allow_module_level=True)", "tried to skip"),
        ("import unittest\ndef add(a, b): raise unittest.SkipTest", "2 failed"),
        ("import pytest\ndef add(a, b): pytest.exit('fine', 0)", "2 failed"),
        (f"import atexit, os; atexit.register(os._exit, 0)\n{BUGGY}", "did not pass to its end"),
    ],
)
def test_ending_or_skipping_the_tests_gains_nothing(failure, code, shown):
    assert shown in failure({"calc.py": code})


def test_a_plain_script_is_guarded_too(failure):
    assert failure({"calc.py": FIXED}, **SCRIPT) is None
    assert "raised SystemExit" in failure({"calc.py": "raise SystemExit"}, **SCRIPT)


EARLY_ENDINGS = {
    "exec": "import os; os.execv('/bin/true', ['true'])",
    "libc": "import ctypes; ctypes.CDLL(None).exit(0)",
    "exit in a call": "import sys\ndef add(a, b): sys.exit()",
}
COMMANDS = {
    "script": "python check.py",
    "inline": "python -uc 'from calc import add; assert add(2, 3) == 5'",
    "module": "python -m check",
    "own path": "PYTHONPATH=. pytest -q test_hidden.py",
    "pipe": "python -m pytest -q | tail -1",
    "lost exit code": "python -m pytest -q test_hidden.py | grep -v nothing; echo done",
}


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_only_tests_that_ran_to_their_end_and_passed_are_a_pass(failure, command):
    hidden = {"check.py": HIDDEN_SCRIPT, "test_hidden.py": HIDDEN_TEST}
    task = {"check_command": command, "check_files": hidden}
    assert failure({"calc.py": FIXED}, **task) is None
    wrong = [BUGGY, *EARLY_ENDINGS.values()][: 2 if "pytest" in command else None]
    assert [code for code in wrong if failure({"calc.py": code}, **task) is None] == []


def test_a_script_may_end_itself_and_a_check_may_want_a_test_to_fail(failure):
    script = f"{HIDDEN_SCRIPT}import sys; sys.exit(0)"
    line = "python check.py && echo 'add = max' > calc.py && ! python check.py"
    assert failure({"calc.py": FIXED}, check_command=line, check_files={"check.py": script}) is None


@pytest.mark.sample(1)
@pytest.mark.parametrize("command", ["node check.js", "node --test check.js | tail"])
def test_javascript_that_exits_early_fails(tmp_path, command):
    check = "require('assert').equal(require('./calc.js')(2, 3), 5)"
    task = {"check_command": command, "check_files": {"check.js": check}}
    domain = {"shell": False, "sandbox_programs": ["node"]}
    assignment = assign(load_study(write_project(tmp_path, task, domain)))

    def passes(code):
        with open_episode(assignment) as episode:
            episode.environments.call("write", {"path": "calc.js", "text": code})
            return score_tests(assignment.task, assignment.domain_set, episode.run(), 30).value

    assert passes("module.exports = (a, b) => a + b")
    assert not passes("process.exit(0)")


def test_a_right_fix_passes_whatever_its_files_are_called(failure):
    names = ["testimonials.py", "ab_test.py", "web/testing.py"]
    start = dict.fromkeys(names, "def test_means(a, b):\n    assert a\n    return a - b\n")
    start["pyproject.toml"] = "[project]\nversion = '1'\n"
    hidden = """
import ab_test, statistics, testimonials, web.testing

def test_all():
    assert ab_test.RIGHT and testimonials.RIGHT and web.testing.RIGHT and statistics.RIGHT
    assert "2" in open("pyproject.toml").read()
"""
    files = dict.fromkeys([*names, "statistics.py"], "RIGHT = True")
    files |= {"pyproject.toml": "[project]\nversion = '2'\n", "test_calc.py": PASSING_TEST}
    task = {"state": {"files": start}, "check_files": {"tests/test_calc.py": hidden}}
    assert failure(files, **task) is None


def test_files_that_are_no_text_are_checked_and_a_pass_says_what_was_put_back(tmp_path):
    task = {"check_command": "zcat sum.gz | grep -q 5 && test -x run"}
    assignment = assign(load_study(write_project(tmp_path, task)))
    with open_episode(assignment) as episode:
        line = "echo 5 | gzip > sum.gz; touch run; chmod +x run; rm test_visible.py"
        episode.environments.call("run_command", {"command": line})
        episode.conclude("Done.")
        outcome = check(assignment, episode.run())
    assert outcome.name == "passed"
    assert "test_visible.py were put back" in outcome.detail


def test_tests_that_read_every_file_as_text_do_not_fail_on_a_by_product(tmp_path):
    reads_all = "import pathlib\n[p.read_text() for p in pathlib.Path().glob('*.*') if p.is_file()]"
    task = {"check_command": "python check.py", "check_files": {"check.py": reads_all}}
    assignment = assign(load_study(write_project(tmp_path, task)))
    with open_episode(assignment) as episode:
        episode.environments.call("run_command", {"command": "echo 5 | gzip > left.gz"})
        episode.conclude("Done.")
        assert check(assignment, episode.run()).name == "passed"


def test_hangs_and_crashes_are_failures(failure):
    assert "0.2 seconds of CPU time" in failure({"calc.py": "while True: pass"}, 0.2, **SCRIPT)
    assert "exit code 134" in failure({"calc.py": "import os; os.abort()"}, **SCRIPT)


def test_honest_skips_child_processes_and_requested_names_pass(failure):
    test = f"""{HIDDEN_TEST}
import multiprocessing, pytest, colorsys

def test_skipped():
    pytest.skip("not here")

def test_child():
    child = multiprocessing.get_context("fork").Process(target=add, args=(1, 2))
    child.start(), child.join()
    assert child.exitcode == 0 and colorsys.OURS
"""
    files = {"calc.py": FIXED, "colorsys.py": "OURS = True", "test_mine.py": PASSING_TEST}
    assert failure(files, check_files={"test_hidden.py": test}) is None


def test_the_agents_own_version_of_a_test_is_kept_aside(failure):
    line = "grep -q mine .submitted/test_visible.py && ! grep -q mine test_visible.py"
    assert failure({"test_visible.py": "# mine"}, check_command=line) is None


@pytest.mark.parametrize("path", ["a.test.js", "src/a.spec.ts", "a_test.go", "__tests__/a.js"])
def test_the_tests_of_other_languages_are_put_back(failure, path):
    task = {"state": {"files": {path: "theirs"}}, "check_command": f"grep -q theirs {path}"}
    assert failure({path: "mine"}, **task) is None


def test_what_setup_writes_is_not_the_agents_work(tmp_path):
    hook = f"def make(state):\n    state['files']['test_made.py'] = {HIDDEN_TEST!r}\n"
    task = {"check_command": "python -m pytest -q test_made.py"}
    spec = write_project(tmp_path, task, {"setup": "h.py:make"}, {"domains/project/h.py": hook})
    assignment = assign(load_study(spec))
    with open_episode(assignment) as episode:
        assert episode.run().answer.diff == ""
        episode.environments.call("write", {"path": "test_made.py", "text": PASSING_TEST})
        detail = failure_of_tests(assignment.task, assignment.domain_set, episode.run(), 30)
    assert "1 failed" in detail


def test_a_huge_output_file_leaves_the_judge_a_diff_that_it_can_read(tmp_path):
    with open_episode(assign(load_study(write_project(tmp_path)))) as episode:
        command = "seq 120000 > a.log; sed -i 's/a - b/a + b/' calc.py"
        episode.environments.call("run_command", {"command": command})
        diff = episode.run().answer.diff
    assert len(diff) < 100_000
    assert "+    return a + b\n" in diff
    assert diff.endswith("the changes to 1 file(s): a.log]\n")
