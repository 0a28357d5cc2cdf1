"""A user's program on a task with a workspace: what it sees there, and what becomes of its work."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from sweepbench.episode.checking import check
from sweepbench.errors import InputError
from sweepbench.llm.faults import Fault
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.loading.load import load_study
from sweepbench.system.bundled import bundled
from tests.support.coding import BUGGY, FIXED, HIDDEN_TEST, write_project
from tests.support.commands import command_agent
from tests.support.episodes import assign, play_against, play_scripted, provider_saying
from tests.support.replies import text

WRITES_THE_REPLY = "open('calc.py', 'w').write(ask()['content'])"


@pytest.fixture
def job(tmp_path):
    def make(body="", task=None, domain=None, beside=None, **fields):
        agent = command_agent(tmp_path, body, own_tools=True, **fields)
        return assign(load_study(write_project(tmp_path, task, domain, beside, agents=[agent])))

    return make


def reply_of(job):
    run, _ = play_scripted(job, text())
    return run.reply


def write_program(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(0o755)


@pytest.fixture
def theirs(tmp_path_factory, monkeypatch):
    """An activated virtual environment, which has the package `framework` and no pytest."""
    folder = tmp_path_factory.mktemp("installed") / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "framework.py").write_text("NAME = 'framework'")
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
    return folder


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("sandbox", "shell", "written", "outcome"),
    [(True, True, FIXED, "passed"), (True, False, "", "failed"), (False, False, FIXED, "passed")],
)
def test_hidden_tests_grade_what_it_leaves_though_it_says_nothing(
    job, sandbox, shell, written, outcome
):
    played = job(WRITES_THE_REPLY, domain={"shell": shell}, sandbox=sandbox)
    run, _ = play_scripted(played, text(f"{written}# Edited.\n"))
    verdict = check(played, run)
    assert (verdict.name, verdict.reason) == (outcome, None if written else "tests")
    assert run.answer.diff.startswith("--- a/calc.py\n+++ b/calc.py\n")
    assert "-    return a - b\n" in run.answer.diff
    assert run.answer.diff.count("+++") == 1


def test_it_reaches_no_other_address_and_none_of_the_workers_files(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    beside = {".env": "KEY=1", "hidden/test_hidden.py": HIDDEN_TEST, "home/.claude.json": "{}"}
    private = [tmp_path / "tasks.jsonl", *(tmp_path / name for name in beside)]
    private.append(bundled("datasets") / "simple_edit_v2.jsonl")
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = f"""
            import socket
            def works(act, *arguments):
                try: act(*arguments)
                except OSError: return False
                return True
            folders = [".", os.environ["HOME"], {str(home)!r}, sys.prefix + "/lib", "/"]
            print(json.dumps([
                ask()["content"],
                works(socket.create_connection, {server.getsockname()}),
                [path for path in {list(map(str, private))} if works(open, path)],
                sorted(os.listdir()),
                [works(os.mkdir, folder + "/made") for folder in folders],
            ]))
        """
        played = job(body, {"check_files": "hidden"}, beside=beside)
        assert json.loads(reply_of(played)) == [
            *("OK", False, [], ["calc.py", "test_visible.py"]),
            [True, True, False, False, False],
        ]


def test_without_the_sandbox_it_has_the_workers_rights(job, tmp_path):
    body = f"ask(); print(json.load(open({str(tmp_path / 'tasks.jsonl')!r}))['task_id'])"
    assert reply_of(job(body, sandbox=False)) == "fix"


@pytest.mark.sample(1)
@pytest.mark.parametrize("fields", [{}, {"sandbox": False}, {"own_tools": False}])
def test_a_new_attempt_has_the_same_folder_and_so_pays_nothing(job, fields):
    played = job("ask(os.getcwd() + os.environ['SWEEPBENCH_TASK'] + os.environ['TMPDIR'])")
    played = replace(
        played, agent=played.agent.model_copy(update=fields), job_name=str(os.getpid())
    )
    ledger = MemoryLedger()
    with provider_saying(text()) as provider:
        for _ in range(2):
            play_against(provider, played, ledger)
        assert len(provider.requests) == 1


def test_its_own_files_are_no_part_of_its_work_and_the_tasks_shadow_none(job):
    body = """
        import calc
        print(calc.WHOSE, open("AGENTS.md").read(), open("calc.py").read(), *sorted(os.listdir()))
    """
    beside = {"calc.py": "WHOSE = 'mine'", "AGENTS.md": "Be brief."}
    run, _ = play_scripted(job(body, beside=beside, files=["AGENTS.md"]), text())
    assert run.reply == f"mine Be brief. {BUGGY} AGENTS.md calc.py test_visible.py"
    assert run.answer.diff == ""


USES_BOTH_PYTHONS = """
import framework, os
os.system("python -c 'import pytest; print(pytest.__name__)'")
print(framework.NAME)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "sandbox"),
    [
        ("python main.py", True),
        ("./main.py", True),
        ("./run.sh", True),
        ("sh -c 'python main.py'", False),
        ("linked", True),
        ("managed", True),
    ],
)
def test_it_starts_in_its_own_python_and_its_commands_get_the_tasks(
    job, theirs, tmp_path, monkeypatch, command, sandbox
):
    write_program(tmp_path / "main.py", f"#!/usr/bin/env python3\n{USES_BOTH_PYTHONS}")
    write_program(tmp_path / "run.sh", "#!/bin/sh\necho Starting. >/dev/stderr\npython main.py\n")
    # As pipx installs a program.
    write_program(theirs / "bin/program", f"#!{theirs}/bin/python\n{USES_BOTH_PYTHONS}")
    (links := theirs.parent / "links").mkdir()
    (links / "linked").symlink_to(theirs / "bin/program")
    # As pyenv does.
    manager = theirs.parent / ".manager"
    write_program(manager / "bin/manager", f"#!/bin/sh\necho {theirs}/bin/program")
    write_program(manager / "shims/managed", "#!/bin/sh\nexit 1")
    monkeypatch.setenv("PATH", f"{links}:{manager}/shims:{os.environ['PATH']}")
    played = job(command=command, files=["main.py"], sandbox=sandbox)
    assert reply_of(played).split() == ["pytest", "framework"]


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_a_script_that_runs_in_place_has_its_packages_and_nothing_else(job, tmp_path):
    script = "console.log(require('framework'), ...require('fs').readdirSync(__dirname))"
    beside = {"main.js": script, "node_modules/framework/index.js": "module.exports = 'Loaded'"}
    played = job(beside=beside, command=["node", str(tmp_path / "main.js")])
    assert reply_of(played) == "Loaded main.js node_modules"


def test_an_editable_package_is_there_without_its_keys_and_may_hold_no_tasks(theirs, tmp_path):
    [packages] = theirs.glob("lib/*/site-packages")
    (packages / "editable.pth").write_text(str(tmp_path))
    (package := tmp_path / "coder").mkdir()
    main = "import os; os.system(f'cat {os.path.dirname(__file__)}/data/* {__file__[:-11]}.e*')"
    files = {"__init__.py": "", "__main__.py": main, ".env": "KEY=1", "data/a": "Prompt."}
    for name, content in (files | {"data/b": HIDDEN_TEST}).items():
        write_program(package / name, content)
    agents = [{"command": "python -m coder", "own_tools": True}]
    with pytest.raises(InputError, match="could read the checks in"):
        load_study(write_project(package / "study", agents=agents))
    study = load_study(write_project(tmp_path / "study", agents=agents))
    assert reply_of(assign(study)) == "Prompt."


@pytest.mark.sample(1)
@pytest.mark.parametrize("sandbox", [True, False])
def test_at_its_time_limit_its_work_is_kept_and_nothing_of_it_lives_on(job, sandbox):
    mark = f"600.{os.getpid()}"
    line = f"echo Half. > calc.py; setsid sleep {mark} & sleep {mark}"
    played = job(command=["sh", "-c", line], timeout_seconds=1, sandbox=sandbox)
    run, _ = play_scripted(played, text())
    assert (run.ending, run.answer.diff.splitlines()[-1]) == ("time_limit", "+Half.")
    assert not any(
        mark in (each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])
    )


def test_the_workspace_lasts_through_a_conversation(job):
    body = "ask(); open('log', 'a').write('x'); open('data', 'ab').write(bytes(1))\n"
    body += "print(os.path.getsize('log'), os.path.getsize('data'))"
    assert reply_of(job(body, {"follow_ups": ["Again."]})) == "2 2"


def test_a_key_that_it_writes_down_is_not_in_the_diff(job, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "tv-9f3k2m8x")
    played = job("open('notes', 'w').write(os.environ['SEARCH_KEY'])", env=["SEARCH_KEY"])
    assert play_scripted(played, text())[0].answer.diff.endswith("+[redacted]\n")


def test_only_a_check_of_other_state_is_out_of_its_reach(job):
    domain = {"state": {"files": {}, "tickets": []}}
    task = {
        "check_command": None,
        "check_files": None,
        "expected_state": {"files": {"calc.py": FIXED}},
    }
    played = job(WRITES_THE_REPLY, task, domain)
    assert check(played, play_scripted(played, text(FIXED))[0]).name == "passed"
    with pytest.raises(Fault, match="never changes"):
        reply_of(job("", {"expected_state": {"tickets": ["closed"]}}, domain))


def test_it_is_not_pointed_to_certificates_that_the_sandbox_lacks(job, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    assert reply_of(job("print(os.getenv('SSL_CERT_FILE'))")) == "None"


def test_claude_code_needs_permission_to_edit(job, tmp_path):
    write_program(claude := tmp_path / "installed/claude", "#!/bin/sh")
    with pytest.raises(InputError, match="Add --dangerously-skip-permissions"):
        job(command=f"{claude} -p")
    assert job(command=f"{claude} -p --permission-mode acceptEdits").workspace_of_program


def test_a_model_of_its_own_cannot_be_reached_from_the_sandbox(job):
    with pytest.raises(InputError, match="Add `sandbox: false`"):
        job(own_model=True)


def test_a_signal_is_not_the_models_failure(job):
    with pytest.raises(Fault, match="killed by signal 6"):
        reply_of(job("ask(); os.abort()"))


def test_a_sandbox_that_would_not_be_used_is_refused(tmp_path):
    agent = command_agent(tmp_path, "", sandbox=True)
    with pytest.raises(InputError, match="only a program with `own_tools`"):
        load_study(write_project(tmp_path, agents=[agent]))
