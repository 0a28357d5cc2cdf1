"""What a sweep's rates and comparisons would be if people had judged every run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from sweepbench.analysis.cells import set_up_of
from sweepbench.analysis.comparing.pairing import Pairing
from sweepbench.db.connection import Database
from sweepbench.db.reading.review import RunVerdict, has_blind_labels, read_verdicts
from sweepbench.review.dealing import deal
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.corrected import CorrectedGap, JudgedRun, corrected_gap, corrected_rate
from sweepbench.stats.rates import Rate

# With fewer, an interval is so wide that its rate would only mislead.
FEWEST_LABELS = 5


@dataclass(frozen=True)
class Contest:
    """Two set-ups on the tasks that they share. The gap is the second's lead."""

    first: Cell
    second: Cell
    gap: CorrectedGap


class Sample:
    """A sweep's runs, with the judge's verdicts and those that people have checked blind."""

    def __init__(self, verdicts: Iterable[RunVerdict]) -> None:
        self.by_cell: dict[Cell, list[RunVerdict]] = defaultdict(list)
        for verdict in verdicts:
            self.by_cell[verdict.cell].append(verdict)
        self._set_ups = {cell: set_up_of(cell) for cell in self.by_cell}

    @classmethod
    def if_reviewed(cls, db: Database, sweep: str) -> "Sample":
        """Empty unless the sweep has a blind label, so that other sweeps need not be read."""
        return cls(read_verdicts(db, sweep) if has_blind_labels(db, sweep) else ())

    def rates(self) -> dict[Cell, Rate]:
        """Of the cells with enough labels of their own."""
        scored = {
            cell: [self.run(v, v.fingerprint) for v in verdicts if v.is_scored]
            for cell, verdicts in self.by_cell.items()
        }
        return {cell: corrected_rate(runs) for cell, runs in scored.items() if _is_enough(runs)}

    def contest(self, first: Cell, second: Cell) -> Contest | None:
        a, b = self._runs_of(first), self._runs_of(second)
        shared = {run.task for run in a} & {run.task for run in b}
        gap = _gap(*([run for run in runs if run.task in shared] for runs in (a, b)))
        return gap and Contest(first, second, gap)

    def contest_of_leaders(self) -> Contest | None:
        rates = {s: corrected_rate(self._runs_of(s)).value for s in set(self._set_ups.values())}
        leaders = sorted(rates, key=lambda set_up: (rates[set_up], set_up))[-2:]
        return self.contest(*leaders) if len(leaders) == 2 else None

    def next_to_review(self, after: int | None = None) -> int | None:
        scored = [v for verdicts in self.by_cell.values() for v in verdicts if v.is_scored]
        runs = {v.job_id: self.run(v, v.fingerprint) for v in scored}
        return deal(runs, [v.job_id for v in scored if v.is_judged and not v.is_reviewed], after)

    def weights(self) -> dict[int, float]:
        """How many judged runs each reviewed one stands for, since they were not dealt evenly."""
        strata = defaultdict(list)
        for cell, verdicts in self.by_cell.items():
            for verdict in verdicts:
                if verdict.is_judged:
                    strata[self._set_ups[cell], verdict.judge_passed].append(verdict)
        reviewed = {key: [v.job_id for v in found if v.is_reviewed] for key, found in strata.items()}
        return {job: len(strata[key]) / len(jobs) for key, jobs in reviewed.items() for job in jobs}

    def run(self, verdict: RunVerdict, task: Hashable) -> JudgedRun:
        group = self._set_ups[verdict.cell]
        return JudgedRun(task, verdict.passed, verdict.judge_passed, verdict.is_reviewed, group)

    def _runs_of(self, set_up: Cell) -> list[JudgedRun]:
        cells = (cell for cell, its in self._set_ups.items() if its == set_up)
        return [self.run(v, v.fingerprint) for cell in cells for v in self.by_cell[cell]]


def corrected_comparison(db: Database, pairing: Pairing) -> CorrectedGap | None:
    """Over all the tasks that were compared. None unless both sides have enough labels."""
    names = [side.sweep.name for side in (pairing.a, pairing.b)]
    samples = {name: Sample.if_reviewed(db, name) for name in set(names)}
    sides: tuple[list[JudgedRun], list[JudgedRun]] = ([], [])
    for match in pairing.matches:
        for place, cell in enumerate((match.cell_a, match.cell_b)):
            sample = samples[names[place]]
            tasks = {pair[place].fingerprint: pair[0].fingerprint for pair in match.compared}
            sides[place].extend(
                sample.run(verdict, tasks[verdict.fingerprint])
                for verdict in sample.by_cell.get(cell, ())
                if verdict.fingerprint in tasks
            )
    return _gap(*sides)


def _gap(a: list[JudgedRun], b: list[JudgedRun]) -> CorrectedGap | None:
    return corrected_gap(a, b) if _is_enough(a) and _is_enough(b) else None


def _is_enough(runs: list[JudgedRun]) -> bool:
    sampled = [run.is_sampled for run in runs if run.judge_passed is not None]
    return sum(sampled) >= FEWEST_LABELS or (bool(sampled) and all(sampled))
