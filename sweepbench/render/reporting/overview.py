"""A sweep's overview, with its cells' names, its warnings and its goal's answers."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sweepbench.analysis.lookup import require_sweep
from sweepbench.analysis.reporting.overview import Overview, read_overview
from sweepbench.db import improvements
from sweepbench.db.connection import Database
from sweepbench.db.reading.marked_runs import count_conversations
from sweepbench.records.improvement import Improvement
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted
from sweepbench.render.reporting.goals import GoalAnswer, read_answers
from sweepbench.render.scores import unknown_scores
from sweepbench.render.warnings import (
    identical_requests_warning,
    incompleteness,
    left_out_warning,
    mixed_provenance,
    unused_model_warning,
)


@dataclass(frozen=True, kw_only=True)
class DescribedOverview(Overview):
    names: Names
    # What a reader must know before trusting the rates, each in a sentence or two.
    warnings: list[str]
    answers: list[GoalAnswer]
    improvement: Improvement | None = None


def describe_sweep(db: Database, sweep: str) -> DescribedOverview:
    found = require_sweep(db, sweep)
    with ThreadPoolExecutor(1) as pool:
        mixture = pool.submit(mixed_provenance, db, found)
        overview = read_overview(db, sweep)
    names = Names(overview.rates)
    answers = read_answers(db, sweep, names)
    is_reopened = found.state == "finished" and not all(one.is_settled for one in answers)
    warnings = (
        incompleteness(db, found),
        is_reopened and "The goal needs more runs for its answer. Resume the sweep to make them.",
        mixture.result(),
        unused_model_warning(db, sweep),
        left_out_warning(db, sweep),
        identical_requests_warning(overview.twins),
        *unknown_scores(overview.scores),
        *_marked_runs(db, overview),
    )
    return DescribedOverview(
        **vars(overview),
        names=names,
        warnings=[w for w in warnings if w],
        answers=answers,
        improvement=improvements.load(db, found.id) if found.is_improvement else None,
    )


def _marked_runs(db: Database, overview: Overview) -> Iterator[str]:
    if overview.overruled:
        yield (
            f"People have overruled the outcome of {counted(overview.overruled, 'run')}, and the "
            "rates follow them. The view `labels` says who and why."
        )
    has_conversations = any(task.is_conversation for task in overview.tasks.values())
    if has_conversations and (marked := count_conversations(db, overview.sweep.name)).hung_up:
        yield (
            f"In {marked.hung_up:,} of {counted(marked.total, 'conversation')} "
            f"({marked.hung_up_failed:,} of them failed) the simulated user agreed and hung up in "
            "one message, so the agent could not act. They count in the rates; "
            "`runs.agreed_and_left` marks them."
        )
