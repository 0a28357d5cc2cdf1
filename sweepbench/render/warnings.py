"""What a reader must know about a sweep before trusting its rates. None means all is well."""

from collections.abc import Collection, Iterable
from itertools import combinations

from sweepbench.db import provenance
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.goals import count_stopped_cells
from sweepbench.db.reading.marked_runs import count_overruled, count_unused_model, read_left_out
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.render.numbers import counted
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.provenance import Provenance, differences


def incompleteness(db: Database, sweep: FoundSweep) -> str | None:
    """A sentence on why the sweep's results are not final, or None if they are."""
    without_result = read_progress(db, sweep.id).without_result
    left = [f"{jobs:,} {outcome}" for outcome, jobs in sorted(without_result.items())]
    is_stopped = sweep.state in ("paused", "cancelled")
    if not left and not is_stopped:
        return None
    causes = [f"it is {sweep.state}"] if is_stopped else []
    causes += [f"some jobs have no result ({', '.join(left)})"] if left else []
    return f"The sweep {sweep.name} is incomplete: {' and '.join(causes)}."


def unused_model_warning(db: Database, sweep: str) -> str | None:
    if not (rows := count_unused_model(db, sweep)):
        return None
    counts = "; ".join(f"{row.agent} in {row.unused:,} of {row.scored:,}" for row in rows)
    return (
        f"In some runs of {sweep}, the agent never called the swept model ({counts}). Those runs "
        "say nothing about that model, and their cost is unknown. An agent must use the model or "
        "the gateway address that it is given."
    )


def left_out_warning(db: Database, sweep: str) -> str | None:
    if not (rows := read_left_out(db, sweep)):
        return None
    lists = "; ".join(f"{row.agent} to {row.model}: {', '.join(row.names)}" for row in rows)
    return f"In {sweep}, some of what an agent sent could not be given to its model ({lists})."


def identical_requests_warning(twins: Collection[frozenset[Cell]]) -> str | None:
    if not twins:
        return None
    a, b = min(map(sorted, twins))
    others = f", as did {counted(len(twins) - 1, 'more pair')}" if len(twins) > 1 else ""
    return (
        f"The cells ({a}) and ({b}) sent the model identical requests{others}. What sets them "
        "apart never reached the model, so they are not compared."
    )


def overruled_warning(db: Database, sweep: FoundSweep) -> str | None:
    """Labels do not carry over to a rerun, so they alone can open a gap between two sweeps."""
    passed, failed = count_overruled(db, sweep.id)
    if not passed + failed:
        return None
    return (
        f"People have overruled {counted(passed + failed, 'run')} of {sweep.name}: {passed:,} to "
        f"passed and {failed:,} to failed. A gap may come from those labels, and not the model."
    )


def stopped_early_warning(db: Database, sweep: str) -> str | None:
    if not (cells := count_stopped_cells(db, sweep)):
        return None
    return (
        f"The goal of {sweep} stopped {counted(cells, 'cell')} early, so their figures rest on "
        "few runs. A comparison pairs only the tasks that both sides ran, and its p-values allow "
        "for the stopping. The same spec without `goal` fills the cells in."
    )


def mixed_provenance(db: Database, sweep: FoundSweep) -> str | None:
    """A warning if the sweep's results come from several versions, defaults, prompts or rules."""
    return mixture_warning(sweep, provenance.of_sweep(db, sweep.id))


def mixture_warning(sweep: FoundSweep, found: list[Provenance]) -> str | None:
    if clauses := provenance_clauses(combinations(found, 2)):
        return f"The sweep {sweep.name} mixes results that differ in what made them: {clauses}."
    return None


def provenance_clauses(pairs: Iterable[tuple[Provenance, Provenance]]) -> str:
    return "; ".join(dict.fromkeys(clause for pair in pairs for clause in differences(*pair)))
