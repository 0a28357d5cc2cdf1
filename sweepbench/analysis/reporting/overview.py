"""Everything that a report shows of a sweep, read and tested once."""

from concurrent.futures import ThreadPoolExecutor

from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.corrected import ReviewedRuns
from sweepbench.analysis.explaining.causes import break_down
from sweepbench.analysis.explaining.failures import group_failures, read_failures
from sweepbench.analysis.explaining.falls import significant_falls
from sweepbench.analysis.reporting.contests import find_choices
from sweepbench.analysis.reporting.contrasts import (
    find_contrasts,
    find_series,
)
from sweepbench.analysis.reporting.faults import read_fault_effects
from sweepbench.analysis.reporting.rates import cell_rates, length_of, rates_by, weak_tags
from sweepbench.analysis.reporting.wordings import read_wording_effects
from sweepbench.db import provenance
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.failures import read_left_out, read_unknown_errors
from sweepbench.db.reading.marked_runs import count_overruled
from sweepbench.db.reading.rates import read_metrics
from sweepbench.db.reading.scores import read_mean_scores
from sweepbench.db.reading.sweeps import FoundSweep, read_spent


class Overview:
    def __init__(self, db: Database, sweep: FoundSweep) -> None:
        self.sweep, name = sweep, sweep.name
        with ThreadPoolExecutor(1) as pool:
            # Each that is submitted reads every run. Postgres works on them while Python tests.
            metrics = pool.submit(read_metrics, db, name)
            results = read_side(db, Side(name))
            # After the results, so that it lacks none of their runs.
            reviewed = pool.submit(ReviewedRuns.if_labelled, db, name)
            failures = pool.submit(read_failures, db, results)
            provenances = pool.submit(provenance.of_sweep, db, sweep.id)
            spent = pool.submit(read_spent, db, sweep.id)
            self.samples, self.tasks = results.cells, results.tasks
            self.looks, self.twins = results.looks, results.twins
            self.series = find_series(self.samples)
            self.contrasts = find_contrasts(self.samples, self.series, self.looks, self.twins)
            self.rates = cell_rates(results)
            self.by_class = rates_by(results, self.rates, lambda task: task.task_class)
            self.by_length = rates_by(results, self.rates, length_of)
            self.weak_tags = list(weak_tags(results))
            self.choice, self.choices_by_class = find_choices(db, results, reviewed.result())
            # For the cells with enough blind labels.
            self.corrected = reviewed.result().cell_rates()
            self.scores = read_mean_scores(db, name)
            self.faults = read_fault_effects(db, results)
            self.wordings = read_wording_effects(db, name, self.samples)
            self.left_out = read_left_out(db, sweep.id)
            self.unknown_errors = read_unknown_errors(db, name)
            # The runs whose outcome people's labels have changed.
            self.overruled = sum(count_overruled(db, sweep.id))
            self.last_finished_at = read_progress(db, sweep.id).last_finished_at
        self.failures = failures.result()
        self.failure_groups = group_failures(self.failures)
        # The new failures in the cells that are significantly worse than their control.
        self.breakdowns = break_down(self.failures, significant_falls(self.samples, self.contrasts))
        self.metrics, self.provenances = metrics.result(), provenances.result()
        self.spent_usd = spent.result()

    @property
    def scored(self) -> int:
        return sum(rate.scored for rate in self.rates)

    @property
    def unscored(self) -> int:
        return sum(rate.unscored for rate in self.rates)
