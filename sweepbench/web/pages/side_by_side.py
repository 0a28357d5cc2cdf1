"""Two runs of one task, lined up at the first call on which they differ."""

from dataclasses import dataclass

from starlette.responses import Response

from sweepbench.analysis.explaining.divergence import first_divergence
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ToolCall
from sweepbench.render.trace import LABELS, SCORES, STEPS, VERDICTS, Section, TraceLine, describe
from sweepbench.spec.task import ExpectedCall
from sweepbench.web.visit import Visit


@dataclass(frozen=True)
class _Column:
    trace: Trace
    # Up to the last call that the runs share, and from there on.
    shared: list[TraceLine]
    parted: list[TraceLine]
    differing_step: int | None
    ending: list[Section]


def show(visit: Visit) -> Response:
    if (job_a := visit.number("a")) is None or (job_b := visit.number("b")) is None:
        raise SweepbenchError("Name two jobs, as in /side-by-side?a=1&b=2.")
    a, b = read_trace(visit.db, job_a), read_trace(visit.db, job_b)
    # A task that was given a new id is still the same task.
    asks_the_same = (a.prompt, a.attachments) == (b.prompt, b.attachments)
    if a.task_id != b.task_id and not (a.prompt and asks_the_same):
        raise SweepbenchError(
            f"Job {job_a} is a run of {a.task_id!r} and job {job_b} of {b.task_id!r}. "
            "Choose two runs of one task."
        )
    for trace in (a, b):
        if trace.trajectory is None:
            raise SweepbenchError(f"Job {trace.job_id} is {trace.outcome}, and has no steps.")
    expected = [ExpectedCall(name=c.name, args=c.args) for c in a.expected_tool_calls or ()]
    found = first_divergence(a.trajectory or (), b.trajectory or (), expected)
    return visit.page(
        "side_by_side.html",
        divergence=found,
        a=_column(a, found.shared_calls, found.step_a),
        b=_column(b, found.shared_calls, found.step_b),
    )


def _column(trace: Trace, shared_calls: int, differing_index: int | None) -> _Column:
    sections = {section.title: section for section in describe(trace, full=True)}
    calls = [
        number
        for number, step in enumerate(trace.trajectory or (), 1)
        if isinstance(step, ToolCall) and step.kind in ("task", "distractor")
    ]
    last_shared, lines = [0, *calls][shared_calls], sections[STEPS].entries
    count = sum(1 for line in lines if line.step and line.step <= last_shared)
    ending = ("Reply", VERDICTS, SCORES, LABELS, "Attachments")
    return _Column(
        trace,
        lines[:count],
        lines[count:],
        None if differing_index is None else differing_index + 1,
        [sections[title] for title in ending if title in sections],
    )
