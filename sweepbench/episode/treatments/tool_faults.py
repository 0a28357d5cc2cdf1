"""Faults in the results of a domain's tools, and in the model's view of an agent's own."""

import threading
from collections import Counter
from dataclasses import replace
from typing import Self

from sweepbench.diagnostics import listing
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request
from sweepbench.records.runs import ToolCall
from sweepbench.spec.grid.faults import FaultPlan, ToolFault
from sweepbench.spec.tool_names import without_server

_ANY_TOOL = "*"
_NO_TOOLS = (
    "No request offered a tool, so `tool_faults` had no call to hit. Let the agent call tools "
    "natively, or give it the domain's, without `own_tools`."
)


class ToolFaults(Treatment):
    name = "tool_faults"

    def __init__(self, plan: FaultPlan, *, own_tools: bool) -> None:
        self._plan, self._own_tools = plan, own_tools
        self._lock = threading.Lock()
        self._calls: Counter[str] = Counter()
        # What requests have shown of an agent's own tools: their names, and their results.
        self._offered: set[str] = set()
        self._call_ids: set[str] = set()
        self._expects_result = self._has_seen_result = False

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        plan = assignment.faults
        return cls(plan, own_tools=assignment.agent.own_tools) if plan else None

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        """A request carries the treatment if a call that it leads to could be hit."""
        if not self._own_tools:
            return request
        with self._lock:
            self._offered |= request.tools.names
            self._expects_result |= bool(self._call_ids)
            self._has_seen_result |= any(m.call_id in self._call_ids for m in request.messages)
        return request if any(map(self._plan.aims_at, request.tools.names)) else None

    def fault_for(self, call: RequestedCall) -> ToolFault | None:
        if not self._plan.aims_at(call.name):
            return None
        with self._lock:
            self._call_ids.add(call.id)
            self._calls[call.name] += 1
            return self._plan.fault if self._plan.hits(call.name, self._calls[call.name]) else None

    def why_undelivered(self, *, was_carried: bool) -> str | None:
        """None of this depends on whether a call was hit, so chance leaves no run out."""
        if self._expects_result and not self._has_seen_result:
            return (
                "The agent sent the model no result as a tool's message, so `tool_faults` had "
                "nothing to change. Send each with its call's id, or give the agent the domain's "
                "tools, without `own_tools`."
            )
        return None

    def named_tools(self) -> dict[str, str | None]:
        if not self._own_tools:
            return {}
        offered = self._offered | set(map(without_server, self._offered))
        named = {
            name: None
            if name in offered
            else f"No request offered {name}, which `tool_faults` names. Name one of the tools "
            f"that were offered: {listing(sorted(self._offered)) or 'there were none'}."
            for name in self._plan.fault.tools or ()
        }
        return {_ANY_TOOL: None if offered else _NO_TOOLS} | named


def step_with(fault: ToolFault, step: ToolCall, *, has_run: bool = True) -> ToolCall:
    """The record of a call that was hit. A fault that leaves the result as it was is none."""
    shown = fault.shown_for(step.result)
    if shown == step.result and not fault.fails:
        return step
    return replace(
        step,
        result=shown,
        status="failed" if fault.fails else step.status,
        status_unknown=step.status_unknown and not fault.fails,
        fault=fault.kind,
        real_result=step.result if has_run else None,
    )


def message_with(fault: ToolFault, result: Message) -> Message:
    """An own tool's result, as the model is to see it."""
    shown = fault.shown_for(result.text)
    if fault.fails:
        return replace(result, content=shown, is_error=True)
    if fault.kind == "empty" or not result.other_parts:
        return replace(result, content=shown)
    return replace(result, content=(TextPart(shown), *result.other_parts))
