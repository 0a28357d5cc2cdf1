"""How far two judges agree on the same runs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sweepbench.db.outcomes.judged_runs import JudgedRun
from sweepbench.records.runs import judge_error
from sweepbench.scorers.outcome import decide


@dataclass
class Agreement:
    # How often each (first judge's, second judge's) pair of answers was given on a criterion.
    verdicts: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    # The same for runs' outcomes, by model.
    outcomes: dict[str, Counter[tuple[bool, bool]]] = field(default_factory=dict)
    # The two judges' scores for each run, by rubric.
    grades: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    flipped_jobs: list[int] = field(default_factory=list)
    # Runs on which one judge or both gave no verdict.
    left_out: int = 0

    @property
    def agreed(self) -> int:
        return self.verdicts[True, True] + self.verdicts[False, False]

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa. Undefined where both judges always give one and the same answer."""
        total = self.verdicts.total()
        first, second = passes(self.verdicts)
        by_chance = first * second + (total - first) * (total - second)
        if by_chance == total**2:
            return None
        return (self.agreed * total - by_chance) / (total**2 - by_chance)


def agreement(runs: Iterable[JudgedRun], first_id: int, second_id: int) -> Agreement:
    found = Agreement()
    for run in runs:
        first, second = run.given_by(first_id), run.given_by(second_id)
        if not (first and second) or judge_error(first + second) is not None:
            found.left_out += 1
            continue
        second_says = {v.name: bool(v.value) for v in run.verdicts.get(second_id, ())}
        found.verdicts.update(
            (bool(v.value), second_says[v.name]) for v in run.verdicts.get(first_id, ())
        )
        second_gives = {grade.name: grade.value for grade in run.grades.get(second_id, ())}
        for grade in run.grades.get(first_id, ()):
            if grade.value is not None and (other := second_gives.get(grade.name)) is not None:
                found.grades.setdefault(grade.name, []).append((grade.value, other))
        before, after = (decide(run.checks + one).name == "passed" for one in (first, second))
        found.outcomes.setdefault(run.model, Counter())[before, after] += 1
        if before != after:
            found.flipped_jobs.append(run.job_id)
    return found


def passes(pairs: Counter[tuple[bool, bool]]) -> tuple[int, int]:
    """How many the first judge passed, and how many the second."""
    return pairs[True, True] + pairs[True, False], pairs[True, True] + pairs[False, True]
