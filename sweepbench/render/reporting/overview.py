"""A sweep's overview, with its cells' names, its warnings and its goal's answers."""

from collections.abc import Iterator
from dataclasses import dataclass

from sweepbench.analysis.reporting.overview import Overview, read_overview
from sweepbench.db.connection import Database
from sweepbench.db.reading.marked_runs import Conversations, count_conversations
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted
from sweepbench.render.reporting.goals import GoalAnswer, read_answers
from sweepbench.render.scores import unknown_scores
from sweepbench.render.warnings import incompleteness, mixed_provenance, unused_model_warning


@dataclass(frozen=True, kw_only=True)
class DescribedOverview(Overview):
    names: Names
    # What a reader must know before trusting the rates, each in a sentence or two.
    warnings: list[str]
    answers: list[GoalAnswer]


def describe_sweep(db: Database, sweep: str) -> DescribedOverview:
    overview = read_overview(db, sweep)
    names = Names(overview.rates)
    answers = read_answers(db, sweep, names)
    warnings = (
        incompleteness(db, overview.sweep),
        mixed_provenance(db, overview.sweep),
        unused_model_warning(db, sweep),
        *unknown_scores(overview.scores),
        *_marked_runs(
            overview.overruled, count_conversations(db, sweep), has_answers=bool(answers)
        ),
    )
    return DescribedOverview(
        **vars(overview), names=names, warnings=list(filter(None, warnings)), answers=answers
    )


def _marked_runs(overruled: int, marked: Conversations, *, has_answers: bool) -> Iterator[str]:
    if overruled:
        yield (
            f"People have overruled the outcome of {counted(overruled, 'run')}, and the "
            "rates follow them. The view `labels` says who and why."
        )
        if has_answers:
            yield "The goal's answer does not follow labels that were given after it was reached."
    if marked.hung_up:
        yield (
            f"In {marked.hung_up:,} of {counted(marked.total, 'conversation')} "
            f"({marked.hung_up_failed:,} of them failed) the simulated user agreed and hung up in "
            "one message, so the agent could not act. They count in the rates; "
            "`runs.agreed_and_left` marks them."
        )
