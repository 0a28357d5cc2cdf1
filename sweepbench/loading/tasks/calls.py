"""Checks a task's calls and state against the domains that it names."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator

from sweepbench.diagnostics import Place, close_names, listing, problem_count, shown
from sweepbench.json_schema.tool_schema import argument_names
from sweepbench.loading.domains.library import Library
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import CLOSED_MATCHES, ExpectedCall, Prerequisite, Task

_PLAIN_TYPES = ("string", "number", "integer", "boolean")


@dataclass(frozen=True)
class _Available:
    """The tools and state keys that a task's domains and their helpers provide."""

    arguments: dict[str, Collection[str] | None]
    # By tool, the schema of each argument, where calls are held to it.
    schemas: dict[str, dict[str, Any]]
    user_tools: frozenset[str]
    reply_tool: str | None
    reply_argument: str | None
    state_keys: frozenset[str]
    has_workspace: bool
    is_recorded: bool

    @classmethod
    def of(cls, domains: dict[str, Domain]) -> "_Available":
        replier = next((domain for domain in domains.values() if domain.reply_tool), None)
        return cls(
            {t.name: argument_names(t.parameters) for d in domains.values() for t in d.tools},
            {
                tool.name: tool.parameters.get("properties", {})
                for domain in domains.values()
                if domain.validate_arguments
                for tool in domain.tools
            },
            frozenset(t.name for d in domains.values() for t in d.user_tools),
            replier.reply_tool if replier else None,
            replier.reply_argument if replier else None,
            frozenset(domains).union(*(domain.state for domain in domains.values())),
            any(domain.workspace for domain in domains.values()),
            any(domain.recorded for domain in domains.values()),
        )


def _argument_names_in(args: dict[str, Any]) -> list[str]:
    """The arguments' names. A matcher such as `$fields` may stand for all of them."""
    fields = args.get("$fields", args)
    return [name for name in fields if name[:1] != "$"] if isinstance(fields, dict) else []


def _calls_in_a_cycle(task: Task) -> list[str]:
    """The tools of the required calls whose `after` cannot be met in any order of calls."""
    waiting = list(task.expected_tool_calls or ())
    if task.match not in CLOSED_MATCHES or not any(call.after for call in waiting):
        return []
    unmade = {call.name for call in waiting}
    while True:
        required = [call for call in waiting if not call.optional]
        due = required[:1] if task.match == "exact" else required
        ready = [
            call
            for call in (*due, *(call for call in waiting if call.optional))
            if not any(needed.name in unmade for needed in call.after)
        ]
        if not ready:
            return [call.name for call in due]
        waiting.remove(ready[0])
        unmade.discard(ready[0].name)


def prerequisites_of(task: Task, place: Place) -> Iterator[tuple[Place, Prerequisite]]:
    for index, call in enumerate(task.expected_tool_calls or ()):
        for field in ("after", "not_before"):
            for number, needed in enumerate(getattr(call, field)):
                yield place / "expected_tool_calls" / index / field / number, needed
    for number, needed in enumerate(task.reply_after):
        yield place / "reply_after" / number, needed


class CallChecker:
    """With `any_tool`, the agents bring their tools, so a task without domains may expect any."""

    def __init__(self, library: Library, any_tool: bool = False) -> None:
        self._any_tool = any_tool
        self._library = library
        self._available: dict[tuple[str, ...], _Available | None] = {}

    def check(self, task: Task, place: Place, *, calls_given: bool) -> Task:
        """The task, less the reply tool if its expected calls were copied from its plan."""
        if task.domains not in self._available:
            domains = self._library.with_helpers(task.domains, place / "domains")
            self._available[task.domains] = None if domains is None else _Available.of(domains)
        if (available := self._available[task.domains]) is None:
            return task
        self._check_state(task, available, place)
        self._check_reply(task, available, place)
        self._check_prerequisites(task, available, place)
        for index, step in enumerate(task.oracle_plan or ()):
            if step.tool_name not in available.user_tools:
                at = place / "oracle_plan" / index
                self._check_call(step.tool_name, step.arguments, available, at)
        for name in (task.simulated_user and task.simulated_user.tools) or ():
            if name not in available.user_tools:
                what = f"the task's domains have no user tool {shown(name)}."
                at, fix = place / "simulated_user" / "tools", "Name only their user_tools."
                at.report_unknown(what, name, available.user_tools, fix)
        calls = task.expected_tool_calls or ()
        if not calls_given:
            unscored = {available.reply_tool, *available.user_tools}
            scored = tuple(call for call in calls if call.name not in unscored)
            return (
                task if scored == calls else task.model_copy(update={"expected_tool_calls": scored})
            )
        for index, call in enumerate(calls):
            at = place / "expected_tool_calls" / index
            if call.name == available.reply_tool:
                fix = "Remove it; reply_arguments and acceptance_criteria check the reply."
                at.report(f"{call.name} is the reply tool. {fix}")
            else:
                self._check_call(call.name, _argument_names_in(call.args), available, at)
                if task.match != "advisory":
                    self._notice_types(call, available, at)
        return task

    def _notice_types(self, call: ExpectedCall, available: _Available, place: Place) -> None:
        """With "12" expected for a number, 12 does not match and "12" breaks the schema."""
        schemas = available.schemas.get(call.name, {})
        for name, value in call.args.items():
            schema = schemas.get(name) if isinstance(schemas, dict) else None
            kind = schema.get("type") if isinstance(schema, dict) else None
            if kind not in _PLAIN_TYPES or not isinstance(value, str | int | float):
                continue
            if not Draft202012Validator.TYPE_CHECKER.is_type(value, kind):
                what = f"{call.name} takes {name} as {kind}, so no call can match {shown(value)}."
                fix = "Put quotes around text, and none around a number, true or false."
                place.notice(f"{what} {fix}")

    def _check_call(
        self, tool: str, arguments: Iterable[str], available: _Available, place: Place
    ) -> None:
        if self._any_tool and not available.state_keys:
            return
        if tool not in available.arguments:
            fix = (
                "Name the tool's domain under `domains`, in the task or its dataset's entry. "
                "If the tool is your agent's own, set `own_tools: true` on the agent."
            )
            if available.arguments:
                fix = f"Their tools are {listing(available.arguments)}."
            what = f"the task's domains have no tool {shown(tool)}."
            place.report_unknown(what, tool, available.arguments, fix)
        elif (known := available.arguments[tool]) is not None:
            for name in arguments:
                if name not in known:
                    fix = f"It takes {listing(dict.fromkeys(known)) or 'none'}."
                    what = f"{tool} has no argument {shown(name)}."
                    place.report_unknown(what, name, known, fix)

    def _check_reply(self, task: Task, available: _Available, place: Place) -> None:
        if task.reply_arguments is None:
            return
        at, listed = place / "reply_arguments", _argument_names_in(task.reply_arguments)
        if available.reply_tool is None:
            fix = "Remove it, or if this is data of your own, put it under `metadata`."
            at.report(f"none of the task's domains has a reply_tool. {fix}")
        elif available.reply_argument in listed:
            fix = "Check it with acceptance_criteria or gold_end_state."
            at.report(f"{available.reply_argument} is the reply's text. {fix}")
        else:
            self._check_call(available.reply_tool, listed, available, at)

    def _check_prerequisites(self, task: Task, available: _Available, place: Place) -> None:
        """Refuse those that no run could meet."""
        calls = task.expected_tool_calls
        is_closed = calls is not None and task.match in CLOSED_MATCHES
        for at, needed in prerequisites_of(task, place):
            before = problem_count()
            self._check_call(needed.name, _argument_names_in(needed.args), available, at)
            if problem_count() > before:
                continue
            if needed.name == available.reply_tool:
                at.report(f"{needed.name} is the reply tool, which no call can follow. Remove it.")
            elif is_closed and all(call.name != needed.name for call in calls or ()):
                what = f"a call to {needed.name} would fail the run as an extra one."
                at.report(f"{what} Add it to expected_tool_calls.")
        if task.single_turn and (task.reply_after or any(call.after for call in calls or ())):
            what = "`after` and reply_after need an earlier turn, and the task has only one."
            (place / "single_turn").report(f"{what} Remove one or the other.")
        if cycle := _calls_in_a_cycle(task):
            what = f"{listing(cycle)} must follow a call that cannot come first."
            fix = "Correct `after`, the order of the calls, or `match`."
            (place / "expected_tool_calls").report(f"{what} {fix}")

    def _check_state(self, task: Task, available: _Available, place: Place) -> None:
        for field in ("check_command", "workspace_files"):
            if getattr(task, field) and not available.has_workspace:
                what = "none of the task's domains has a `workspace`."
                fix = "Name one that does, or if this is data of your own, put it under `metadata`."
                (place / field).report(f"{what} {fix}")
        if task.recorded_calls and task.domains and not available.is_recorded:
            what = "none of the task's domains would answer from them."
            fix = "Add `recorded: true` to one."
            (place / "recorded_calls").report(f"{what} {fix}")
        if not task.domains:
            for field in ("state", "expected_state", "exact_state"):
                if getattr(task, field):
                    what = "state belongs to a domain, and the task has none. Add `domains`."
                    (place / field).report(what)
            return
        # A tool may add a key of its own, so an unknown one is only suspect.
        known = available.state_keys
        for field in ("state", "expected_state"):
            for key in getattr(task, field) or ():
                if key not in known and (hint := close_names(key, known)):
                    what = f"{field} has the key {shown(key)}, which no domain starts with.{hint}"
                    place.file.notice(what)
