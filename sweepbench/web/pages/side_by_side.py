"""Two runs of one task, lined up at the first step at which they differ."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from starlette.responses import Response

from sweepbench.analysis.explaining.divergence import (
    Divergence,
    call_divergences,
    message_divergences,
)
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.db.reading.traces import read_tasks_of_jobs
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render import trace as shown
from sweepbench.render.trace import Section, TraceLine, describe
from sweepbench.spec.task import ExpectedCall
from sweepbench.web.visit import Visit

_ENDING = (shown.REPLY, shown.VERDICTS, shown.SCORES, shown.LABELS, shown.ATTACHMENTS)


@dataclass(frozen=True)
class _Column:
    trace: Trace
    earlier: list[TraceLine]
    # Up to the last turn whose calls the runs share, and from there on.
    shared: list[TraceLine]
    parted: list[TraceLine]
    # The numbers of the steps that differ.
    marked: list[int]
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
    task = read_tasks_of_jobs(visit.db, [job_b])[job_b]
    found = _divergences(a, b, task.expected_tool_calls or ())
    return visit.page(
        "side_by_side.html",
        divergences=found,
        changes=list(_changes(a, b, found[0])) if found else [],
        a=_column(a, [(each, each.step_a) for each in found]),
        b=_column(b, [(each, each.step_b) for each in found]),
    )


def _divergences(a: Trace, b: Trace, expected: Sequence[ExpectedCall]) -> list[Divergence]:
    """The one that says most comes first."""
    steps = a.trajectory or (), b.trajectory or ()
    found = list(call_divergences(*steps, expected))
    if a.diff != b.diff:
        found.append(Divergence("workspace", "leaves other changes in the workspace", True))
    found.sort(key=lambda each: not each.matters)
    said = list(message_divergences(*steps))
    if found and found[0].matters:
        # What is said afterwards follows from it.
        until = len(steps[1]) if found[0].step_b is None else found[0].step_b
        return found + [each for each in said if each.matters and (each.step_b or 0) < until]
    if not said and (a.reply, a.reply_fields) != (b.reply, b.reply_fields):
        said = [Divergence("reply", "replies differently", False)]
    return found + ([each for each in said if each.matters] or said[:1])


def _column(trace: Trace, found: list[tuple[Divergence, int | None]]) -> _Column:
    sections = {section.title: section for section in describe(trace, full=True)}
    steps, lines = trace.trajectory or [], sections[shown.STEPS].entries
    places = [step for _, step in found if step is not None]
    if any(each.kind in ("extra_call", "missing_call") and step is None for each, step in found):
        # It has no such call, so what it does after its last one is marked.
        calls = (i for i, s in enumerate(steps) if isinstance(s, ToolCall) and s.kind != "reply")
        places.append(max(calls, default=-1) + 1)
    before = steps[: min(places, default=-1) + 1]
    turn = max((i for i, step in enumerate(before) if isinstance(step, ModelStep)), default=0)
    # What was said since the last call stays in sight, since an early call skips it.
    start = max((i + 1 for i, s in enumerate(steps[:turn]) if isinstance(s, ToolCall)), default=0)
    count = sum(1 for line in lines if line.step and line.step <= start)
    return _Column(
        trace,
        sections[shown.EARLIER].entries if trace.earlier_messages else [],
        lines[:count],
        lines[count:],
        [place + 1 for place in places],
        [sections[title] for title in _ENDING if title in sections],
    )


def _changes(a: Trace, b: Trace, found: Divergence) -> Iterator[str]:
    """The lines of a diff between the arguments of the two calls, if it is they that differ."""
    if found.step_a is None or found.step_b is None or not found.kind.endswith("_arguments"):
        return
    calls = [(a.trajectory or ())[found.step_a], (b.trajectory or ())[found.step_b]]
    old, new = (call.arguments for call in calls if isinstance(call, ToolCall))
    for name in sorted(old | new):
        if old.get(name) != new.get(name):
            yield f"{name}:"
            diff = unified_diff(_lines(old, name), _lines(new, name), n=2, lineterm="")
            # Without the names of files, and with a plain mark between hunks.
            yield from ("…" if line.startswith("@@") else line for line in islice(diff, 3, None))


def _lines(arguments: dict[str, object], name: str) -> list[str]:
    if name not in arguments:
        return []
    if isinstance(value := arguments[name], str) and "\n" in value:
        return value.split("\n")
    return json.dumps(value, indent=1, ensure_ascii=False, sort_keys=True).split("\n")
