"""Checks a task's calls and state against the domains that it names."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sweepbench.loading.diagnostics import Diagnostics, Place, close_names, listing, shown
from sweepbench.loading.library import Library
from sweepbench.loading.readers.tool_schema import argument_names
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class _Available:
    """The tools and state keys that a task's domains and their helpers provide."""

    arguments: dict[str, Collection[str] | None]
    reply_tool: str | None
    state_keys: frozenset[str]

    @classmethod
    def of(cls, domains: dict[str, Domain]) -> "_Available":
        return cls(
            {t.name: argument_names(t.parameters) for d in domains.values() for t in d.tools},
            next((domain.reply_tool for domain in domains.values() if domain.reply_tool), None),
            frozenset(domains).union(*(domain.state for domain in domains.values())),
        )


def _listed(args: dict[str, Any]) -> list[str]:
    """The arguments' names. A matcher such as `$fields` may stand for all of them."""
    fields = args.get("$fields", args)
    return [name for name in fields if name[:1] != "$"] if isinstance(fields, dict) else []


class CallChecker:
    def __init__(self, library: Library, diagnostics: Diagnostics) -> None:
        self._library = library
        self._diagnostics = diagnostics
        self._available: dict[tuple[str, ...], _Available | None] = {}

    def check(self, task: Task, place: Place, *, calls_given: bool) -> Task:
        """The task, less the reply tool if its expected calls were copied from its plan."""
        if task.domains not in self._available:
            domains = self._library.with_helpers(task.domains, place / "domains")
            self._available[task.domains] = None if domains is None else _Available.of(domains)
        if (available := self._available[task.domains]) is None:
            return task
        self._check_state(task, available, place)
        for index, step in enumerate(task.oracle_plan or ()):
            self._check_call(
                step.tool_name, step.arguments, available, place / "oracle_plan" / index
            )
        calls = task.expected_tool_calls or ()
        if not calls_given:
            scored = tuple(call for call in calls if call.name != available.reply_tool)
            return (
                task if scored == calls else task.model_copy(update={"expected_tool_calls": scored})
            )
        for index, call in enumerate(calls):
            at = place / "expected_tool_calls" / index
            if call.name == available.reply_tool:
                fix = "Remove it; acceptance_criteria and expected_state check the reply."
                self._diagnostics.problem(at, f"{call.name} is the reply tool. {fix}")
            else:
                self._check_call(call.name, _listed(call.args), available, at)
        return task

    def _check_call(
        self, tool: str, arguments: Iterable[str], available: _Available, place: Place
    ) -> None:
        if tool not in available.arguments:
            fix = "Name the tool's domain under `domains`, in the task or its dataset's entry."
            if available.arguments:
                fix = f"Their tools are {listing(available.arguments)}."
            what = f"the task's domains have no tool {shown(tool)}."
            self._diagnostics.unknown(place, what, tool, available.arguments, fix)
        elif (known := available.arguments[tool]) is not None:
            for name in arguments:
                if name not in known:
                    fix = f"It takes {listing(dict.fromkeys(known)) or 'none'}."
                    what = f"{tool} has no argument {shown(name)}."
                    self._diagnostics.unknown(place, what, name, known, fix)

    def _check_state(self, task: Task, available: _Available, place: Place) -> None:
        if not task.domains:
            for field in ("state", "expected_state"):
                if getattr(task, field):
                    what = "state belongs to a domain, and the task has none. Add `domains`."
                    self._diagnostics.problem(place / field, what)
            return
        # A tool may add a key of its own, so an unknown one is only suspect.
        known = available.state_keys
        for field in ("state", "expected_state"):
            for key in getattr(task, field) or ():
                if key not in known and (hint := close_names(key, known)):
                    what = f"{field} has the key {shown(key)}, which no domain starts with.{hint}"
                    self._diagnostics.notice(Place(place.source), what)
