"""Two judges' agreement, for the terminal."""

from statistics import fmean

from sweepbench.analysis.agreement import Agreement, passes
from sweepbench.render.numbers import UNKNOWN, percent
from sweepbench.render.terminal.printing import print_table, say

_MOST_JOBS_LISTED = 10


def print_agreement(found: Agreement, first: str, second: str) -> None:
    total = found.verdicts.total()
    kappa = UNKNOWN if found.kappa is None else f"{found.kappa:.2f}"
    if total or not found.grades:
        say(
            f"{first} and {second} agree on {found.agreed:,} of {total:,} verdicts "
            f"({percent(found.agreed / total if total else None)}; Cohen's kappa {kappa})."
        )
    for name, pairs in found.grades.items():
        by_first, by_second = map(fmean, zip(*pairs, strict=True))
        distance = fmean(abs(a - b) for a, b in pairs)
        say(
            f"On {name}, {first} gives {by_first:.3g} and {second} {by_second:.3g}, on average "
            f"over {len(pairs):,} runs. In a run they differ by {distance:.2g}, on average."
        )
    print_table(
        ["model", "runs", f"pass by {first}", f"pass by {second}", "now fail", "now pass"],
        [
            [model, pairs.total(), *passes(pairs), pairs[True, False], pairs[False, True]]
            for model, pairs in found.outcomes.items()
        ],
    )
    if found.left_out:
        say(f"Left out: {found.left_out:,} runs on which a judge gave no verdict.")
    if flipped := found.flipped_jobs:
        listed = ", ".join(map(str, flipped[:_MOST_JOBS_LISTED]))
        more = " and more" if len(flipped) > _MOST_JOBS_LISTED else ""
        say(f"Outcomes differ on jobs {listed}{more}. See `sweepbench show {flipped[0]}`.")
