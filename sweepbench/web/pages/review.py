"""A person judges a random sample without seeing the judge's verdicts."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from starlette.responses import RedirectResponse, Response

from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.judge_errors import read_review
from sweepbench.analysis.reporting.contests import find_choices
from sweepbench.analysis.reporting.rates import cell_rates
from sweepbench.analysis.trace import Trace, read_trace
from sweepbench.db.connection import Database
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.reading.review import next_for_second_opinion, read_agreement, read_verdicts
from sweepbench.db.reading.sweeps import last_change
from sweepbench.errors import SweepbenchError
from sweepbench.render.corrected import labels_wanted
from sweepbench.render.names import Names
from sweepbench.render.trace import ATTACHMENTS, EARLIER, PROMPT, REPLY, STEPS, describe
from sweepbench.review import labels
from sweepbench.web.cache import StillWorking
from sweepbench.web.pages.trace import story
from sweepbench.web.rendering import address
from sweepbench.web.visit import Visit


def show(visit: Visit) -> Response:
    db, sweep, author = visit.db, visit.sweep, visit.usual_author
    if visit.number("job") is None and (dealt := _deal(visit)):
        # Each run has an address of its own, so that Back returns to it.
        return RedirectResponse(address("/review", visit.query, job=dealt, after=None), 303)
    reviewed, wanted = _reviewed(db, sweep.name, last_change(db, [sweep.name])), None
    # This takes as long as a report's choice, and each label outdates it. No run waits for that.
    with suppress(StillWorking):
        work_out = partial(_wanted, db, sweep.name)
        wanted = visit.cached(("labels wanted", sweep.name), [sweep.name], work_out, is_aside=True)
    page = partial(
        visit.page,
        "review.html",
        sweep=sweep,
        review=read_review(db, sweep.name, reviewed),
        wanted=wanted,
        agreement=read_agreement(db, sweep.name),
        has_second_opinions=next_for_second_opinion(db, sweep.name, author) is not None,
        last=visit.number("last"),
        author=author,
    )
    if visit.number("job") is None:
        return page(job_id=None)
    trace = _dealt_run(visit)
    # The first section holds the outcome and the model's name.
    _, *sections = describe(replace(trace, divergence=None), full=True)
    sections = story(db, trace, sections)
    # In a conversation, the steps hold the replies.
    judged = (PROMPT, ATTACHMENTS, EARLIER, REPLY, *([STEPS] if trace.ended_by else []))
    return page(
        job_id=trace.job_id,
        sections=[section for section in sections if section.title in judged],
        other_sections=[section for section in sections if section.title not in judged],
        criteria={name: trace.criteria[name] for name in _judged_criteria(trace)},
        own={one.criterion: one for one in trace.labels if one.blind and one.author == author},
    )


def answer(visit: Visit) -> Response:
    trace, author = _dealt_run(visit), visit.author
    going_on = partial(address, "/review", visit.query, job=None, last=None)
    if "undo" in visit.form:
        labels.clear_blind(visit.db, trace.job_id, author)
        return visit.after_writing(going_on(job=trace.job_id))
    given = []
    for place, criterion in enumerate(_judged_criteria(trace)):
        if (verdict := visit.form.get(f"criterion-{place}")) not in ("pass", "fail"):
            raise SweepbenchError("Pass or fail every criterion, or skip the run.")
        note = visit.form.get("note", "")
        given.append(ReviewLabel(verdict == "pass", author, note, criterion, blind=True))
    labels.give(visit.db, trace.job_id, *given)
    return visit.after_writing(going_on(after=trace.job_id, last=trace.job_id))


@lru_cache(maxsize=1)
def _reviewed(db: Database, sweep: str, _version: object) -> ReviewedRuns:
    """The page of a run that has just been dealt need not read the sweep again."""
    return ReviewedRuns(read_verdicts(db, sweep))


def _wanted(db: Database, name: str) -> str | None:
    results = read_side(db, Side(name))
    choice, _ = find_choices(db, results, ReviewedRuns.if_labelled(db, name), by_class=False)
    return labels_wanted(choice, Names(cell_rates(results))) if choice else None


def _deal(visit: Visit) -> int | None:
    db, name, after = visit.db, visit.sweep.name, visit.number("after")
    if "second" in visit.query:
        return next_for_second_opinion(db, name, visit.usual_author, after)
    return _reviewed(db, name, last_change(db, [name])).next_to_review(after)


def _dealt_run(visit: Visit) -> Trace:
    trace = read_trace(visit.db, visit.number("job") or 0)
    if trace.sweep != visit.sweep.name or not _judged_criteria(trace):
        raise SweepbenchError(f"Job {trace.job_id} is not a judged run of {visit.sweep.name!r}.")
    return trace


def _judged_criteria(trace: Trace) -> list[str]:
    judged = {verdict.criterion for verdict in trace.verdicts if verdict.adopted}
    return [name for name in trace.criteria if name in judged]
