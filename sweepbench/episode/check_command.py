"""Runs a task's `check_command` on the final workspace, and asks for evidence that tests ran."""

import json
import re
import shlex
import stat
from collections.abc import Sequence

from sweepbench.environments.state import domain_with_workspace
from sweepbench.episode.check_files import GUARD, SUBMITTED, CheckedFiles, files_to_check
from sweepbench.records.runs import Run, Score
from sweepbench.sandbox import running
from sweepbench.sandbox.command import Command, CommandResult, Entry, Files, shell_line
from sweepbench.sandbox.python import GUARD_VARIABLE
from sweepbench.sandbox.workspace import Workspace, new_file, text_of
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task
from sweepbench.system.bundled import PACKAGE

_SHOWN_CHARACTERS = 2000
# What sh and bash say last. A name with a slash is a file, which the agent may have removed.
_NOT_FOUND = re.compile(r"^(?:ba)?sh: .* ([^\s/]+): (?:command )?not found\s*\Z", re.MULTILINE)
# The last command of each pipe, where it only shows the output. `grep` or `diff` is a check itself.
_PIPE, _DISPLAY = re.compile(r"(?<!\|)\|&?(?!\|)\s*(\w*)"), {"cat", "head", "tail", "tee"}
_WITH_GUARD = f"""
    guard="$PWD/{GUARD}"
    export {GUARD_VARIABLE}="$guard" PYTHONPATH="$guard"
    export NODE_OPTIONS="--require \\"$guard/guard.cjs\\""
    "$@" || exit
    set -- "$guard"/unfinished/*
    [ ! -e "$1" ] || ! cat "$@"
"""


def score_tests(task: Task, domain_set: DomainSet, run: Run, seconds: float) -> Score:
    assert task.check_command is not None
    line, domain = task.check_command, domain_with_workspace(domain_set)
    start: Files = {}
    final: Files = {}
    if domain:
        assert domain.workspace is not None
        workspace = Workspace(domain.workspace_binaries)
        start = workspace.with_texts(run.start_workspaces[domain.name])
        texts = run.states[domain.name].get(domain.workspace, {})
        final = run.workspaces.get(domain.name, workspace).for_checks(texts)
    hidden = Workspace({}).with_texts(task.check_files)

    def run_on(files: Files) -> tuple[CheckedFiles, CommandResult]:
        checked = files_to_check(start, files, hidden, as_line(line))
        command = Command(
            ["sh", "-c", _WITH_GUARD, "sh", *_arguments(line)],
            checked.files | _guard_files(checked),
            seconds,
            domain.sandbox_environment if domain else None,
            domain.sandbox_programs if domain else (),
            keeps_changes=False,
        )
        return checked, running.run(command)

    checked, result = run_on(final)
    as_text = {p: e for p, e in final.items() if p in start or text_of(e.content) is not None}
    if not result.succeeded and "UnicodeDecodeError" in result.output and as_text != final:
        # Tests that read every file as text must not fail on a by-product, such as a database.
        checked, result = run_on(as_text)
    note = _put_back_note(checked.put_back)
    if result.succeeded:
        return Score("tests", True, notice=note or None)
    _refuse_a_missing_program(line, result)
    end = result.output.strip()[-_SHOWN_CHARACTERS:]
    parts = (f"The check command failed ({result.ending}).", note, end)
    return Score.of_check("tests", "tests", "\n".join(filter(None, parts)))


def as_line(command: str | Sequence[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _arguments(command: str | Sequence[str]) -> list[str]:
    if not isinstance(command, str):
        return list(command)
    only_displays = _DISPLAY.issuperset(_PIPE.findall(command))
    return shell_line(f"set -o pipefail; {command}" if only_displays else command)


def _put_back_note(paths: list[str]) -> str:
    if not paths:
        return ""
    shown = ", ".join(sorted(paths)[:10]) + (", ..." if len(paths) > 10 else "")
    return (
        f"The agent's changes to {shown} were put back first, since those are the task's tests "
        f"or can steer them. Its versions were moved to {SUBMITTED}/."
    )


def _refuse_a_missing_program(line: str | Sequence[str], result: CommandResult) -> None:
    """No work of the agent's could pass a command whose own program is not installed."""
    missing = _NOT_FOUND.search(result.output) if result.exit_code == 127 else None
    if missing and missing[1] in (line.split() if isinstance(line, str) else line[:1]):
        raise CheckCrashed(
            f"check_command needs {missing[1]}, which the sandbox does not have. "
            "Install it on every worker, and name it in the domain's sandbox_programs."
        )


def _guard_files(checked: CheckedFiles) -> Files:
    lists = {name: paths for name, paths in vars(checked).items() if name != "files"}
    contents = {
        "sitecustomize.py": (PACKAGE / "sandbox" / "guard.py").read_bytes(),
        "guard.cjs": (PACKAGE / "sandbox" / "guard.cjs").read_bytes(),
        "files.json": json.dumps(lists).encode(),
    }
    folders = {f"{GUARD}/{name}": Entry(stat.S_IFDIR | 0o755) for name in ("unfinished", "passed")}
    return folders | {f"{GUARD}/{name}": new_file(content) for name, content in contents.items()}
