"""Compares two sweeps, models or agents, task by task."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sweepbench.analysis.comparing.gaps import Gap, Row, measure_rows
from sweepbench.analysis.comparing.pairing import Match, Pairing, pair_sides
from sweepbench.analysis.comparing.sides import Side, read_side
from sweepbench.analysis.explaining.causes import Breakdown, break_down
from sweepbench.analysis.explaining.failures import read_failures
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.rates import Tally


@dataclass(frozen=True)
class Flip:
    """A task that moved between mostly passing, half and half, and mostly failing, in one cell."""

    cell_a: Cell
    cell_b: Cell
    task_id: str
    task_class: str
    a: Tally
    b: Tally
    # A failed run on the worse side, unless the task does not fit there.
    failed_job_id: int | None
    # A passed run on the better side.
    passed_job_id: int | None


@dataclass(frozen=True)
class Differences:
    pairing: Pairing
    # The first covers all the others.
    gaps: list[Gap]
    flips: list[Flip]
    # For each dataset and model in which B is significantly worse.
    breakdowns: list[Breakdown]


def find_differences(db: Database, a: Side, b: Side) -> Differences:
    """Tests whether B differs from A."""
    pairing = pair_sides(read_side(db, a), read_side(db, b))
    require_two_sides(pairing)
    _require_shared_tasks(pairing)
    rows = measure_rows(pairing, "different")
    return Differences(
        pairing,
        [row.gap for row in rows],
        sorted(_flips(pairing.matches), key=lambda flip: flip.b.rate - flip.a.rate),
        _breakdowns(db, pairing, rows),
    )


def count_tasks(flips: Iterable[Flip]) -> int:
    """A task that flipped in several cells counts once."""
    return len({(flip.cell_b.dataset, flip.task_id) for flip in flips})


def require_two_sides(pairing: Pairing) -> None:
    a, b = pairing.a.sweep, pairing.b.sweep
    if a.id == b.id and any(match.cell_a == match.cell_b for match in pairing.matches):
        raise SweepbenchError(
            f"That would compare runs of {a.name!r} with themselves. "
            "Name two sweeps, models or agents.",
            "Give `sweepbench compare` both --model-a and --model-b, or --agent-a and --agent-b.",
        )
    compared = {frozenset((match.cell_a, match.cell_b)) for match in pairing.matches}
    if a.id == b.id and compared and compared <= pairing.a.twins:
        raise SweepbenchError(
            f"{pairing.a.side} and {pairing.b.side} sent the model identical requests, so there is "
            "nothing to compare. Check that the agent uses what the axis sets."
        )


def _require_shared_tasks(pairing: Pairing) -> None:
    a, b = pairing.a, pairing.b
    if not pairing.matches:
        example_a, example_b = (next(iter(side.cells), "none") for side in (a, b))
        raise SweepbenchError(
            f"{a.side} and {b.side} have no cell in common: the first of one is ({example_a}), "
            f"and of the other ({example_b}). They need the same tasks and domain counts. "
            "If their models or agents have different names, choose one on each side.",
            "`sweepbench compare` pairs differently named models with --model-a and --model-b, "
            "and agents with --agent-a and --agent-b.",
        )
    if not any(match.identical for match in pairing.matches):
        raise SweepbenchError(
            f"{a.side} and {b.side} have no identical task: none asks and checks the same in "
            "both. Run both on the same version of the dataset."
        )


def _breakdowns(db: Database, pairing: Pairing, rows: list[Row]) -> list[Breakdown]:
    worse = {match.cell_b for row in rows if row.gap.is_regression for match in row.matches}
    matches = [match for match in pairing.matches if match.cell_b in worse]
    failures = read_failures(db, pairing.b) if matches else []
    return [breakdown for breakdown in break_down(failures, matches) if breakdown.runs]


def _flips(matches: list[Match]) -> Iterator[Flip]:
    for match in matches:
        for a, b in match.compared:
            rate_a, rate_b = a.passed / a.decided, b.passed / b.decided
            if min(rate_a, rate_b) <= 0.5 <= max(rate_a, rate_b) and rate_a != rate_b:
                worse, better = (a, b) if rate_a < rate_b else (b, a)
                names = (match.cell_a, match.cell_b, b.task_id, b.task_class)
                jobs = (worse.failed_job_id, better.passed_job_id)
                yield Flip(*names, a.decided_tally, b.decided_tally, *jobs)
