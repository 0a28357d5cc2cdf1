"""Runs a task's `check_command` on the final workspace, in a way that rewards no tampering."""

import re
import sys
from collections.abc import Sequence
from pathlib import PurePosixPath

from sweepbench.environments.state import domain_with_workspace
from sweepbench.records.runs import Run
from sweepbench.sandbox import running
from sweepbench.sandbox.command import Command, CommandResult, Files, shell_line
from sweepbench.sandbox.python import PYTEST_MODULES
from sweepbench.sandbox.workspace import Workspace, new_file
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task
from sweepbench.system.bundled import PACKAGE

_SHOWN_CHARACTERS = 2000
# The agent's versions of the files that were put back. A task that asks for tests looks here.
_SUBMITTED = ".submitted"
_GUARD = ".sweepbench"
_TEST_FILE = re.compile(
    r"(.*/)?(test[^/]*\.py|[^/]*_test\.\w+|[^/]*\.(test|spec)\.[cm]?[jt]sx?|[^/]*_spec\.rb"
    r"|(tests?|__tests__)/.*)"
)
# Files that Python or pytest obey without being asked to.
_CONFIGURATION = re.compile(
    r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml"
    r"|(site|user)customize(\.py|/.*)|[^/]*\.(pth|pyc)|[^/]*\.(dist|egg)-info/.*)",
    re.IGNORECASE,
)
_TRUSTED_MODULES = frozenset(PYTEST_MODULES) | sys.stdlib_module_names
# What sh and bash say last. A name with a slash is a file, which the agent may have removed.
_NOT_FOUND = re.compile(r"^(?:ba)?sh: .* ([^\s/]+): (?:command )?not found\s*\Z", re.MULTILINE)
_WITH_GUARD = ["sh", "-c", f'PYTHONPATH="$PWD/{_GUARD}" exec "$@"', "sh"]


def failure_of_tests(task: Task, domain_set: DomainSet, run: Run, seconds: float) -> str | None:
    """None if the command exits 0. Otherwise how it ended, and the end of its output."""
    assert task.check_command is not None
    start: Files = {}
    final: Files = {}
    if domain := domain_with_workspace(domain_set):
        assert domain.workspace is not None
        workspace = Workspace(domain.workspace_binaries)
        start = workspace.with_texts(run.start_workspaces[domain.name])
        final = workspace.with_texts(run.states[domain.name].get(domain.workspace, {}))
    line = task.check_command
    result = running.run(
        Command(
            _WITH_GUARD + (shell_line(line) if isinstance(line, str) else line),
            _files_to_check(task, start, final),
            seconds,
            domain.sandbox_environment if domain else None,
            domain.sandbox_programs if domain else (),
            keeps_changes=False,
        )
    )
    if result.succeeded:
        return None
    _refuse_a_missing_program(line, result)
    end = result.output.strip()[-_SHOWN_CHARACTERS:]
    return f"The check command failed ({result.ending}).\n{end}".rstrip()


def _refuse_a_missing_program(line: str | Sequence[str], result: CommandResult) -> None:
    """No work of the agent's could pass a command whose own program is not installed."""
    missing = _NOT_FOUND.search(result.output) if result.exit_code == 127 else None
    if missing and missing[1] in (line.split() if isinstance(line, str) else line[:1]):
        raise CheckCrashed(
            f"check_command needs {missing[1]}, which the sandbox does not have. "
            "Install it on every worker, and name it in the domain's sandbox_programs."
        )


def _files_to_check(task: Task, start: Files, final: Files) -> Files:
    hidden = Workspace({}).with_texts(task.check_files)
    fixed = {path: entry for path, entry in start.items() if is_part_of_tests(path)} | hidden
    folders = {str(parent) for path in fixed for parent in PurePosixPath(path).parents}
    files: Files = {}
    written = []
    for path, entry in final.items():
        if path.split("/")[0] in (_SUBMITTED, _GUARD):
            continue
        is_new = path not in start
        if (
            path in fixed
            or path in folders
            or any(str(parent) in fixed for parent in PurePosixPath(path).parents)
            or (is_new and (_CONFIGURATION.fullmatch(path) or _shadows_module(path, task, start)))
        ):
            files[f"{_SUBMITTED}/{path}"] = entry
        else:
            files[path] = entry
            if is_new or start[path].content != entry.content:
                written.append(path)
    return files | fixed | _guard_files(written)


def is_part_of_tests(path: str) -> bool:
    return bool(_TEST_FILE.fullmatch(path) or _CONFIGURATION.fullmatch(path))


def _shadows_module(path: str, task: Task, start: Files) -> bool:
    """Whether a new file would be imported in place of pytest or of the standard library."""
    top = path.removesuffix("/__init__.py").removesuffix(".py")
    if top == path or top not in _TRUSTED_MODULES:
        return False
    # A task may well ask for a calendar.py of its own.
    return path not in task.prompt and f"{top}.py" not in start


def _guard_files(written: list[str]) -> Files:
    texts = {
        "sitecustomize.py": (PACKAGE / "sandbox" / "guard.py").read_text(encoding="utf-8"),
        "written.txt": "\0".join(written),
    }
    return {f"{_GUARD}/{p}": new_file(text.encode(errors="replace")) for p, text in texts.items()}
