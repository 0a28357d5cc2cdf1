"""What a sweep's rates and comparisons would be if people had judged every run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from sweepbench.analysis.cells import grouped, set_up_of
from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.db.connection import Database
from sweepbench.db.reading.review import RunVerdict, has_blind_labels, read_verdicts
from sweepbench.db.reading.samples import Sample
from sweepbench.review.dealing import deal
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.corrected import CorrectedGap, JudgedRun, corrected_gap, corrected_rate
from sweepbench.stats.rates import Rate

# With fewer, an interval is so wide that its rate would only mislead.
_FEWEST_LABELS = 5


class _Group(NamedTuple):
    set_up: Cell
    is_compared: bool


class ReviewedRuns:
    """A sweep's runs, with the judge's verdicts and those that people have checked blind."""

    def __init__(self, verdicts: Iterable[RunVerdict]) -> None:
        self._by_cell = grouped(verdicts, lambda verdict: verdict.cell)
        largest = defaultdict[str, int](int)
        for cell, own in self._by_cell.items():
            if any(verdict.is_scored for verdict in own):
                largest[cell.dataset] = max(largest[cell.dataset], cell.domain_count)
        # Set-ups are compared at the largest count, so its runs are dealt apart from the rest.
        self._groups = {
            cell: _Group(set_up_of(cell), cell.domain_count >= largest[cell.dataset])
            for cell in self._by_cell
        }

    @classmethod
    def if_labelled(cls, db: Database, sweep: str) -> "ReviewedRuns":
        """Empty unless the sweep has a blind label, so that other sweeps need not be read."""
        return cls(read_verdicts(db, sweep) if has_blind_labels(db, sweep) else ())

    def __bool__(self) -> bool:
        return bool(self._by_cell)

    def cell_rates(self) -> dict[Cell, Rate]:
        """Of the cells with enough labels of their own."""
        scored = {
            cell: [self._run(v, v.fingerprint) for v in verdicts if v.is_scored]
            for cell, verdicts in self._by_cell.items()
        }
        return {cell: corrected_rate(runs) for cell, runs in scored.items() if has_enough(runs)}

    def of_samples(self, samples: Iterable[tuple[Cell, Sample]]) -> list[JudgedRun]:
        tasks: dict[Cell, dict[str, str]] = defaultdict(dict)
        for cell, sample in samples if self._by_cell else ():
            tasks[cell][sample.fingerprint] = sample.fingerprint
        return [run for cell, own in tasks.items() for run in self.of_cell(cell, own)]

    def of_cell(self, cell: Cell, tasks: dict[str, str]) -> list[JudgedRun]:
        """`tasks` maps the fingerprints that are wanted to the keys by which they pair."""
        wanted = (v for v in self._by_cell.get(cell, ()) if v.fingerprint in tasks)
        return [self._run(verdict, tasks[verdict.fingerprint]) for verdict in wanted]

    def next_to_review(self, after: int | None = None) -> int | None:
        scored = [v for verdicts in self._by_cell.values() for v in verdicts if v.is_scored]
        runs = {v.job_id: self._run(v, v.fingerprint) for v in scored}
        unreviewed = [v.job_id for v in scored if v.is_judged and not v.is_reviewed]
        uncompared = {group for group in self._groups.values() if not group.is_compared}
        return deal(runs, unreviewed, after, uncompared)

    def weights(self) -> dict[int, float]:
        """How many judged runs each reviewed one stands for, since they are not dealt evenly."""
        strata = defaultdict(list)
        for cell, verdicts in self._by_cell.items():
            for verdict in verdicts:
                if verdict.is_judged:
                    strata[self._groups[cell], verdict.judge_passed].append(verdict)
        reviewed = {key: [v.job_id for v in own if v.is_reviewed] for key, own in strata.items()}
        return {job: len(strata[key]) / len(jobs) for key, jobs in reviewed.items() for job in jobs}

    def _run(self, verdict: RunVerdict, task: Hashable) -> JudgedRun:
        outcome = verdict.passed, verdict.judge_passed, verdict.is_reviewed
        return JudgedRun(task, *outcome, self._groups[verdict.cell], verdict.cell)


def next_to_review(db: Database, sweep: str, after: int | None = None) -> int | None:
    """The judged run to label next, or None if all are reviewed."""
    return ReviewedRuns(read_verdicts(db, sweep)).next_to_review(after)


def corrected_comparison(db: Database, pairing: Pairing) -> CorrectedGap | None:
    """Over all the tasks that were compared. None unless both sides have enough labels."""
    names = pairing.a.sweep.name, pairing.b.sweep.name
    reviewed = {name: ReviewedRuns.if_labelled(db, name) for name in set(names)}
    return gap_between(reviewed[names[0]], reviewed[names[1]], pairing.matches)


def gap_between(
    of_a: ReviewedRuns, of_b: ReviewedRuns, matches: list[Match]
) -> CorrectedGap | None:
    in_a: list[JudgedRun] = []
    in_b: list[JudgedRun] = []
    for match in matches:
        partners = {b.fingerprint: a.fingerprint for a, b in match.compared}
        in_a += of_a.of_cell(match.cell_a, {a: a for a in partners.values()})
        in_b += of_b.of_cell(match.cell_b, partners)
    return corrected_gap(in_a, in_b) if has_enough(in_a) and has_enough(in_b) else None


def has_enough(runs: Iterable[JudgedRun]) -> bool:
    sampled = [run.is_sampled for run in runs if run.judge_passed is not None]
    return sum(sampled) >= _FEWEST_LABELS or (bool(sampled) and all(sampled))
