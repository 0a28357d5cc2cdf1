"""Every stored sweep, and the trend over one name and its `--fresh` reruns."""

import re
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from sweepbench.analysis.comparing.compare import compare
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.lookup import nearest
from sweepbench.analysis.rates import CellRate, read_rates
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.errors import SweepbenchError

# What `--fresh` adds to a name.
_TIMESTAMP = re.compile(r"-\d{8}-\d{6}-\d{3}$")


@dataclass(frozen=True)
class SweepSummary:
    sweep: str
    state: str
    simulated: bool
    created_at: datetime
    models: list[str]
    jobs: int
    scored: int
    passed: int
    # None if the price of any call is unknown.
    spent_usd: Decimal | None


@dataclass(frozen=True)
class Rerun:
    summary: SweepSummary
    rates: list[CellRate]
    # Against the latest earlier rerun that has results, over all cells.
    change: Gap | None
    # What else differs between the two, and could explain that change.
    caveats: list[str]


def list_sweeps(db: Database, names: list[str] | None = None) -> list[SweepSummary]:
    """The newest first."""
    return [SweepSummary(*row) for row in db.run(_SUMMARIES, names=names)]


def family_of(name: str) -> str:
    """The name without the timestamp that `--fresh` adds."""
    return _TIMESTAMP.sub("", name)


def read_history(db: Database, name: str) -> list[Rerun]:
    """The oldest first."""
    known = sweeps.all_names(db)
    if not (family := [other for other in known if family_of(other) == family_of(name)]):
        near = nearest(name, list(dict.fromkeys(map(family_of, known)))) if known else ""
        raise SweepbenchError(f"No sweep is named {name!r}, with or without a timestamp.{near}")
    history: list[Rerun] = []
    for summary in reversed(list_sweeps(db, family)):
        earlier = [rerun.summary.sweep for rerun in reversed(history) if rerun.summary.scored]
        change, caveats = _change(db, earlier, summary.sweep)
        history.append(Rerun(summary, read_rates(db, summary.sweep), change, caveats))
    return history


def _change(db: Database, earlier: list[str], sweep: str) -> tuple[Gap | None, list[str]]:
    if not earlier:
        return None, []
    try:
        comparison = compare(db, Side(earlier[0]), Side(sweep))
    except SweepbenchError as nothing_shared:
        return None, [str(nothing_shared)]
    return comparison.gaps[0], [caveat.message for caveat in comparison.caveats]


_SUMMARIES = """
    SELECT v.sweep, v.state, v.simulated, v.created_at, coalesce(counts.models, '{}'),
           coalesce(counts.jobs, 0), coalesce(counts.scored, 0), coalesce(counts.passed, 0),
           (
               -- Not the view's column, which goes job by job and is slow over many sweeps.
               SELECT CASE WHEN count(*) = count(k.cost_usd) THEN coalesce(sum(k.cost_usd), 0) END
               FROM store.models m JOIN store.calls k ON k.model_id = m.id
               WHERE m.sweep_id = s.id AND k.reused_from IS NULL
           )
    FROM public.sweeps v
    JOIN store.sweeps s ON s.name = v.sweep
    CROSS JOIN LATERAL (
        SELECT array_agg(DISTINCT m.name) AS models, sum(j.jobs)::bigint AS jobs,
               sum(j.scored)::bigint AS scored, sum(j.passed)::bigint AS passed
        FROM store.cells c JOIN store.models m ON m.id = c.model_id, LATERAL (
            SELECT count(*) AS jobs,
                   count(*) FILTER (WHERE state IN ('passed', 'failed')) AS scored,
                   count(*) FILTER (WHERE state = 'passed') AS passed
            FROM store.jobs WHERE cell_id = c.id
        ) AS j
        WHERE c.sweep_id = s.id
    ) AS counts
    WHERE %(names)s::text[] IS NULL OR v.sweep = ANY (%(names)s)
    ORDER BY v.created_at DESC, s.id DESC
"""
