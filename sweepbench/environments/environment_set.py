"""The environments of one run, and the rules for a tool call that hold in all of them."""

import copy
import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from sweepbench.credentials.keys import guard, redact
from sweepbench.credentials.variables import guard_environment
from sweepbench.environments.journal import ToolJournal
from sweepbench.environments.protocol import Environment, EnvironmentConfig, State, ToolResult
from sweepbench.environments.provider_keys import provider_keys_in
from sweepbench.environments.registry import (
    environment_for,
    opens_eagerly,
    recovery_of,
    runs_programs,
)
from sweepbench.environments.state import copy_of, diff_files, start_states
from sweepbench.json_schema.validation import first_error, validator_of
from sweepbench.records.runs import CallKind, ToolCall
from sweepbench.sandbox.command import Files
from sweepbench.sandbox.workspace import Workspace
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import Task
from sweepbench.system.regex_search import PatternTooSlow, is_found

log = logging.getLogger(__name__)
LARGEST_RESULT_CHARACTERS = 32 * 2**20
# One command can write more than a judge can read, which would take the run out of the pass rate.
_LONGEST_DIFF_OF_PROGRAMS = 100_000


class EnvironmentSet:
    """Opens a domain's environment on first use, so a distractor that is not called costs nothing.

    It is not thread-safe: the episode makes one call at a time.
    """

    def __init__(
        self,
        domain_set: DomainSet,
        task: Task,
        tool_timeout_seconds: float,
        build: Callable[[EnvironmentConfig], Environment] = environment_for,
    ) -> None:
        self._domain_set = domain_set
        self._tool_timeout_seconds = tool_timeout_seconds
        self._build = build
        self._recorded_calls = task.recorded_calls
        # A key in these is made up: a test of leaks must be able to show one to the model.
        self._given: list[object] = [task, domain_set]
        # Comparing the state for every call is costly, so it is done only for the checks that ask.
        self._watches_state = task.allow_rejected_calls or task.reply_arguments is not None
        self._start_states = start_states(domain_set, task)
        # By domain. What `setup` adds to a workspace is put here too, as it is not the agent's.
        self.start_workspaces: dict[str, dict[str, Any]] = {
            name: self._start_states[name].get(domain.workspace, {})
            for name, domain in domain_set.needed.items()
            if domain.workspace
        }
        self._opened: dict[str, Environment] = {}
        # By domain, what a user's program left: all but the text files, and the text files.
        self._left: dict[str, tuple[Workspace, dict[str, str]]] = {}
        self._journal: ToolJournal | None = None
        self._started = self._closed = False

    def start(self, journal: ToolJournal | None = None) -> None:
        """Open the task's servers and run its `setup`, so that their faults cost no model call."""
        if self._started or self._closed:
            return
        self._started, self._journal = True, journal
        for domain in filter(opens_eagerly, self._domain_set.needed.values()):
            self.get(domain)

    def get(self, domain: Domain) -> Environment:
        """The domain's environment, which is opened now if this is its first use."""
        if self._closed:
            raise RuntimeError("The environments of this run are closed.")
        if domain.name not in self._opened:
            self._opened[domain.name] = self._open(domain)
        return self._opened[domain.name]

    def kind_of(self, tool_name: str) -> CallKind:
        if self._domain_set.replier and tool_name == self._domain_set.replier.reply_tool:
            return "reply"
        domain, _ = self._domain_set.tools.get(tool_name, (None, None))
        return "distractor" if domain and domain.name not in self._domain_set.needed else "task"

    def call(self, name: str, arguments: dict[str, Any]) -> ToolCall:
        """Validate and run a call. This raises only if the environment itself is at fault."""
        return self.rejection(name, arguments) or self.run(name, arguments)

    def step(self, name: str, arguments: dict[str, Any], **outcome: Any) -> ToolCall:
        return ToolCall(name=name, arguments=arguments, kind=self.kind_of(name), **outcome)

    def rejection(self, name: str, arguments: dict[str, Any]) -> ToolCall | None:
        """The answer to a call whose arguments break the tool's schema."""
        domain, _ = self._domain_set.tools[name]
        if not domain.validate_arguments:
            return None
        if not (error := first_error(_validator(self._domain_set, name), arguments)):
            return None
        result = f"Error: invalid arguments: {error}"
        return self.step(name, arguments, status="invalid", result=result)

    def run(self, name: str, arguments: dict[str, Any], *, watch: bool = False) -> ToolCall:
        """With `watch`, find out whether the call changes the state, even if no check asks."""
        domain, tool = self._domain_set.tools[name]
        environment = self.get(domain)
        # Unlike a copy, its text can be taken whatever a tool keeps in the state.
        before = repr(environment.end_state()) if watch or self._watches_state else None

        def run() -> ToolResult:
            # The tool gets its own copy, so that the trajectory shows what the model sent.
            return _redacted(environment.call(tool, copy.deepcopy(arguments)), self._given)

        self._given.append(arguments)
        if self._journal:
            recovery = recovery_of(domain, tool)
            result = self._journal.call(domain, (name, arguments), recovery, environment, run)
        else:
            result = run()
        return self.step(
            name,
            arguments,
            status="failed" if result.failed else "ok",
            result=result.text,
            latency_ms=result.latency_ms,
            changed_state=None if before is None else _changed(tool, before, environment),
        )

    def end_states(self) -> dict[str, State]:
        """The state of each domain that the task needs. One that was never used is as it began."""
        self.start()
        states = {
            name: self._opened[name].end_state() if name in self._opened else copy_of(start)
            for name, start in self._start_states.items()
        }
        for name, (_, texts) in self._left.items():
            states[name] = states[name] | {str(self._domain_set.needed[name].workspace): texts}
        return states

    def files_of(self, domain: Domain) -> Files:
        """The domain's workspace as it is now, for a user's program to work in."""
        workspace, texts = self._workspace_of(domain)
        return workspace.with_texts(texts)

    def replace_files(self, domain: Domain, files: Files) -> None:
        workspace, before = self._workspace_of(domain)
        texts = workspace.take_texts(files, before)
        guard_environment()
        # The program has the variables in its `env`, and the diff is stored.
        texts |= {path: redact(text) for path, text in texts.items() if text != before.get(path)}
        self._left[domain.name] = workspace, texts

    def folders(self) -> dict[str, Path]:
        """The working folder of each open domain that has one."""
        opened = self._opened.items()
        return {name: one.folder for name, one in opened if one.folder and name not in self._left}

    def workspaces(self) -> dict[str, Workspace]:
        found = {name: files for name, one in self._opened.items() if (files := one.workspace())}
        return found | {name: workspace for name, (workspace, _) in self._left.items()}

    def workspace_diff(self, end_states: dict[str, State]) -> str | None:
        """None if the task has no workspace, and empty if nothing in it changed."""
        diffs = [
            diff_files(
                self.start_workspaces[name],
                end_states[name].get(key, {}),
                _LONGEST_DIFF_OF_PROGRAMS if runs_programs(domain) or name in self._left else None,
            )
            for name, domain in self._domain_set.needed.items()
            if (key := domain.workspace)
        ]
        return "".join(diffs) if diffs else None

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            for environment in reversed(self._opened.values()):
                self._close(environment)

    def _workspace_of(self, domain: Domain) -> tuple[Workspace, dict[str, Any]]:
        texts = self.end_states()[domain.name].get(str(domain.workspace), {})
        return self.workspaces().get(domain.name) or Workspace(domain.workspace_binaries), texts

    def _open(self, domain: Domain) -> Environment:
        state = self._start_states.get(domain.name, domain.state)
        standing = self._journal.leftover_setup(domain, state) if self._journal else None
        seconds, recorded = self._tool_timeout_seconds, self._recorded_calls
        environment = self._build(
            EnvironmentConfig(domain, standing or state, seconds, standing is None, recorded)
        )
        try:
            environment.open()
            if domain.workspace and opens_eagerly(domain):
                files = environment.end_state().get(domain.workspace, {})
                self.start_workspaces[domain.name] = dict(files)
            if self._journal:
                self._journal.opened(domain, state, environment)
        except BaseException:
            self._close(environment)
            raise
        return environment

    def _close(self, environment: Environment) -> None:
        try:
            with closing(environment):
                if self._journal:
                    self._journal.closing(environment.domain)
        except Exception:
            # Raising would lose a run that is paid for, or hide the fault that ended it.
            log.exception("the environment of the domain %s did not close", environment.domain.name)


@lru_cache(maxsize=1024)
def _validator(domain_set: DomainSet, name: str) -> Any:
    """Of the schema that the model was shown."""
    return validator_of(domain_set.tools[name][1].parameters, _matches)


def _matches(pattern: str, text: str) -> bool:
    try:
        return is_found(pattern, text)
    except PatternTooSlow as error:
        # A slow pattern is no fault of the model's, so the tool gets the value and decides.
        log.warning("a value passed unchecked: %s", error)
        return True


def _changed(tool: Tool, before: str, environment: Environment) -> bool | None:
    state = environment.end_state()
    if repr(state) != before:
        return True
    # A stub, or a tool without state, may represent an action though it changes no state.
    return False if tool.in_code and state else None


def _redacted(result: ToolResult, given: object) -> ToolResult:
    """Every result passes through here before it is recorded or shown to a model."""
    if len(result.text) > LARGEST_RESULT_CHARACTERS:
        text = f"Error: the result of {len(result.text):,} characters is too long."
        return replace(result, text=text, failed=True)
    guard_environment()
    if keys := provider_keys_in(result.text):
        made_up = repr(given)
        for key in (key for key in keys if key not in made_up):
            guard(key)
    text = redact(result.text)
    return result if text == result.text else replace(result, text=text)
