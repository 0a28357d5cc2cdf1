"""Checks a task's calls and state against the domains that it names."""

from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator

from sweepbench.diagnostics import Place, close_names, listing, problem_count, shown
from sweepbench.json_schema.tool_schema import argument_names
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import CLOSED_MATCHES, ExpectedCall, Prerequisite, Task

_PLAIN_TYPES = ("string", "number", "integer", "boolean")


class CallChecker:
    """For the tasks that have these domains and helpers."""

    def __init__(self, domains: dict[str, Domain], any_tool: bool) -> None:
        """With `any_tool`, agents bring their tools, so a task without domains may expect any."""
        self._domains = found = list(domains.values())
        self._any_tool = any_tool and not domains
        self._arguments = {t.name: argument_names(t.parameters) for d in found for t in d.tools}
        self._validated = {t.name: t for d in found if d.validate_arguments for t in d.tools}
        self._user_tools = {tool.name for domain in found for tool in domain.user_tools}
        self._state_keys = set(domains).union(*(domain.state for domain in found))
        replier = next((domain for domain in found if domain.reply_tool), None)
        self._reply_tool = replier.reply_tool if replier else None
        self._reply_argument = replier.reply_argument if replier else None

    def check(self, task: Task, place: Place, *, calls_given: bool) -> Task:
        """The task, less the reply tool if its expected calls were copied from its plan."""
        self._check_state(task, place)
        self._check_reply(task, place / "reply_arguments")
        self._check_prerequisites(task, place)
        for index, step in enumerate(task.oracle_plan or ()):
            if step.tool_name not in self._user_tools:
                self._check_call(step.tool_name, step.arguments, place / "oracle_plan" / index)
        for name in (task.simulated_user and task.simulated_user.tools) or ():
            if name not in self._user_tools:
                what = f"the task's domains have no user tool {shown(name)}."
                at = place / "simulated_user" / "tools"
                at.report_unknown(what, name, self._user_tools, "Name only their user_tools.")
        calls = task.expected_tool_calls or ()
        if not calls_given:
            unscored = {self._reply_tool, *self._user_tools}
            kept = tuple(call for call in calls if call.name not in unscored)
            return task if kept == calls else task.model_copy(update={"expected_tool_calls": kept})
        for index, call in enumerate(calls):
            at = place / "expected_tool_calls" / index
            if call.name == self._reply_tool:
                fix = "Remove it; reply_arguments and acceptance_criteria check the reply."
                at.report(f"{call.name} is the reply tool. {fix}")
            else:
                self._check_call(call.name, _argument_names_in(call.args), at)
                if task.match != "advisory":
                    self._notice_types(call, at)
        return task

    def _notice_types(self, call: ExpectedCall, place: Place) -> None:
        """With "12" expected for a number, 12 does not match and "12" breaks the schema."""
        tool = self._validated.get(call.name)
        schemas = tool and tool.parameters.get("properties")
        for name, value in call.args.items():
            schema = schemas.get(name) if isinstance(schemas, dict) else None
            kind = schema.get("type") if isinstance(schema, dict) else None
            is_plain = kind in _PLAIN_TYPES and isinstance(value, str | int | float)
            if is_plain and not Draft202012Validator.TYPE_CHECKER.is_type(value, str(kind)):
                what = f"{call.name} takes {name} as {kind}, so no call can match {shown(value)}."
                fix = "Put quotes around text, and none around a number, true or false."
                place.notice(f"{what} {fix}")

    def _check_call(self, tool: str, arguments: Iterable[str], place: Place) -> None:
        if self._any_tool:
            return
        if tool not in self._arguments:
            fix = (
                "Name the tool's domain under `domains`, in the task or its dataset's entry. "
                "If the tool is your agent's own, set `own_tools: true` on the agent."
            )
            if self._arguments:
                fix = f"Their tools are {listing(self._arguments)}."
            what = f"the task's domains have no tool {shown(tool)}."
            place.report_unknown(what, tool, self._arguments, fix)
        elif (known := self._arguments[tool]) is not None:
            for name in arguments:
                if name not in known:
                    fix = f"It takes {listing(dict.fromkeys(known)) or 'none'}."
                    place.report_unknown(f"{tool} has no argument {shown(name)}.", name, known, fix)

    def _check_reply(self, task: Task, place: Place) -> None:
        if task.reply_arguments is None:
            return
        listed = _argument_names_in(task.reply_arguments)
        if self._reply_tool is None:
            fix = "Remove it, or if this is data of your own, put it under `metadata`."
            place.report(f"none of the task's domains has a reply_tool. {fix}")
        elif self._reply_argument in listed:
            fix = "Check it with acceptance_criteria or gold_end_state."
            place.report(f"{self._reply_argument} is the reply's text. {fix}")
        else:
            self._check_call(self._reply_tool, listed, place)

    def _check_prerequisites(self, task: Task, place: Place) -> None:
        """Refuse those that no run could meet."""
        calls = task.expected_tool_calls
        is_closed = calls is not None and task.match in CLOSED_MATCHES
        for at, needed in prerequisites_of(task, place):
            before = problem_count()
            self._check_call(needed.name, _argument_names_in(needed.args), at)
            if problem_count() > before:
                continue
            if needed.name == self._reply_tool:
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

    def _check_state(self, task: Task, place: Place) -> None:
        for field in ("check_command", "workspace_files"):
            if getattr(task, field) and not any(domain.workspace for domain in self._domains):
                fix = "Name one that does, or if this is data of your own, put it under `metadata`."
                (place / field).report(f"none of the task's domains has a `workspace`. {fix}")
        if not task.domains:
            for field in ("state", "expected_state", "exact_state"):
                if getattr(task, field):
                    what = "state belongs to a domain, and the task has none. Add `domains`."
                    (place / field).report(what)
            return
        if task.recorded_calls and not any(domain.recorded for domain in self._domains):
            what = "none of the task's domains would answer from them. Add `recorded: true` to one."
            (place / "recorded_calls").report(what)
        # A tool may add a key of its own, so an unknown one is only suspect.
        for field in ("state", "expected_state"):
            for key in getattr(task, field) or ():
                if key not in self._state_keys and (hint := close_names(key, self._state_keys)):
                    what = f"{field} has the key {shown(key)}, which no domain starts with.{hint}"
                    place.file.notice(what)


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
