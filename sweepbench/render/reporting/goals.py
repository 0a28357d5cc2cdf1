"""The answer to a sweep's goal, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from sweepbench.analysis.cells import grouped, set_up_of
from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import RowOfCell, read_by_cell
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted, interval, listed
from sweepbench.spec.grid.axes import PARAPHRASE, TOOL_FAULTS
from sweepbench.spec.grid.cell import Cell

STOPPED_EARLY = (
    "Stopped early: the goal needed no more of that cell's runs. Its rate leans the way that "
    "stopped it, which its interval does not allow for. The same spec without `goal` fills it in."
)
_MOST_NAMED = 6


@dataclass(frozen=True)
class GoalAnswer:
    dataset: str
    claim: str
    evidence: str
    # False while more runs could change it.
    is_settled: bool
    # Of a breaking point: whose it is, and the first count that is under the threshold.
    set_up: Cell | None = None
    breaks_at: int | None = None

    @property
    def is_race(self) -> bool:
        return self.set_up is None


def read_answers(db: Database, sweep: str, names: Names) -> list[GoalAnswer]:
    """One for each curve or race. A sweep without a goal has none."""
    points, standings = (read_by_cell(db, view, sweep) for view in ("breaking_points", "standings"))
    races = grouped(standings, lambda r: (r.dataset, r.domain_count, str(r.cell[TOOL_FAULTS])))
    answers = [_breaking_point(row, names) for row in points]
    return answers + [_race(races[key], names) for key in sorted(races)]


def _breaking_point(row: RowOfCell, names: Names) -> GoalAnswer:
    name, threshold = names.subject(row.cell), f"{row.threshold * 100:g}%"
    if row.breaks_at is None and row.holds_at is None:
        claim = f"{name} has no count that is known to hold {threshold} or to fall under it."
    elif row.breaks_at is None:
        claim = f"{name} holds {threshold} up to {_domains(row.holds_at)}."
    elif row.holds_at is None:
        claim = f"{name} is under {threshold} at {_domains(row.breaks_at)}, and holds at no fewer."
    else:
        claim = (
            f"{name} holds {threshold} at {_domains(row.holds_at)}, "
            f"and falls under it at {row.breaks_at}."
        )
    words = row.dataset, _so_far(claim, row), " ".join(_doubts(row))
    return GoalAnswer(*words, row.settled, set_up_of(row.cell), row.breaks_at)


def _doubts(row: RowOfCell) -> Iterator[str]:
    if row.breaks_from != row.breaks_to:
        end = (
            f"to {row.breaks_to}" if row.breaks_to is not None else "up, or at none that was tried"
        )
        yield f"The true breaking point may be at any count from {row.breaks_from} {end}."
    if not row.falls_steadily:
        yield (
            f"The curve does not fall steadily: it holds again at {_domains(row.recovers_at)}, "
            "so no one count describes it. Run the spec without `goal` to see all of it."
        )
    if row.unsupported_from is not None:
        yield f"At {_domains(row.unsupported_from)}, no task fits the model."
    if row.faults:
        yield f"{counted(row.faults, 'run')} ended in a fault, and did not count against it."


def _race(rows: list[RowOfCell], names: Names) -> GoalAnswer:
    # A set-up's wordings share its standing, so the first that has a score speaks for it.
    set_ups = grouped(rows, lambda row: row.cell.without(PARAPHRASE)).values()
    field = [min(wordings, key=lambda row: not row.scored) for wordings in set_ups]
    field.sort(key=lambda row: row.cell)
    wording = [axis for axis in names.varying if axis.name == PARAPHRASE]

    def named(entries: list[RowOfCell], last: str = "and") -> str:
        shown = [names.subject(row.cell, wording) for row in entries[:_MOST_NAMED]]
        more = len(entries) - len(shown)
        return listed([*shown, *([f"{more:,} more"] if more else [])], last)

    first = field[0]
    where = f"at {_domains(first.domain_count)}"
    rivals = [row for row in field if row.standing != "dropped" and not row.leads]
    dropped = [row for row in field if row.standing == "dropped"]
    leader = next((row for row in field if row.leads), None)
    evidence = []
    if leader is None:
        claim = f"no set-up has a scored run {where}."
    else:
        name, row = names.subject(leader.cell, wording), leader
        if len(field) == 1:
            claim = f"{name} has no rival {where}."
        elif row.standing == "best":
            claim = f"{name} is the best {where}."
        else:
            claim = f"{name} leads {where}, but is not clearly better than {named(rivals, 'or')}."
        on = f" with {names.spelled(leader.cell, wording)}" if wording else ""
        evidence.append(
            f"It passes {row.pass_rate:.0%}{on} ({interval(row.ci_low, row.ci_high)}, on "
            f"{counted(row.tasks, 'task')}{', stopped early' if row.stopped_early else ''})."
        )
    if beaten := [row for row in dropped if row.scored]:
        evidence.append(f"Dropped as clearly worse: {named(beaten)}.")
    if unfit := [row for row in dropped if not row.scored]:
        evidence.append(f"No task fits {named(unfit, 'or')}.")
    if faults := sum(row.faults for row in rows):
        evidence.append(f"{counted(faults, 'run')} ended in a fault, which never drops a set-up.")
    claim = _so_far(claim, first) if leader or not first.settled else claim.capitalize()
    return GoalAnswer(first.dataset, claim, " ".join(evidence), first.settled)


def _so_far(claim: str, row: RowOfCell) -> str:
    return claim if row.settled else f"So far, {claim}"


def _domains(count: int) -> str:
    return counted(count, "domain")
