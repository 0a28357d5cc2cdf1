"""Matches the cells of two sides, and within them the tasks that are the same."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sweepbench.analysis.cells import compared_axes
from sweepbench.analysis.comparing.sides import Results
from sweepbench.db.reading.samples import Sample
from sweepbench.spec.grid.cell import AXES, Cell, Label

SamplePair = tuple[Sample, Sample]
_Cells = dict[Cell, list[Sample]]


@dataclass(frozen=True)
class Match:
    """A cell of side A and its counterpart in side B."""

    cell_a: Cell
    cell_b: Cell
    samples_a: list[Sample]
    samples_b: list[Sample]

    @cached_property
    def identical(self) -> list[SamplePair]:
        return _pair_tasks(self.samples_a, self.samples_b)

    @cached_property
    def paired(self) -> list[SamplePair]:
        """The tasks that are scored on both sides."""
        return [(a, b) for a, b in self.identical if a.scored and b.scored]

    @cached_property
    def compared(self) -> list[SamplePair]:
        """Those, and the tasks that are scored on one side and do not fit the other."""
        return [
            (a, b) for a, b in self.identical if a.decided and b.decided and a.scored + b.scored
        ]

    def of_classes(self, classes: Collection[str]) -> "Match":
        return replace(
            self,
            samples_a=_of_classes(self.samples_a, classes),
            samples_b=_of_classes(self.samples_b, classes),
        )


@dataclass(frozen=True)
class Pairing:
    a: Results
    b: Results
    matches: list[Match]
    # The cells that have no counterpart.
    only_a: _Cells
    only_b: _Cells

    @property
    def looks(self) -> int:
        """At how many points a goal that did stop a cell could have done so."""
        return max(side.looks if side.was_stopped_early else 1 for side in (self.a, self.b))


def pair_sides(a: Results, b: Results, task_classes: Collection[str] = ()) -> Pairing:
    """Narrowed to the given classes, if any. A task that both sides have is in B's class."""
    matches = match_cells(a, b)
    only_a = {c: s for c, s in a.cells.items() if all(c != match.cell_a for match in matches)}
    only_b = {c: s for c, s in b.cells.items() if all(c != match.cell_b for match in matches)}
    if task_classes:
        only_a, only_b = (
            {c: kept for c, samples in only.items() if (kept := _of_classes(samples, task_classes))}
            for only in (only_a, only_b)
        )
        narrowed = [match.of_classes(task_classes) for match in matches]
        only_a |= {m.cell_a: m.samples_a for m in narrowed if m.samples_a and not m.samples_b}
        only_b |= {m.cell_b: m.samples_b for m in narrowed if m.samples_b and not m.samples_a}
        matches = [match for match in narrowed if match.samples_a and match.samples_b]
    return Pairing(a, b, matches, only_a, only_b)


def match_cells(a: Results, b: Results) -> list[Match]:
    """Pairs the cells that agree on every axis but the dataset.

    If each side has just one model, the two are paired whatever their names. So are agents, and
    the values of the spec's axes.
    """
    axes = [axis.name for axis in compared_axes([*a.cells, *b.cells]) if axis not in AXES]
    in_b = {axis: _counterparts(a, b, axis) for axis in axes}
    by_set_up: dict[Cell, tuple[_Cells, _Cells]] = defaultdict(lambda: ({}, {}))
    for cell, samples in a.cells.items():
        labels = {axis: in_b[axis].get(cell[axis], cell[axis]) for axis in axes}
        by_set_up[cell.replace(dataset="", **labels)][0][cell] = samples
    for cell, samples in b.cells.items():
        by_set_up[cell.replace(dataset="")][1][cell] = samples
    matches = (match for sides in by_set_up.values() for match in _match_datasets(*sides))
    return sorted(matches, key=lambda match: (match.cell_a, match.cell_b))


def _counterparts(a: Results, b: Results, axis: str) -> dict[Label, Label]:
    in_a, in_b = ({cell[axis] for cell in side.cells} for side in (a, b))
    return {in_a.pop(): in_b.pop()} if len(in_a) == len(in_b) == 1 else {}


def _match_datasets(cells_a: _Cells, cells_b: _Cells) -> list[Match]:
    """Follows tasks through datasets that were renamed, split or merged. Each is used once."""

    def closeness(cells: tuple[Cell, Cell]) -> tuple[bool, int]:
        a, b = cells
        return a.dataset == b.dataset, len(_pair_tasks(cells_a[a], cells_b[b]))

    free_a, free_b, found = dict(cells_a), dict(cells_b), {}
    for a, b in sorted(((a, b) for a in cells_a for b in cells_b), key=closeness, reverse=True):
        if pairs := _pair_tasks(free_a[a], free_b[b]):
            found[a, b] = pairs
            free_a[a] = _without(free_a[a], (one for one, _ in pairs))
            free_b[b] = _without(free_b[b], (one for _, one in pairs))
    for a, b in ((a, b) for a in cells_a for b in cells_b if a.dataset == b.dataset):
        if not any(a == cell_a or b == cell_b for cell_a, cell_b in found):
            found[a, b] = []
    # The tasks that found no partner go with their cell's closest match.
    return [
        Match(
            a,
            b,
            [_in_class(one, other.task_class) for one, other in pairs] + free_a.pop(a, []),
            [other for _, other in pairs] + free_b.pop(b, []),
        )
        for (a, b), pairs in found.items()
    ]


def _pair_tasks(samples_a: list[Sample], samples_b: list[Sample]) -> list[SamplePair]:
    return [pair for pair in _same_tasks(samples_a, samples_b) if not _is_reworded(*pair)]


def _is_reworded(a: Sample, b: Sample) -> bool:
    """Whether one label stands for two texts. Under two labels, the wordings are compared."""
    if not (a.wording and b.wording):
        return False
    (label_a, text_a), (label_b, text_b) = a.wording, b.wording
    return label_a == label_b and text_a != text_b


def _same_tasks(samples_a: list[Sample], samples_b: list[Sample]) -> list[SamplePair]:
    """Where several tasks of a side are the same, those that also share an id are paired first."""
    if [a.key for a in samples_a] == [b.key for b in samples_b]:
        return list(zip(samples_a, samples_b, strict=True))
    by_id = {b.key: b for b in samples_b}
    partners = [by_id.pop(a.key, None) for a in samples_a]
    renamed = defaultdict(list)
    for b in reversed(by_id.values()):
        renamed[b.identity].append(b)
    return [
        (a, partner or renamed[a.identity].pop())
        for a, partner in zip(samples_a, partners, strict=True)
        if partner or renamed[a.identity]
    ]


def _without(samples: list[Sample], used: Iterable[Sample]) -> list[Sample]:
    fingerprints = {sample.fingerprint for sample in used}
    return [sample for sample in samples if sample.fingerprint not in fingerprints]


def _in_class(sample: Sample, task_class: str) -> Sample:
    return sample if sample.task_class == task_class else replace(sample, task_class=task_class)


def _of_classes(samples: list[Sample], classes: Collection[str]) -> list[Sample]:
    return [sample for sample in samples if sample.task_class in classes]
