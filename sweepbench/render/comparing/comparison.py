"""The differences between two sides, with the notes that a reader needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sweepbench.analysis.comparing.compare import Flip, count_tasks, find_differences
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.score_gaps import ScoreComparison, compare_score
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.corrected import corrected_comparison
from sweepbench.db.connection import Database
from sweepbench.db.reading.snapshot import in_one_snapshot
from sweepbench.render.causes import new_failures_sentence
from sweepbench.render.comparing.caveats import Caveat, find_caveats, why_check_differs
from sweepbench.render.corrected import corrected_verdict
from sweepbench.render.numbers import (
    counted,
    dollars,
    or_unknown,
    p_text,
    percent,
    points,
    score_text,
)
from sweepbench.stats.corrected import CorrectedGap
from sweepbench.stats.significance import Alternative

# Markdown puts names in code spans. It does so with money too, since GitHub reads the text between
# two dollar signs as mathematics.
Quote = Callable[[str], str]


@dataclass(frozen=True)
class Comparison:
    """Its fields are the keys of `compare --json`."""

    a: Side
    b: Side
    simulated: bool
    alternative: Alternative
    # The first covers all the others.
    gaps: list[Gap]
    # One for each cell in which a task flipped. `flipped_tasks` counts each task once.
    flips: list[Flip]
    flipped_tasks: int
    caveats: list[Caveat]
    # A sentence for each dataset and model in which B is significantly worse.
    top_causes: list[str]
    # Set if a score was named.
    score: ScoreComparison | None = None
    # The gap over all tasks, corrected for the judge, if both sides have enough blind labels.
    corrected: CorrectedGap | None = None

    def flips_each_way(self) -> tuple[list[Flip], list[Flip]]:
        """Those that are worse in B, and those that are better. The largest move comes first."""
        worse = [flip for flip in self.flips if flip.b.rate < flip.a.rate]
        return worse, [flip for flip in reversed(self.flips) if flip.b.rate > flip.a.rate]


@in_one_snapshot
def compare(db: Database, a: Side, b: Side, score: str | None = None) -> Comparison:
    found = find_differences(db, a, b)
    matches = found.pairing.matches
    caveats = find_caveats(db, found.pairing)
    scored = None if score is None else compare_score(db, found.pairing, score)
    caveats += _score_caveats(scored) if scored else why_check_differs(found)
    if corrected := corrected_comparison(db, found.pairing):
        caveats.insert(0, _judge_caveat(found.gaps[0], corrected))
    return Comparison(
        corrected=corrected,
        a=a,
        b=b,
        simulated=any(s.simulated for m in matches for s in (m.samples_a[0], m.samples_b[0])),
        alternative="different",
        gaps=found.gaps,
        flips=found.flips,
        flipped_tasks=count_tasks(found.flips),
        caveats=caveats,
        score=scored,
        top_causes=[str(new_failures_sentence(one)) for one in found.breakdowns],
    )


def _judge_caveat(gap: Gap, corrected: CorrectedGap) -> Caveat:
    judged = gap.difference or 0
    changes = not corrected.bears_out(judged) if gap.significant else corrected.is_significant
    return Caveat("corrected", corrected_verdict("B", "A", corrected, judged, changes))


def _score_caveats(score: ScoreComparison) -> Iterator[Caveat]:
    if score.code_differs:
        yield Caveat(
            "scorer",
            f"The file of the function that gives {score.name}, or code that it imports, differs "
            "between the sweeps.",
        )
    if (whole := score.gaps[0]).unknown_a or whole.unknown_b:
        yield Caveat(
            "unknown_scores",
            f"{score.name} is unknown for {counted(whole.unknown_a, 'run')} of A and "
            f"{whole.unknown_b:,} of B, which are left out. `sweepbench report` says why.",
        )


def score_findings(score: ScoreComparison) -> list[str]:
    """Says higher and lower, since only the user knows which is better."""
    if not score.gaps[0].tasks:
        return [f"No task has {score.name} on both sides, so nothing could be compared."]
    return [
        f"{score.name} is {'higher' if gap.difference > 0 else 'lower'} in B by "
        f"{score_text(abs(gap.difference))} in {gap.cell_label} (p {p_text(gap.p_corrected)})."
        for gap in score.gaps
        if gap.significant and gap.difference
    ] or [f"No difference in {score.name} is significant."]


def nothing_significant(gaps: list[Gap]) -> str:
    """Holds no name, so Markdown can show it as it is."""
    widest = max(gaps, key=lambda gap: gap.tasks)
    if not widest.tasks:
        return "No task is scored on both sides, so nothing could be compared."
    sentence = f"No difference is significant. Over all tasks, {sensitivity(widest)}."
    if (drop := -min(gap.difference or 0 for gap in gaps)) > 0:
        sentence += (
            f" The largest observed drop is {drop * 100:.1f} points, on which `check` can still "
            "fail: its `--max-drop` and `--min-pass-rate` are limits, with no test."
        )
    return sentence


def sensitivity(gap: Gap) -> str:
    if gap.detectable_difference is None:
        return "there are too few tasks to detect any gap"
    return f"the smallest detectable gap is about {gap.detectable_difference * 100:.0f} points"


def change_line(gap: Gap, quote: Quote = str) -> str:
    costs = gap.cost_per_run_usd_a, gap.cost_per_run_usd_b
    return rate_and_cost(gap.tasks, (gap.pass_rate_a, gap.pass_rate_b), costs, quote)


def rate_and_cost(
    tasks: int,
    rates: tuple[float | None, float | None],
    costs: tuple[float | None, float | None],
    quote: Quote,
) -> str:
    rate, cost = _from_to(rates, percent), quote(_from_to(costs, dollars))
    if rates[0] is not None and rates[1] is not None:
        rate += f" ({points(rates[1] - rates[0])} points) on {counted(tasks, 'task')}"
    if costs[0] and costs[1] is not None:
        cost += f" ({costs[1] / costs[0] - 1:+z.0%})"
    return f"Pass rate {rate}; cost per run {cost}."


def _from_to(values: tuple[float | None, float | None], shown: Callable[[float], str]) -> str:
    if values == (None, None):
        return "unknown"
    return " to ".join(or_unknown(value, shown) for value in values)
