"""All that `explain` says of a sweep: its diagnosis, with warnings and next steps."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.explaining.ablation import Ablation
from sweepbench.analysis.explaining.causes import Breakdown
from sweepbench.analysis.explaining.explanation import Diagnosis, diagnose
from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.sweeps import find_sweep
from sweepbench.render.causes import new_failures_sentence
from sweepbench.render.status import needs_attention
from sweepbench.render.warnings import incompleteness, overruled_warning


class DescribedBreakdown(Breakdown):
    @property
    def headline(self) -> str:
        return str(new_failures_sentence(self))


@dataclass(frozen=True)
class DescribedAblation(Ablation):
    # What the user must do before it can go on.
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Explanation(Diagnosis):
    """Its fields are the keys of `explain --json`."""

    breakdowns: Sequence[DescribedBreakdown]
    ablation: DescribedAblation | None
    warnings: list[str]


def read_explanation(db: Database, side: Side, baseline: str | None = None) -> Explanation:
    found = diagnose(db, side, baseline)
    involved = [find_sweep(db, name) for name in (baseline, side.sweep) if name is not None]
    warnings = (warn(db, s) for s in involved for warn in (incompleteness, overruled_warning))
    described: dict[str, Any] = {
        "breakdowns": [DescribedBreakdown(**vars(one)) for one in found.breakdowns],
        "ablation": found.ablation
        and DescribedAblation(**vars(found.ablation), notes=tuple(_notes(db, found.ablation))),
    }
    return Explanation(**vars(found) | described, warnings=list(filter(None, warnings)))


def _notes(db: Database, ablation: Ablation) -> Iterator[str]:
    if ablation.conclusion:
        return
    if ablation.has_too_few_scored:
        report = f"`sweepbench report {shlex.quote(ablation.sweep)}`"
        yield f"Too few runs are scored to decide anything. {report} says why."
    progress = read_progress(db, find_sweep(db, ablation.sweep).id)
    yield from needs_attention(progress)
    if ablation.has_jobs_to_run and progress.state == "paused" and progress.budget_usd is not None:
        yield "An ablation has no spec: its budget is raised with --budget-usd."
