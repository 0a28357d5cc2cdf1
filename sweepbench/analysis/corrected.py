"""What a sweep's rates and comparisons would be if people had judged every run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from sweepbench.analysis.cells import grouped, set_up_of
from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.db.connection import Database
from sweepbench.db.reading.review import AlikeRuns, has_blind_labels, read_verdicts
from sweepbench.db.reading.samples import Sample
from sweepbench.review.dealing import Pile, deal
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.corrected import CorrectedGap, JudgedRun, corrected_gap, corrected_rate
from sweepbench.stats.rates import Rate

# With fewer, an interval is so wide that its rate would only mislead.
_FEWEST_LABELS = 5


class _Group(NamedTuple):
    # A number, which is quicker to hash than a cell.
    set_up: int
    is_compared: bool


class ReviewedRuns:
    """A sweep's runs, with the judge's verdicts and those that people have checked blind."""

    def __init__(self, verdicts: Iterable[AlikeRuns]) -> None:
        self._by_cell = grouped(verdicts, lambda alike: alike.cell)
        largest = defaultdict[str, int](int)
        for cell, own in self._by_cell.items():
            if any(alike.is_scored for alike in own):
                largest[cell.dataset] = max(largest[cell.dataset], cell.domain_count)
        set_ups = grouped(self._by_cell, set_up_of).values()
        # Set-ups are compared at the largest count, so its runs are dealt apart from the rest.
        self._groups = {
            cell: _Group(number, cell.domain_count >= largest[cell.dataset])
            for number, cells in enumerate(set_ups)
            for cell in cells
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
            cell: self._runs(alike for alike in own if alike.is_scored)
            for cell, own in self._by_cell.items()
            if any(alike.is_reviewed for alike in own)
        }
        return {cell: corrected_rate(runs) for cell, runs in scored.items() if has_enough(runs)}

    def of_samples(self, samples: Iterable[tuple[Cell, Sample]]) -> list[JudgedRun]:
        tasks: dict[Cell, dict[int, int]] = defaultdict(dict)
        for cell, sample in samples if self._by_cell else ():
            tasks[cell][sample.task_key] = sample.task_key
        return [run for cell, own in tasks.items() for run in self.of_cell(cell, own)]

    def of_cell(self, cell: Cell, tasks: Mapping[int, Hashable]) -> list[JudgedRun]:
        """`tasks` maps the stored tasks that are wanted to the keys by which they pair."""
        return self._runs(self._by_cell.get(cell, ()), tasks)

    def next_to_review(self, after: int | None = None) -> int | None:
        """The judged run to label next, or None if all are reviewed."""
        piles = [
            Pile(
                self._groups[cell], a.passed, a.judge_passed, a.is_reviewed, a.is_judged, a.job_ids
            )
            for cell, own in self._by_cell.items()
            for a in own
            if a.is_scored
        ]
        uncompared = {group for group in self._groups.values() if not group.is_compared}
        return deal(piles, after, uncompared)

    def weights(self) -> dict[int, float]:
        """How many judged runs each reviewed one stands for, since they are not dealt evenly."""
        judged = (alike for own in self._by_cell.values() for alike in own if alike.is_judged)
        weights: dict[int, float] = {}
        for own in grouped(judged, lambda a: (self._groups[a.cell], a.judge_passed)).values():
            runs = sum(len(alike.job_ids) for alike in own)
            reviewed = [job for alike in own if alike.is_reviewed for job in alike.job_ids]
            weights |= {job: runs / len(reviewed) for job in reviewed}
        return weights

    def _runs(
        self, of_cell: Iterable[AlikeRuns], tasks: Mapping[int, Hashable] | None = None
    ) -> list[JudgedRun]:
        """In the order of their jobs, so that sums come out the same to the last digit."""
        runs = {}
        for alike in of_cell:
            outcome = alike.passed, alike.judge_passed, alike.is_reviewed
            rest = *outcome, self._groups[alike.cell], alike.cell_id
            for job, task in zip(alike.job_ids, alike.task_keys, strict=True):
                if tasks is None or task in tasks:
                    runs[job] = JudgedRun(tasks[task] if tasks else task, *rest)
        return [runs[job] for job in sorted(runs)]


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
        partners = {b.task_key: a.task_key for a, b in match.compared}
        in_a += of_a.of_cell(match.cell_a, {a: a for a in partners.values()})
        in_b += of_b.of_cell(match.cell_b, partners)
    return corrected_gap(in_a, in_b) if has_enough(in_a) and has_enough(in_b) else None


def has_enough(runs: Iterable[JudgedRun]) -> bool:
    sampled = [run.is_sampled for run in runs if run.judge_passed is not None]
    return sum(sampled) >= _FEWEST_LABELS or (bool(sampled) and all(sampled))
