"""A domain's state: how it starts for a task, and how its workspace has changed."""

import difflib
import json
from typing import Any

from sweepbench.environments.protocol import State
from sweepbench.spec.domain import Domain, by_domain
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task

_NAMES_SHOWN = 20


def start_states(domain_set: DomainSet, task: Task) -> dict[str, State]:
    """The state of the task's own domains and their helpers, with the task's changes applied."""
    declared = {name: domain.state for name, domain in domain_set.needed.items()}
    changes = by_domain(task.state, declared)
    states = {name: _merged(state, changes[name]) for name, state in declared.items()}
    if task.workspace_files and (domain := domain_with_workspace(domain_set)):
        states[domain.name] = _merged(states[domain.name], {domain.workspace: task.workspace_files})
    return states


def domain_with_workspace(domain_set: DomainSet) -> Domain | None:
    """The domain whose workspace a task's `workspace_files` and `check_command` are about."""
    return next((domain for domain in domain_set.needed.values() if domain.workspace), None)


def copy_of(start_state: State) -> State:
    # A start state is JSON data, and this copies it several times faster than deepcopy.
    state: State = json.loads(json.dumps(start_state))
    return state


def diff_files(
    before: dict[str, Any], after: dict[str, Any], most_characters: int | None = None
) -> str:
    """A unified diff of two workspaces, each of which maps paths to contents."""
    diffs: dict[str, str] = {}
    for path in sorted(before.keys() | after.keys()):
        old, new = (str(files.get(path, "")).splitlines() for files in (before, after))
        source = f"a/{path}" if path in before else "/dev/null"
        target = f"b/{path}" if path in after else "/dev/null"
        changes = list(difflib.unified_diff(old, new, source, target, n=10, lineterm=""))
        added_or_removed = (path in before) != (path in after)
        lines = changes or ([f"--- {source}", f"+++ {target}"] if added_or_removed else [])
        diffs[path] = "".join(f"{line}\n" for line in lines)
    if most_characters is None:
        return "".join(diffs.values())
    return _shortened(diffs, before, most_characters)


def _shortened(diffs: dict[str, str], before: dict[str, Any], room: int) -> str:
    """Short edits get the room first. New files, which may be a program's output, come last."""
    kept, cut = dict(diffs), []
    for path in sorted(diffs, key=lambda path: (path not in before, len(diffs[path]))):
        if len(diffs[path]) > room:
            kept[path] = diffs[path][: room // 2].rpartition("\n")[0]
            kept[path] += "\n" if kept[path] else ""
            cut.append(path)
        room -= len(kept[path])
    names = ", ".join(cut[:_NAMES_SHOWN]) + (", ..." if len(cut) > _NAMES_SHOWN else "")
    note = f"[Too long to show in full: the changes to {len(cut):,} file(s): {names}]\n"
    return "".join(kept.values()) + (note if cut else "")


def _merged(state: Any, changes: Any) -> Any:
    if not (isinstance(state, dict) and isinstance(changes, dict)):
        return changes
    return state | {key: _merged(state.get(key), value) for key, value in changes.items()}
