"""How a tool call that none of our environments ran stands in a run's record."""

from collections.abc import Container
from dataclasses import replace

from sweepbench.credentials.keys import redact
from sweepbench.episode.treatments.tool_faults import step_with
from sweepbench.protocols.completion import RequestedCall
from sweepbench.records.runs import CallKind, CallStatus, ToolCall
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.faults import ToolFault

UNREADABLE = "Error: the call could not be read. Its arguments must be one JSON object."


def why_unrunnable(
    call: RequestedCall, offered: Container[str], domain_set: DomainSet
) -> tuple[CallStatus, str] | None:
    """The status and result of a call that can reach no tool."""
    if call.arguments is None:
        return "malformed", UNREADABLE
    if call.name not in offered or call.name not in domain_set.tools:
        return "unknown", domain_set.unknown_tool_error(call.name)
    return None


def step_of_call(call: RequestedCall, status: CallStatus, result: str, kind: CallKind) -> ToolCall:
    return ToolCall(
        name=call.name,
        arguments=call.arguments or {},
        raw_arguments=call.raw_arguments if call.arguments is None else None,
        status=status,
        result=result,
        kind=kind,
    )


def step_of_own_call(call: RequestedCall, result: str, *, is_reply: bool) -> ToolCall:
    step = step_of_call(call, "ok", redact(result), "reply" if is_reply else "task")
    return replace(step, own=True, status_unknown=not is_reply)


def with_own_result(
    step: ToolCall, result: str, failed: bool | None, fault: ToolFault | None
) -> ToolCall:
    """`failed` is None where the agent's protocol cannot say."""
    status: CallStatus = "failed" if failed else "ok"
    step = replace(step, result=redact(result), status=status, status_unknown=failed is None)
    return step_with(fault, step) if fault else step
