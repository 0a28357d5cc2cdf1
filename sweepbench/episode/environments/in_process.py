"""Runs one job's tool calls, in order, on its private copy of the domains' state."""

import copy
import difflib
import json
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from pydantic_core import to_jsonable_python
from referencing import Registry

from sweepbench.episode.time_limit import OutOfTime, within
from sweepbench.loading.usercode.functions import tool_function
from sweepbench.runs import CallKind, CallStatus, ToolCall
from sweepbench.spec.domain import Domain, Tool, by_domain
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task

LARGEST_RESULT_CHARACTERS = 32 * 2**20
_LONGEST_COMPLAINT = 500


class InProcessEnvironment:
    def __init__(self, domain_set: DomainSet, task: Task, timeout_seconds: float) -> None:
        self._domain_set = domain_set
        self._timeout_seconds = timeout_seconds
        declared = {name: domain.state for name, domain in domain_set.needed.items()}
        changes = by_domain(task.state, declared)
        self._start = {name: _merged(state, changes[name]) for name, state in declared.items()}
        self._states: dict[str, dict[str, Any]] = {}

    def kind_of(self, name: str) -> CallKind:
        if self._domain_set.replier and name == self._domain_set.replier.reply_tool:
            return "reply"
        domain, _ = self._domain_set.tools.get(name, (None, None))
        return "distractor" if domain and domain.name not in self._domain_set.needed else "task"

    def call(self, name: str, arguments: dict[str, Any]) -> ToolCall:
        """Call a tool of the scene. Whatever goes wrong is the call's result, never an error."""
        domain, tool = self._domain_set.tools[name]
        made = partial(ToolCall, name=name, arguments=arguments, kind=self.kind_of(name))
        if complaint := _complaint(self._domain_set, name, arguments):
            return made(status="invalid", result=f"Error: invalid arguments: {complaint}")
        if not tool.in_code:
            return made(result=_as_text(tool.returns))
        function, state = tool_function(domain, tool.name), self._state_of(domain)
        # The tool gets its own copy, so that the trajectory shows what the model sent.
        given = copy.deepcopy(arguments)
        status: CallStatus = "failed"
        started = time.monotonic()
        try:
            result = within(self._timeout_seconds, lambda: _as_text(function(state, given)))
            status = "ok"
        except OutOfTime as error:
            result = f"Error: the tool timed out: {error}."
            # The abandoned thread may go on changing what it was given.
            with suppress(Exception):
                self._states[domain.name] = copy.deepcopy(state)
        except Exception as error:
            said = str(error) if isinstance(error, ValueError) else repr(error)
            result = f"Error: {said}"
        if len(result) > LARGEST_RESULT_CHARACTERS:
            status, result = (
                "failed",
                f"Error: the result of {len(result):,} characters is too long.",
            )
        return made(status=status, result=result, latency_ms=(time.monotonic() - started) * 1e3)

    def end_states(self) -> dict[str, dict[str, Any]]:
        return {name: self._state_of(domain) for name, domain in self._domain_set.needed.items()}

    def workspace_diff(self) -> str | None:
        """None if the task has no workspace; empty if nothing in it changed."""
        diffs = [
            _diff(self._start[name].get(key, {}), self._state_of(domain).get(key, {}))
            for name, domain in self._domain_set.needed.items()
            if (key := domain.workspace)
        ]
        return "".join(diffs) if diffs else None

    def _state_of(self, domain: Domain) -> dict[str, Any]:
        if domain.name not in self._states:
            # State starts as JSON data, and this copies it several times faster than deepcopy.
            start = self._start.get(domain.name, domain.state)
            self._states[domain.name] = json.loads(json.dumps(start))
        return self._states[domain.name]


def _merged(state: Any, changes: Any) -> Any:
    if not (isinstance(state, dict) and isinstance(changes, dict)):
        return changes
    return state | {key: _merged(state.get(key), value) for key, value in changes.items()}


def _complaint(domain_set: DomainSet, name: str, arguments: dict[str, Any]) -> str | None:
    error = best_match(_validator(domain_set, name).iter_errors(arguments))
    if error is None:
        return None
    where = ".".join(map(str, error.absolute_path))
    return (f"{where}: {error.message}" if where else error.message)[:_LONGEST_COMPLAINT]


@lru_cache(maxsize=1024)
def _validator(domain_set: DomainSet, name: str) -> Any:
    tool: Tool = domain_set.tools[name][1]
    kind = validator_for(tool.parameters, default=Draft202012Validator)
    # With an empty registry, a `$ref` is never fetched from the network.
    return kind(tool.parameters, registry=Registry())


def _as_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    return json.dumps(
        result, ensure_ascii=False, default=lambda other: to_jsonable_python(other, fallback=str)
    )


def _diff(before: dict[str, Any], after: dict[str, Any]) -> str:
    lines: list[str] = []
    for path in sorted(before.keys() | after.keys()):
        old, new = (str(files.get(path, "")).splitlines() for files in (before, after))
        source = f"a/{path}" if path in before else "/dev/null"
        target = f"b/{path}" if path in after else "/dev/null"
        changes = list(difflib.unified_diff(old, new, source, target, n=10, lineterm=""))
        came_or_went = (path in before) != (path in after)
        lines += changes or ([f"--- {source}", f"+++ {target}"] if came_or_went else [])
    return "".join(f"{line}\n" for line in lines)
