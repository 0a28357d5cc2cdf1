"""What a reader must know about a sweep before trusting its rates. None means all is well."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, groupby

from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.marked_runs import (
    count_conversations,
    count_overruled,
    count_stopped_cells,
    count_unused_model,
    read_left_out,
)
from sweepbench.db.reading.scores import MeanScore
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.render.numbers import counted
from sweepbench.render.text import shortened
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.provenance import Provenance, differences

_LONGEST_REASON = 300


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
    lists = "; ".join(f"{agent} to {model}: {', '.join(names)}" for agent, model, names in rows)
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


def hung_up_warning(db: Database, sweep: str) -> str | None:
    total, hung_up, failed = count_conversations(db, sweep)
    if not hung_up:
        return None
    return (
        f"In {hung_up:,} of {counted(total, 'conversation')} ({failed:,} of them failed) the "
        "simulated user agreed and hung up in one message, so the agent could not act. They count "
        "in the rates; `runs.agreed_and_left` marks them."
    )


def mixture_warning(sweep: FoundSweep, found: list[Provenance]) -> str | None:
    """If the sweep's results come from several versions, defaults, prompts or rules."""
    if clauses := provenance_clauses(combinations(found, 2)):
        return f"The sweep {sweep.name} mixes results that differ in what made them: {clauses}."
    return None


def provenance_clauses(pairs: Iterable[tuple[Provenance, Provenance]]) -> str:
    return "; ".join(dict.fromkeys(clause for pair in pairs for clause in differences(*pair)))


def unknown_scores(means: Sequence[MeanScore]) -> Iterator[str]:
    """A sentence for each score that some runs lack."""
    for name, of_name in groupby(means, lambda mean: mean.name):
        cells = list(of_name)
        if example := next((mean for mean in cells if mean.unknown), None):
            unknown = sum(mean.unknown for mean in cells)
            runs = counted(unknown + sum(mean.scored for mean in cells), "run")
            yield (
                f"The score {name} is unknown for {unknown:,} of {runs}, which its means leave "
                f"out. Job {example.unknown_job_id}: "
                f"{shortened(example.unknown_reason or '', _LONGEST_REASON)}"
            )
