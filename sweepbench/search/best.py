"""`goal: best`: a race on the same tasks, which drops each set-up once it is clearly behind."""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from sweepbench.search.evidence import Evidence, TaskMeans
from sweepbench.search.policy import CellAnswer, CellResults, Decision, GoalPolicy
from sweepbench.spec.grid.axes import PARAPHRASE, TOOL_FAULTS
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.distributions import normal_quantile
from sweepbench.stats.permutation import sign_flip_z

# The most that the chance of dropping the truly best set-up may be, over the whole race.
RISK = 0.05


@dataclass(frozen=True)
class Race(GoalPolicy):
    first_look_jobs = 12

    def search_of(self, cell: Cell) -> Hashable:
        # Nobody chooses a fault, so each has its own race, as each domain count does.
        return cell.dataset, cell.domain_count, cell[TOOL_FAULTS]

    def decide(self, cells: Sequence[CellResults]) -> Decision:
        """Cells that differ only in their wording are one set-up, and stand or fall together."""
        set_ups = {one.cell: one.cell.without(PARAPHRASE) for one in cells}
        if all(cell == set_up for cell, set_up in set_ups.items()):
            return self._decide(cells)
        wordings = defaultdict(list)
        for one in cells:
            wordings[set_ups[one.cell]].append(one)
        found = self._decide([_pooled(set_up, alike) for set_up, alike in wordings.items()])
        return Decision(
            {cell: found.next_looks[s] for cell, s in set_ups.items() if s in found.next_looks},
            {
                one.cell: {**found.answers[set_ups[one.cell]], "faults": one.evidence.faults}
                for one in cells
            },
            {cell for cell, set_up in set_ups.items() if set_up in found.stopped},
        )

    def _decide(self, cells: Sequence[CellResults]) -> Decision:
        """Replays the race from its first look, as far as the results reach."""
        last_look = max(one.last_look for one in cells)
        if len(cells) == 1:  # With no rival there is nothing to save, so it is measured in full.
            [only] = cells
            next_looks = {} if only.is_complete else {only.cell: last_look}
            return Decision(next_looks, {only.cell: _answer(only, [only], only.cell)})
        # The best set-up could lose by chance to any rival at any look. Each gets a share of the
        # risk, which is Bonferroni's correction.
        critical_z = normal_quantile(1 - RISK / (last_look * (len(cells) - 1)))
        alive, next_looks, leader = sorted(cells, key=lambda one: one.cell), {}, None
        for look in range(1, last_look + 1):
            behind = [one for one in alive if len(one.looks) < min(look, one.last_look)]
            if next_looks := {one.cell: look for one in behind}:
                break
            seen = {one.cell: _seen(one, look) for one in alive}
            leader = max(seen, key=lambda cell: _passes(seen[cell]))
            alive = [one for one in alive if not _is_dropped(one, seen, leader, critical_z)]
            if len(alive) <= 1:
                break
        answers = {one.cell: _answer(one, alive, leader) for one in cells}
        return Decision(next_looks, answers, frozenset(answers) - {one.cell for one in alive})

    def typical_rates(self, cells: Sequence[Cell], rng: random.Random) -> list[float]:
        """One close rival, and the others evenly spread well behind."""
        set_ups = [cell.without(PARAPHRASE) for cell in cells]
        field = list(dict.fromkeys(set_ups))
        others = len(field) - 2
        rates = [0.8, 0.73, *(0.7 - 0.4 * (place + 1) / others for place in range(others))]
        drawn = dict(zip(field, rng.sample(rates, len(field)), strict=True))
        return [drawn[set_up] for set_up in set_ups]


def _pooled(set_up: Cell, wordings: Sequence[CellResults]) -> CellResults:
    """A task's wordings count as its repeats do."""
    last_look = max(one.last_look for one in wordings)
    ended = min((len(one.looks) for one in wordings if not one.is_complete), default=last_look)
    looks = [
        [job for one in wordings for jobs in one.looks[look : look + 1] for job in jobs]
        for look in range(ended)
    ]
    jobs = sum(one.jobs for one in wordings)
    return CellResults(set_up, wordings[0].is_control, looks, last_look, jobs)


def _passes(evidence: Evidence) -> float:
    """A sum and not a rate, or a set-up that fits only a few easy tasks would lead."""
    return math.fsum(evidence.at_worst.by_task.values())


def _seen(one: CellResults, look: int) -> Evidence:
    """A task that does not fit a set-up is one that it fails."""
    jobs = (job for jobs in one.looks[:look] for job in jobs)
    return Evidence(j._replace(outcome="failed") if j.outcome == "unsupported" else j for j in jobs)


def _is_dropped(
    one: CellResults, seen: Mapping[Cell, Evidence], leader: Cell, critical_z: float
) -> bool:
    return one.is_unsupported or _lead(seen[leader].at_worst, seen[one.cell].at_best) >= critical_z


def _lead(ahead: TaskMeans, behind: TaskMeans) -> float:
    """The z of a sign-flip test on the tasks that both have run."""
    gaps = [mean - behind.by_task[t] for t, mean in ahead.by_task.items() if t in behind.by_task]
    return sign_flip_z(gaps)


def _answer(one: CellResults, alive: Sequence[CellResults], leader: Cell | None) -> CellAnswer:
    is_alive = any(one is other for other in alive)
    has_result = bool(one.evidence.scored.runs)
    standing = "best" if len(alive) == 1 and has_result else "contender"
    return {
        "standing": standing if is_alive else "dropped",
        "leads": is_alive and has_result and one.cell == leader,
        "faults": one.evidence.faults,
    }
