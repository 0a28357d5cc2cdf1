"""A spec together with everything that it names, read and validated."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sweepbench.spec.domain import Code, Domain
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.sweep import DomainCount, SweepSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class Dataset:
    name: str
    tasks: tuple[Task, ...]
    # Set for a `*_vN` file: a hash of all its tasks as written, before defaults and sampling.
    frozen_fingerprint: str | None = None


@dataclass(frozen=True, eq=False)
class Resources:
    """What a worker needs besides the task and the model."""

    # The tasks' own domains, their helpers, and the distractors that some cell uses.
    domains: dict[str, Domain]
    # Every distractor, in an order set by the seed. Each cell takes the first few, so a smaller
    # set is always part of a larger one.
    distractors: tuple[str, ...] = ()
    # The source of agents' factories and tasks' checks, keyed by the reference that names them.
    # Code that runs in place is not stored. Its fingerprint is an entry of its own.
    code: dict[str, Code] = field(default_factory=dict)

    def helpers(self, own: Sequence[str]) -> list[str]:
        """The domains that the given ones require, directly or not."""
        found = list(own)
        for name in found:
            found += [other for other in self.domains[name].requires if other not in found]
        return found[len(own) :]

    def pool(self, own: Sequence[str]) -> list[str]:
        """The distractors that can be added to a task with these domains of its own."""
        taken = {*own, *self.helpers(own)}
        return [name for name in self.distractors if name not in taken]

    def resolve_count(self, count: DomainCount, own: Sequence[str]) -> int:
        if count == "own":
            return len(own)
        return len(own) + len(self.pool(own)) if count == "all" else count


@dataclass(frozen=True)
class Parent:
    """The stored sweep that another is derived from, and whose pool and keys it runs with."""

    name: str
    # The cell that the derived sweep is about, if it is about one.
    cell: Cell | None = None


@dataclass(frozen=True)
class Study:
    # The spec's path, as messages show it.
    source: str
    spec: SweepSpec
    datasets: tuple[Dataset, ...]
    resources: Resources
    # Warnings that do not stop the sweep, such as a guessed encoding or a skipped row.
    notices: tuple[str, ...] = ()
    # The stored sweep whose replies are to be reused.
    reuse: str | None = None
    parent: Parent | None = None
    # The model that writes new texts, for `improve`.
    proposer: ModelSpec | None = None
