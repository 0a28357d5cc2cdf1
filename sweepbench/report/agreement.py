"""How far two judges agree on the same runs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sweepbench.db.rescoring import JudgedRun
from sweepbench.report.terminal import UNKNOWN, percent, print_table, say
from sweepbench.scoring.outcome import decide

_MOST_JOBS_LISTED = 10


@dataclass
class Agreement:
    # How often each (first judge's, second judge's) pair of answers was given on a criterion.
    verdicts: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    # The same for runs' outcomes, by model.
    outcomes: dict[str, Counter[tuple[bool, bool]]] = field(default_factory=dict)
    flipped_jobs: list[int] = field(default_factory=list)
    # Runs on which one judge or both gave no verdict.
    left_out: int = 0

    @property
    def agreed(self) -> int:
        return self.verdicts[True, True] + self.verdicts[False, False]

    @property
    def kappa(self) -> float | None:
        """Cohen's. Undefined where both judges always give one and the same answer."""
        total = self.verdicts.total()
        first, second = _passes(self.verdicts)
        by_chance = first * second + (total - first) * (total - second)
        if by_chance == total**2:
            return None
        return (self.agreed * total - by_chance) / (total**2 - by_chance)


def agreement(runs: Iterable[JudgedRun], first_id: int, second_id: int) -> Agreement:
    found = Agreement()
    for run in runs:
        first, second = run.judgements.get(first_id), run.judgements.get(second_id)
        if not (first and first.verdicts and second and second.verdicts):
            found.left_out += 1
            continue
        second_says = {verdict.criterion: verdict.passed for verdict in second.verdicts}
        found.verdicts.update((v.passed, second_says[v.criterion]) for v in first.verdicts)
        before, after = (decide(run.checks, one).name == "passed" for one in (first, second))
        found.outcomes.setdefault(run.model, Counter())[before, after] += 1
        if before != after:
            found.flipped_jobs.append(run.job_id)
    return found


def print_agreement(found: Agreement, first: str, second: str) -> None:
    total = found.verdicts.total()
    kappa = UNKNOWN if found.kappa is None else f"{found.kappa:.2f}"
    say(
        f"{first} and {second} agree on {found.agreed:,} of {total:,} verdicts "
        f"({percent(found.agreed / total if total else None)}; Cohen's kappa {kappa})."
    )
    print_table(
        ["model", "runs", f"pass by {first}", f"pass by {second}", "now fail", "now pass"],
        [
            [model, pairs.total(), *_passes(pairs), pairs[True, False], pairs[False, True]]
            for model, pairs in found.outcomes.items()
        ],
    )
    if found.left_out:
        say(f"Left out: {found.left_out:,} runs on which a judge gave no verdict.")
    if flipped := found.flipped_jobs:
        listed = ", ".join(map(str, flipped[:_MOST_JOBS_LISTED]))
        more = " and more" if len(flipped) > _MOST_JOBS_LISTED else ""
        say(f"Outcomes differ on jobs {listed}{more}. See `sweepbench show {flipped[0]}`.")


def _passes(pairs: Counter[tuple[bool, bool]]) -> tuple[int, int]:
    return pairs[True, True] + pairs[True, False], pairs[True, True] + pairs[False, True]
