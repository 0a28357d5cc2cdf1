"""The paired tests behind a report's findings, with Holm's correction over all of them."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import methodcaller

from sweepbench.analysis.cells import compared_axes, grouped, set_up_of
from sweepbench.analysis.comparing.gaps import task_pairs
from sweepbench.analysis.comparing.pairing import Match
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Axis, Cell, Label
from sweepbench.stats.paired import (
    Difference,
    PairedTasks,
    detectable_difference,
    paired_difference,
)
from sweepbench.stats.significance import ALPHA, holm

Samples = dict[Cell, list[Sample]]


@dataclass(frozen=True)
class Series:
    """One line of a chart: a baseline, and the cells that differ from it by having more domains."""

    # The cell that the series is named after. It is a control only if there is no other cell,
    # because several series may share one control.
    name: Cell
    baseline: list[Cell]
    later: list[Cell]


@dataclass(frozen=True)
class Overload:
    """One cell (B) against the baseline of its series (A).

    A set-up in place of a cell stands for its largest counts in all datasets together, which can
    show a fall that each has too few tasks to show.
    """

    cell: Cell


@dataclass(frozen=True)
class Rivals:
    """Two values of an axis, over all the cells of a dataset in which both ran."""

    dataset: str
    axis: Axis
    a: Label
    b: Label


@dataclass(frozen=True)
class Contrast:
    difference: Difference
    p_corrected: float
    pairs: PairedTasks
    # What its p-value must reach if it is the only real gap.
    alpha: float
    # Tasks that do not fit side B, and so have failed there.
    unfit: int
    # Runs of the compared cells that are not scored.
    unscored: int

    @property
    def significant(self) -> bool:
        return self.p_corrected <= ALPHA

    @property
    def is_fall(self) -> bool:
        return self.significant and self.difference.value < 0

    @cached_property
    def detectable(self) -> float | None:
        """None when there are too few tasks for any result to be significant."""
        return detectable_difference(self.pairs, alpha=self.alpha)


Contrasts = dict[Overload | Rivals, Contrast]


def find_series(samples: Samples) -> list[Series]:
    """Where there is no control, the smallest domain count is the baseline."""
    controls: dict[Cell, list[Cell]] = defaultdict(list)
    with_distractors: dict[Cell, list[Cell]] = defaultdict(list)
    for cell in sorted(samples):
        group = controls if samples[cell][0].is_control else with_distractors
        group[_any_count(cell)].append(cell)
    series = []
    for name, cells in with_distractors.items():
        baseline = controls.get(name.as_control()) or cells[:1]
        series.append(Series(cells[0], baseline, [c for c in cells if c not in baseline]))
    used = {name.as_control() for name in with_distractors}
    series += [Series(cells[0], cells, []) for name, cells in controls.items() if name not in used]
    return sorted(series, key=lambda one: _any_count(one.name))


def find_contrasts(
    samples: Samples, series: list[Series], looks: int = 1, twins: Container[frozenset[Cell]] = ()
) -> Contrasts:
    """`looks` is at how many points a goal could have stopped a cell."""
    questions = {
        question: [
            match for match in matches if frozenset((match.cell_a, match.cell_b)) not in twins
        ]
        for question, matches in (*_overloads(samples, series), *_rivals(samples))
    }
    pairs = {question: PairedTasks(task_pairs(found)) for question, found in questions.items()}
    differences = {question: paired_difference(found) for question, found in pairs.items() if found}
    corrected = holm([found.p_value for found in differences.values()], looks)
    return {
        question: Contrast(
            difference,
            p_corrected,
            pairs[question],
            ALPHA / (len(differences) * looks),
            len({b.identity for m in questions[question] for _, b in m.compared if b.unsupported}),
            sum(s.unscored for m in questions[question] for s in (*m.samples_a, *m.samples_b)),
        )
        for (question, difference), p_corrected in zip(differences.items(), corrected, strict=True)
    }


def _overloads(
    samples: Samples, series: list[Series]
) -> Iterator[tuple[Overload | Rivals, list[Match]]]:
    largest = defaultdict[Cell, list[Match]](list)
    for one in series:
        steps = [[_match(samples, base, cell) for base in one.baseline] for cell in one.later]
        yield from ((Overload(matches[0].cell_b), matches) for matches in steps)
        compared = (matches for matches in reversed(steps) if any(m.compared for m in matches))
        largest[set_up_of(one.name)] += next(compared, [])
    for set_up, matches in largest.items():
        if len({match.cell_b.dataset for match in matches}) > 1:
            yield Overload(set_up), matches


def _rivals(samples: Samples) -> Iterator[tuple[Overload | Rivals, list[Match]]]:
    matches = defaultdict(list)
    for axis in compared_axes(samples):
        alike = grouped(sorted(samples), methodcaller("replace", **{axis.name: axis.default}))
        for a, b in (pair for cells in alike.values() for pair in combinations(cells, 2)):
            rivals = Rivals(a.dataset, axis, a[axis.name], b[axis.name])
            matches[rivals].append(_match(samples, a, b))
    yield from matches.items()


def _match(samples: Samples, a: Cell, b: Cell) -> Match:
    return Match(a, b, samples[a], samples[b])


def _any_count(cell: Cell) -> Cell:
    """A key that is the same for cells that differ only in their domain count."""
    return cell.replace(domain_count=0)
