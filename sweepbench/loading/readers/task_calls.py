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
class _Offer:
    """What a set of domains and their helpers give a task."""

    arguments: dict[str, Collection[str] | None]
    reply_tool: str | None
    state_keys: frozenset[str]

    @classmethod
    def of(cls, domains: dict[str, Domain]) -> "_Offer":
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
        self._offers: dict[tuple[str, ...], _Offer | None] = {}

    def check(self, task: Task, place: Place, *, calls_given: bool) -> Task:
        """The task, less the reply tool if its expected calls were copied from its plan."""
        if task.domains not in self._offers:
            domains = self._library.with_helpers(task.domains, place / "domains")
            self._offers[task.domains] = None if domains is None else _Offer.of(domains)
        if (offer := self._offers[task.domains]) is None:
            return task
        self._check_state(task, offer, place)
        for index, step in enumerate(task.oracle_plan or ()):
            self._check_call(step.tool_name, step.arguments, offer, place / "oracle_plan" / index)
        calls = task.expected_tool_calls or ()
        if not calls_given:
            scored = tuple(call for call in calls if call.name != offer.reply_tool)
            return (
                task if scored == calls else task.model_copy(update={"expected_tool_calls": scored})
            )
        for index, call in enumerate(calls):
            at = place / "expected_tool_calls" / index
            if call.name == offer.reply_tool:
                fix = "Remove it; acceptance_criteria and expected_state check the reply."
                self._diagnostics.problem(at, f"{call.name} is the reply tool. {fix}")
            else:
                self._check_call(call.name, _listed(call.args), offer, at)
        return task

    def _check_call(self, tool: str, arguments: Iterable[str], offer: _Offer, place: Place) -> None:
        if tool not in offer.arguments:
            fix = "Name the tool's domain under `domains`, in the task or its dataset's entry."
            if offer.arguments:
                fix = f"Their tools are {listing(offer.arguments)}."
            what = f"the task's domains have no tool {shown(tool)}."
            self._diagnostics.unknown(place, what, tool, offer.arguments, fix)
        elif (known := offer.arguments[tool]) is not None:
            for name in arguments:
                if name not in known:
                    fix = f"It takes {listing(dict.fromkeys(known)) or 'none'}."
                    what = f"{tool} has no argument {shown(name)}."
                    self._diagnostics.unknown(place, what, name, known, fix)

    def _check_state(self, task: Task, offer: _Offer, place: Place) -> None:
        if not task.domains:
            for field in ("state", "expected_state"):
                if getattr(task, field):
                    what = "state belongs to a domain, and the task has none. Add `domains`."
                    self._diagnostics.problem(place / field, what)
            return
        # A tool may add a key of its own, so an unknown one is only suspect.
        known = offer.state_keys
        for field in ("state", "expected_state"):
            for key in getattr(task, field) or ():
                if key not in known and (hint := close_names(key, known)):
                    what = f"{field} has the key {shown(key)}, which no domain starts with.{hint}"
                    self._diagnostics.notice(Place(place.source), what)
