"""A sweep's overview, with its cells' names, its warnings and its goal's answers."""

from collections.abc import Iterator

from sweepbench.analysis.lookup import require_sweep
from sweepbench.analysis.reporting.overview import Overview
from sweepbench.db import improvements
from sweepbench.db.connection import Database
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted
from sweepbench.render.reporting.goals import read_answers
from sweepbench.render.warnings import (
    hung_up_warning,
    identical_requests_warning,
    incompleteness,
    left_out_warning,
    mixture_warning,
    unknown_scores,
    unused_model_warning,
)


class DescribedOverview(Overview):
    def __init__(self, db: Database, sweep: FoundSweep) -> None:
        super().__init__(db, sweep)
        self.names = Names(self.rates)
        self.answers = read_answers(db, sweep.name, self.names)
        self.improvement = improvements.load(db, sweep.id) if sweep.is_improvement else None
        # What a reader must know before trusting the rates, each in a sentence or two.
        self.warnings = list(filter(None, self._warnings(db)))

    def _warnings(self, db: Database) -> Iterator[str | None]:
        yield incompleteness(db, self.sweep)
        if self.sweep.state == "finished" and not all(one.is_settled for one in self.answers):
            yield "The goal needs more runs for its answer. Resume the sweep to make them."
        yield mixture_warning(self.sweep, self.provenances)
        yield unused_model_warning(db, self.sweep.name)
        yield left_out_warning(db, self.sweep.name)
        yield identical_requests_warning(self.twins)
        yield from unknown_scores(self.scores)
        if self.overruled:
            yield (
                f"People have overruled the outcome of {counted(self.overruled, 'run')}, and the "
                "rates follow them. The view `labels` says who and why."
            )
        if any(task.is_conversation for task in self.tasks.values()):
            yield hung_up_warning(db, self.sweep.name)


def describe_sweep(db: Database, sweep: str) -> DescribedOverview:
    return DescribedOverview(db, require_sweep(db, sweep))
