"""How a model's reply, or its failure to give one, stands in a run's record."""

from dataclasses import dataclass, replace

from sweepbench.llm.faults import ModelFailure
from sweepbench.llm.meter import Reply
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.embeddings import vectors_in
from sweepbench.protocols.omissions import left_out
from sweepbench.protocols.request import Request
from sweepbench.records.runs import ModelStep
from sweepbench.spec.model import ModelSpec


@dataclass(frozen=True)
class Call:
    request: Request
    # The name of one of the spec's `other_models`. None is the model being measured.
    label: str | None
    treatments: list[str]


def step_of_reply(reply: Reply, request: Request) -> ModelStep:
    completion, entry = reply.completion, reply.entry
    return ModelStep(
        text=completion.text or completion.refusal or "",
        finish_reason=completion.finish_reason,
        tool_count=len(request.tools),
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
    )


def step_of_embeddings(reply: Reply, request: Request, model: ModelSpec, label: str) -> ModelStep:
    step, count = step_of_reply(reply, request), len(vectors_in(reply.body))
    return replace(step, model=label, left_out=left_out(model, request), embedded=count)


def step_of_failure(failure: ModelFailure, request: Request) -> ModelStep:
    """An error has no token counts. It costs nothing, unless the model had begun to write."""
    return ModelStep(
        text=str(failure),
        finish_reason=failure.ending,
        tool_count=len(request.tools),
        cost_usd=None if failure.maybe_billed else 0.0,
    )


def is_cut_at_own_cap(completion: Completion, request: Request, model: ModelSpec) -> bool:
    """An agent that caps a call itself, as a classifier does, expects its text to be cut off."""
    cap = request.own_output_cap
    is_only_text = bool(completion.text) and not completion.calls
    return (
        completion.ending == "truncation"
        and is_only_text
        and cap is not None
        and cap == request.output_cap(model)
    )
