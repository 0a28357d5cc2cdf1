"""Two judges' agreement, for the terminal."""

from sweepbench.analysis.agreement import Agreement, passes
from sweepbench.render.numbers import UNKNOWN, percent
from sweepbench.render.terminal.printing import print_table, say

_MOST_JOBS_LISTED = 10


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
