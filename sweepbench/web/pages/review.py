"""A person judges a random sample without seeing the judge's verdicts."""

from dataclasses import replace
from functools import partial

from starlette.responses import RedirectResponse, Response

from sweepbench.analysis.judge_errors import read_review
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.reading.review import next_to_review
from sweepbench.errors import SweepbenchError
from sweepbench.render.trace import describe
from sweepbench.review import labels
from sweepbench.web.pages.trace import story
from sweepbench.web.rendering import address
from sweepbench.web.visit import Visit


def show(visit: Visit) -> Response:
    db, sweep = visit.db, visit.sweep
    if visit.number("job") is None and (
        dealt := next_to_review(db, sweep.id, visit.number("after"))
    ):
        # Each run has an address of its own, so that Back returns to it.
        return RedirectResponse(address("/review", visit.query, job=dealt, after=None), 303)
    page = partial(
        visit.page,
        "review.html",
        sweep=sweep,
        review=read_review(db, sweep.name),
        last=visit.number("last"),
    )
    if visit.number("job") is None:
        return page(job_id=None)
    trace = _dealt_run(visit)
    # The first section holds the outcome and the model's name.
    _, *sections = describe(replace(trace, divergence=None), full=True)
    return page(
        job_id=trace.job_id,
        sections=story(db, trace, sections),
        criteria={name: trace.criteria[name] for name in _judged_criteria(trace)},
        earlier={given.criterion: given.passed for given in trace.labels if given.blind},
        author=visit.usual_author,
    )


def answer(visit: Visit) -> Response:
    trace, name = _dealt_run(visit), visit.sweep.name
    if "undo" in visit.form:
        labels.clear_blind(visit.db, trace.job_id)
        return visit.after_writing(address("/review", sweep=name, job=trace.job_id))
    criteria = _judged_criteria(trace)
    answers = [visit.form.get(f"criterion-{place}") for place in range(len(criteria))]
    if not set(answers) <= {"pass", "fail"}:
        raise SweepbenchError("Pass or fail every criterion, or skip the run.")
    for criterion, verdict in zip(criteria, answers, strict=True):
        note = visit.form.get("note", "")
        label = ReviewLabel(verdict == "pass", visit.author, note, criterion, blind=True)
        labels.give(visit.db, trace.job_id, label)
    return visit.after_writing(
        address("/review", sweep=name, after=trace.job_id, last=trace.job_id)
    )


def _dealt_run(visit: Visit) -> Trace:
    trace = read_trace(visit.db, visit.number("job") or 0)
    if trace.sweep != visit.sweep.name or not _judged_criteria(trace):
        raise SweepbenchError(f"Job {trace.job_id} is not a judged run of {visit.sweep.name!r}.")
    return trace


def _judged_criteria(trace: Trace) -> list[str]:
    judged = {verdict.criterion for verdict in trace.verdicts if verdict.adopted}
    return [name for name in trace.criteria if name in judged]
