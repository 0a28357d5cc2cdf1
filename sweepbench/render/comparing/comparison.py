"""The differences between two sides, with the notes that a reader needs."""

from collections.abc import Iterator
from dataclasses import dataclass

from sweepbench.analysis.comparing.compare import Flip, count_tasks, find_differences
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.score_gaps import ScoreComparison, compare_score
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.corrected import corrected_comparison
from sweepbench.db.connection import Database
from sweepbench.render.causes import new_failures_sentence
from sweepbench.render.comparing.caveats import Caveat, find_caveats
from sweepbench.render.comparing.disagreement import why_check_differs
from sweepbench.render.corrected import corrected_verdict
from sweepbench.render.numbers import counted, p_text
from sweepbench.render.scores import score_text
from sweepbench.stats.corrected import CorrectedGap
from sweepbench.stats.significance import Alternative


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


def sensitivity(gap: Gap) -> str:
    if gap.detectable_difference is None:
        return "there are too few tasks to detect any gap"
    return f"the smallest detectable gap is about {gap.detectable_difference * 100:.0f} points"
