"""Tests a task's `check_command`: it must fail on no edit, and on a broken edit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sweepbench.audit.findings import Kind
from sweepbench.environments.state import domain_with_workspace
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.check_command import as_line
from sweepbench.episode.check_files import files_to_check
from sweepbench.records.runs import Run
from sweepbench.sandbox.workspace import Workspace, normal_path

# No programming language accepts this line.
_SYNTAX_ERROR = "\n)]} this line is broken {[(\n"


def wrong_edits(assignment: Assignment, reference: Run) -> Iterator[tuple[Kind, Run, str]]:
    """The reference run with its edit taken out, and with each edited module broken in turn.

    Each comes with what to tell the task's author if the tests pass on it.
    """
    domain = domain_with_workspace(assignment.domain_set)
    if not (assignment.task.check_command and domain and (key := domain.workspace)):
        return
    name = domain.name
    start = reference.start_workspaces[name]
    final = reference.states[name].get(key, {})
    if final == start:
        return

    def ending_with(files: dict[str, Any]) -> Run:
        state = reference.states[name] | {key: files}
        return replace(reference, states=reference.states | {name: state})

    what = "check_command passes on the workspace as it starts. Test what the task asks for."
    yield "no_edit_passes", replace(ending_with(start), workspaces={}), what
    edited = [path for path in final if final[path] != start.get(path)]
    files = (Workspace({}).with_texts(each) for each in (start, final, assignment.task.check_files))
    before, after, hidden = files
    checked = files_to_check(before, after, hidden, as_line(assignment.task.check_command))
    code = set(checked.written) - set(checked.not_collected)
    modules = [[path] for path in edited if path.endswith(".py") and normal_path(path) in code]
    for paths in filter(None, modules or [edited]):
        what = f"check_command passes with a syntax error in {', '.join(paths)}. Run that code."
        broken = {path: f"{final[path]}{_SYNTAX_ERROR}" for path in paths}
        yield "broken_edit_passes", ending_with(final | broken), what
