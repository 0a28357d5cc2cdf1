"""How model calls, and tool calls that none of our environments ran, stand in a run's record."""

from typing import Any, NamedTuple

from sweepbench.llm.faults import ModelFailure
from sweepbench.llm.meter import Reply
from sweepbench.protocols.completion import Completion, RequestedCall
from sweepbench.protocols.omissions import left_out
from sweepbench.protocols.request import Request
from sweepbench.records.runs import CallKind, CallStatus, ModelStep, ToolCall
from sweepbench.spec.model import ModelSpec


class Call(NamedTuple):
    request: Request
    model: ModelSpec
    # The name of one of the spec's `other_models`. None is the model being measured.
    label: str | None
    treatments: list[str]

    def answered(self, reply: Reply, **more: Any) -> ModelStep:
        completion, entry = reply.completion, reply.entry
        return self._step(
            text=completion.text or completion.refusal or "",
            finish_reason=completion.finish_reason,
            input_tokens=entry.input_tokens,
            cached_tokens=entry.cached_tokens,
            output_tokens=entry.output_tokens,
            cost_usd=None if entry.cost_usd is None else float(entry.cost_usd),
            latency_ms=entry.latency_ms,
            wait_ms=entry.wait_ms,
            served_model=entry.served_model,
            cache_write_tokens=entry.cache_write_tokens,
            first_token_ms=entry.first_token_ms,
            thinking=completion.thinking,
            **more,
        )

    def failed(self, failure: ModelFailure, **more: Any) -> ModelStep:
        """An error has no token counts. It costs nothing, unless the model had begun to write."""
        cost_usd = None if failure.maybe_billed else 0.0
        return self._step(
            text=str(failure), finish_reason=failure.ending, cost_usd=cost_usd, **more
        )

    def is_cut_at_own_cap(self, completion: Completion) -> bool:
        """An agent that caps a call itself, as a classifier does, expects its text to be cut."""
        if completion.ending != "truncation" or completion.calls or not completion.text:
            return False
        cap = self.request.own_output_cap
        return cap is not None and cap == self.request.output_cap(self.model)

    def _step(self, **fields: Any) -> ModelStep:
        return ModelStep(
            model=self.label,
            tool_count=len(self.request.tools),
            treatments=self.treatments,
            left_out=left_out(self.model, self.request),
            **fields,
        )


def step_of_call(call: RequestedCall, status: CallStatus, result: str, kind: CallKind) -> ToolCall:
    return ToolCall(
        name=call.name,
        arguments=call.arguments or {},
        raw_arguments=call.raw_arguments if call.arguments is None else None,
        status=status,
        result=result,
        kind=kind,
    )
