"""LangSmith's runs, flat or nested, and its feedback."""

from collections.abc import Iterator

from sweepbench.integrations.traces.readers.messages import (
    add_model_call,
    add_tool_run,
    first,
    parsed,
    seconds,
)
from sweepbench.integrations.traces.span import Json, Span
from sweepbench.protocols.common.lenient import as_object, as_objects

# LangGraph raises these to ask a person and to hand over, and they are recorded as errors.
_CONTROL_FLOW = ("GraphInterrupt", "ParentCommand")


def fits(record: Json) -> bool:
    return "run_type" in record or {"run_id", "key", "score"} <= record.keys()


def read(run: Json, trace_id: str = "") -> Iterator[Span]:
    # A trace has the id of its root run, which ends the first step of `dotted_order`.
    root = str(run.get("dotted_order") or "").partition(".")[0].partition("Z")[2]
    own = first(run, "parent_run_id", "run_id", "id")
    span = Span(str(run.get("trace_id") or trace_id or root or own or ""))
    extra = as_object(parsed(run.get("extra")))
    # The run's own `session_id` is its project.
    thread = first(as_object(extra.get("metadata")), "thread_id", "session_id", "conversation_id")
    span.session_id, span.started = str(thread or ""), seconds(run.get("start_time"))
    error = str(run.get("error") or "")
    span.error = "" if error.startswith(_CONTROL_FLOW) else error
    for name, stats in as_object(parsed(run.get("feedback_stats"))).items():
        values = [as_object(stats).get("avg"), *as_object(as_object(stats).get("values"))]
        span.scores += [(name, value) for value in values]
    if "key" in run:
        span.scores.append((str(run["key"]), first(run, "score", "value")))
    inputs, outputs = parsed(run.get("inputs")), parsed(run.get("outputs"))
    if run.get("run_type") == "llm":
        add_model_call(
            span, inputs, outputs, as_object(extra.get("invocation_params")).get("tools")
        )
    elif run.get("run_type") == "tool":
        add_tool_run(span, None, run.get("name"), inputs, as_object(outputs).get("output", outputs))
    yield span
    for child in as_objects(run.get("child_runs")):
        yield from read(child, span.trace_id)
