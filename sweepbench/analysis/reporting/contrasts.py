"""The paired tests behind a report's findings, with Holm's correction over all of them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sweepbench.analysis.cells import compared_axes
from sweepbench.analysis.comparing.pairing import Match
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import Axis, Cell, Label
from sweepbench.stats.paired import Difference, Pair, detectable_difference, paired_difference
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
    """One cell (B) against the baseline of its series (A)."""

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
    # None when there are too few tasks for any result to be significant.
    detectable: float | None
    # Runs of the compared cells that are not scored.
    unscored: int

    @property
    def significant(self) -> bool:
        return self.p_corrected <= ALPHA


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


def find_contrasts(samples: Samples, series: list[Series], looks: int = 1) -> Contrasts:
    """`looks` is at how many points a goal could have stopped a cell."""
    questions = dict([*_overloads(samples, series), *_rivals(samples)])
    pairs = {
        question: [Pair(a.fingerprint, a.tally, b.tally) for m in matches for a, b in m.paired]
        for question, matches in questions.items()
    }
    differences = {question: paired_difference(found) for question, found in pairs.items() if found}
    corrected = holm([found.p_value for found in differences.values()], looks)
    return {
        question: Contrast(
            difference,
            p_corrected,
            detectable_difference(pairs[question], alpha=ALPHA / (len(differences) * looks)),
            sum(s.unscored for m in questions[question] for s in (*m.samples_a, *m.samples_b)),
        )
        for (question, difference), p_corrected in zip(differences.items(), corrected, strict=True)
    }


def _overloads(
    samples: Samples, series: list[Series]
) -> Iterator[tuple[Overload | Rivals, list[Match]]]:
    for one in series:
        for cell in one.later:
            yield Overload(cell), [_match(samples, base, cell) for base in one.baseline]


def _rivals(samples: Samples) -> Iterator[tuple[Overload | Rivals, list[Match]]]:
    matches = defaultdict(list)
    for axis in compared_axes(samples):
        alike = defaultdict(list)
        for cell in sorted(samples):
            alike[cell.replace(**{axis.name: axis.default})].append(cell)
        for a, b in (pair for cells in alike.values() for pair in combinations(cells, 2)):
            rivals = Rivals(a.dataset, axis, a[axis.name], b[axis.name])
            matches[rivals].append(_match(samples, a, b))
    yield from matches.items()


def _match(samples: Samples, a: Cell, b: Cell) -> Match:
    return Match(a, b, samples[a], samples[b])


def _any_count(cell: Cell) -> Cell:
    """A key that is the same for cells that differ only in their domain count."""
    return cell.replace(domain_count=0)
