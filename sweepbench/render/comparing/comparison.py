"""The differences between two sides, with the notes that a reader needs."""

from dataclasses import dataclass

from sweepbench.analysis.comparing.compare import Flip, find_differences
from sweepbench.analysis.comparing.gaps import Gap
from sweepbench.analysis.comparing.sides import Side
from sweepbench.db.connection import Database
from sweepbench.render.causes import top_cause_sentence
from sweepbench.render.comparing.caveats import Caveat, find_caveats
from sweepbench.render.comparing.disagreement import why_check_differs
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
    flips: list[Flip]
    caveats: list[Caveat]
    # A sentence for each dataset and model in which B is significantly worse.
    top_causes: list[str]


def compare(db: Database, a: Side, b: Side) -> Comparison:
    found = find_differences(db, a, b)
    matches = found.pairing.matches
    return Comparison(
        a=a,
        b=b,
        simulated=any(s.simulated for m in matches for s in (m.samples_a[0], m.samples_b[0])),
        alternative="different",
        gaps=found.gaps,
        flips=found.flips,
        caveats=find_caveats(db, found.pairing) + why_check_differs(found),
        top_causes=list(map(top_cause_sentence, found.breakdowns)),
    )


def sensitivity(gap: Gap) -> str:
    if gap.detectable_difference is None:
        return "there are too few tasks to detect any gap"
    return f"the smallest detectable gap is about {gap.detectable_difference * 100:.0f} points"
