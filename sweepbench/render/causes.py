"""Why runs fail, in words."""

from collections.abc import Sequence

from sweepbench.analysis.explaining.causes import Breakdown
from sweepbench.analysis.explaining.failures import FailureGroup, SubjectGroup
from sweepbench.render.glossary import REASONS
from sweepbench.render.numbers import counted
from sweepbench.render.sentence import Link, Sentence
from sweepbench.render.text import shortened
from sweepbench.spec.grid.cell import Cell

LONGEST_SUBJECT = 240
_MOST_SUBJECTS = 4


def main_subjects(group: FailureGroup) -> list[SubjectGroup]:
    """The largest few. In a large group, one that a single run has is only noise."""
    least = 1 if group.runs <= _MOST_SUBJECTS else 2
    return [subject for subject in group.subjects[:_MOST_SUBJECTS] if subject.runs >= least]


def top_cause(
    groups: Sequence[FailureGroup], cells: Sequence[Cell] = (), noun: str = "failure"
) -> Sentence:
    """The end of a sentence that begins "It most often fails". `cells` narrow its links."""
    top, total = groups[0], sum(group.runs for group in groups)
    meaning = REASONS.get(top.reason, "Of another reason.")
    reason = Sentence(
        f"because {meaning[0].lower()}{meaning[1:-1]} (",
        Link(top.reason, cells=cells, reason=top.reason),
        f", {top.runs:,} of {counted(total, noun)})",
    )
    job_id = top.job_ids[0]
    for subject in main_subjects(top)[:1]:
        what = shortened(subject.what, LONGEST_SUBJECT)
        link = Link(what, cells=cells, reason=top.reason, group=f"cause:{subject.what}")
        reason = Sentence(
            reason, f"; in {subject.runs:,} of them it " if top.runs > 1 else "; it ", link
        )
        job_id = subject.job_ids[0]
    return Sentence(reason, ", as in ", Link(f"job {job_id}", job_id), ".")


def new_failures_sentence(breakdown: Breakdown, cells: Sequence[Cell] = ()) -> Sentence:
    if not breakdown.failures:
        return Sentence(f"No run of {breakdown.model} newly fails.")
    start = f"Where {breakdown.model} newly fails, that is most often "
    return Sentence(start, top_cause(breakdown.failures, cells, "run"))
